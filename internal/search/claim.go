package search

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/vector"
	"github.com/fleetline/fleetline/model"
)

// ClaimSource is the source of the chunks that stand for claims.
const ClaimSource = "ostk_memory"

const (
	claimIDPrefix       = "claim:"
	claimSourceConfigID = "fleet:claims:v1"
)

// ClaimText is what a claim says. It is also found by the words of Keywords, such as its subject, predicate and value.
type ClaimText struct{ Text, Keywords string }

// compared is as much of a claim as is compared with others.
func (c ClaimText) compared() string {
	const maxTextRunes, maxKeywordRunes = 1000, 200
	return fmt.Sprintf("%.*s %.*s", maxTextRunes, c.Text, maxKeywordRunes, c.Keywords)
}

// ClaimVectors are a claim's vectors. AsPassage is what searches find it by, and the others are what claims are compared by.
type ClaimVectors struct {
	AsPassage vector.Packed
	rank.ComparedVectors
}

func (c ClaimText) embed(embedder model.Embedder) (vectors ClaimVectors) {
	vectors.AsPassage, vectors.AsQuery = vector.Pack(embedder.Embed(c.Text)), vector.Pack(embedder.EmbedQuery(c.compared()))
	if comparer := model.ComparerOf(embedder); comparer != nil {
		vectors.ByComparer = vector.Pack(comparer.EmbedQuery(c.compared()))
	}
	return vectors
}

// PreparedClaim is a claim's text with its vectors, which are nil if it is left for the backlog.
type PreparedClaim struct {
	ClaimText
	ClaimVectors
	// Model is the project's model.
	Model string
}

// PrepareClaim does the work that should stay out of a claim's transaction.
func (s *Service) PrepareClaim(ctx context.Context, caller scope.Caller, claim ClaimText) (PreparedClaim, error) {
	serving, err := s.modelOf(ctx, caller)
	if err != nil {
		return PreparedClaim{}, err
	}
	return prepareClaim(claim, serving, serving.embedder != nil), nil
}

// PrepareClaims is PrepareClaim for an import. If the project's model is slow, it leaves the vectors for the backlog.
func (s *Service) PrepareClaims(ctx context.Context, caller scope.Caller, claims []ClaimText) ([]PreparedClaim, error) {
	serving, err := s.modelOf(ctx, caller)
	if err != nil {
		return nil, err
	}
	prepared := make([]PreparedClaim, len(claims))
	for i, claim := range claims {
		prepared[i] = prepareClaim(claim, serving, serving.isFast())
	}
	return prepared, nil
}

func prepareClaim(claim ClaimText, serving projectModel, embedNow bool) PreparedClaim {
	// A JSON string may hold a NUL, which a database's text may not.
	claim.Keywords = strings.ReplaceAll(claim.Keywords, "\x00", " ")
	prepared := PreparedClaim{ClaimText: claim, Model: serving.identity}
	if embedNow {
		prepared.ClaimVectors = claim.embed(serving.embedder)
	}
	return prepared
}

// Claim is what search keeps of a claim.
type Claim struct {
	ID        int64
	Key, Kind string
	// PrivateTo, if set, is the only agent who can find it.
	PrivateTo  string
	RecordedAt time.Time
	ValidTo    *time.Time
	Prepared   PreparedClaim
}

// Metadata returns the JSON that the claim's chunk carries.
func (c Claim) Metadata() ([]byte, error) {
	extra, err := wire.Marshal(struct {
		ID  int64  `json:"claim_id"`
		Key string `json:"claim_key,omitempty"`
	}{c.ID, c.Key})
	if err != nil {
		return nil, err
	}
	return wire.Marshal(chunk.Metadata{Time: &c.RecordedAt, Extra: extra})
}

// ClaimCoordinates returns the coordinates of the chunk that stands for a claim.
func ClaimCoordinates(id int64, sha256 string) chunk.Coordinates {
	number := strconv.FormatInt(id, 10)
	return chunk.Coordinates{
		ChunkID: claimIDPrefix + number, SourceConfigID: claimSourceConfigID,
		Source: ClaimSource, SourceID: "claim/" + number, SHA256: sha256,
	}
}

// ClaimIDOf returns the claim that a chunk id stands for, if any.
func ClaimIDOf(chunkID string) (id int64, isClaim bool) {
	number, isClaim := strings.CutPrefix(chunkID, claimIDPrefix)
	id, err := strconv.ParseInt(number, 10, 64)
	return id, isClaim && err == nil
}
