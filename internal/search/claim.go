package search

import (
	"strconv"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// ClaimSource is the source of the chunks that stand for claims.
const ClaimSource = "ostk_memory"

const (
	claimIDPrefix       = "claim:"
	claimSourceConfigID = "fleet:claims:v1"
)

// PreparedClaim is a claim's text, analysed and embedded.
type PreparedClaim struct {
	Text     string
	Document analysis.Document
	Vector   vector.Packed
	Model    string
}

// PrepareClaim does the work that should stay out of the claim's transaction. The claim is also
// found by the words of keywords, such as its subject, predicate and value.
func (s *Service) PrepareClaim(text, keywords string) PreparedClaim {
	var analyser analysis.Analyser
	document := analyser.Document(text)
	// A text usually repeats its keywords, and should not count them twice for that.
	for term := range analyser.Document(keywords).Counts {
		document.Counts[term] = max(document.Counts[term], 1)
	}
	return PreparedClaim{Text: text, Document: document, Vector: s.embed(text), Model: s.embedder.Identity()}
}

func (s *Service) embed(text string) vector.Packed { return vector.Pack(s.embedder.Embed(text)) }

// Claim is what search keeps of a claim.
type Claim struct {
	ID  int64
	Key string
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
