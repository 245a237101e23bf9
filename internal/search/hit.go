package search

import (
	"cmp"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
)

const snippetRunes, passageRunes = 400, 1000

// Hit is one chunk found, and why it ranked. Its features' contributions add up to its score.
type Hit struct {
	ChunkID       string                  `json:"chunk_id"`
	Project       string                  `json:"project"`
	Source        string                  `json:"source"`
	SourceID      string                  `json:"source_id"`
	ChunkIndex    uint32                  `json:"chunk_index"`
	Time          *time.Time              `json:"ts"`
	Snippet       string                  `json:"snippet"`
	Score         float64                 `json:"score"`
	Links         chunk.Links             `json:"links"`
	Extra         wire.Raw                `json:"extra"`
	Stale         bool                    `json:"stale"`
	Role          string                  `json:"role"`
	MatchFeatures map[string]rank.Feature `json:"match_features"`

	// SHA256 is the hash of the chunk's whole text, which support citations quote.
	SHA256 string `json:"sha256"`
	// Similarity is the cosine between the query and the chunk, or 0 if either has no vector.
	Similarity float64 `json:"-"`
	// Agent wrote the claim, or last ingested the chunk.
	Agent string `json:"-"`
	// ChangedAt is when an ingested chunk's text last changed.
	ChangedAt time.Time `json:"-"`
	// Cited says whether some claim cites this ingested chunk.
	Cited bool `json:"-"`
	// Abridged says that Links and Extra were left out for their size.
	Abridged bool `json:"-"`
	// ClaimID is 0 unless the chunk is a claim. So are the passage fields.
	ClaimID        int64  `json:"-"`
	PassageIndex   int    `json:"-"`
	MatchedPassage string `json:"-"`
}

// hit describes a ranked row.
func (s *search) hit(ranked rank.Hit) (Hit, error) {
	row := s.rows[ranked.Ref]
	stored, err := row.chunk(s.caller.Project)
	if err != nil {
		return Hit{}, err
	}
	hit := Hit{
		ChunkID: row.ChunkID, Project: s.caller.Project, Source: row.Source, SourceID: row.SourceID, ChunkIndex: row.Index,
		Time: stored.Time, Links: stored.Links, Extra: stored.Extra, Role: cmp.Or(stored.Role, "primary"),
		Stale: row.RetiredAt != nil && !row.RetiredAt.After(cmp.Or(s.query.AsOf, s.now())),
		Score: ranked.Score, MatchFeatures: ranked.Features, SHA256: row.SHA256, Similarity: ranked.Cosine, ClaimID: ranked.Claim,
		Agent: row.Agent, ChangedAt: row.ChangedAt, Cited: row.Cited, Abridged: row.Abridged,
	}
	if hit.Extra == nil {
		hit.Extra = wire.Raw("{}")
	}
	_, hit.Snippet = s.request.Query.BestPassage(row.Text, snippetRunes)
	if hit.ClaimID != 0 {
		hit.PassageIndex, hit.MatchedPassage = s.request.Query.BestPassage(row.Text, passageRunes)
	}
	return hit, nil
}
