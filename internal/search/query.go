package search

import (
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
)

// Bounds and defaults of a query.
const (
	MaxQueryBytes         = 100_000
	MaxLimit              = 100
	DefaultLimit          = 10
	DefaultMaxPerSourceID = 3
)

// Query asks for the chunks, or only the claims, that best match a text.
type Query struct {
	Text           string
	Limit          int
	ClaimsOnly     bool
	Source         string  // only chunks of this source, if set
	MaxPerSourceID int     // 0 is no cap
	MinScore       float64 // scores lie between 0 and 1
	// IncludeHistory also finds claims that are hidden or have expired.
	IncludeHistory bool
	// AsOf, if set, finds claims as they stood at that time. Ingested chunks keep no history.
	AsOf time.Time
	// Lane, if set, uses that lane alone.
	Lane rank.Lane
}

func (q Query) check() error {
	switch {
	case q.Limit < 1 || q.Limit > MaxLimit:
		return fault.Field("limit", "must be from 1 to %d", MaxLimit)
	case q.MaxPerSourceID < 0:
		return fault.Field("max_per_source_id", "must not be negative; 0 is no cap")
	case q.MinScore < 0:
		return fault.Field("min_score", "must not be negative; scores lie between 0 and 1")
	case q.Lane != "" && q.Lane != rank.Lexical && q.Lane != rank.Dense:
		return fault.Field("lane", "must be %s or %s; leave it out to use both", rank.Lexical, rank.Dense)
	}
	if q.Source != "" {
		if _, err := wire.Label("source", q.Source, chunk.MaxLabelBytes); err != nil {
			return err
		}
	}
	return chunk.CheckText("query", q.Text, MaxQueryBytes)
}

// Result holds hits, best first.
type Result struct {
	Hits        []Hit
	Diagnostics Diagnostics
	Warnings    []Warning
	// Detector is for the reply that carries the hits. It is read with the corpus, to save a round trip.
	Detector string
}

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
	// Cited says whether some claim cites this ingested chunk.
	Cited bool `json:"-"`
	// Abridged says that Links and Extra were left out for their size.
	Abridged bool `json:"-"`
	// ClaimID is 0 unless the chunk is a claim. So are the passage fields.
	ClaimID        int64  `json:"-"`
	PassageIndex   int    `json:"-"`
	MatchedPassage string `json:"-"`

	metadataBytes int
}

// MaxBytes is a size that the hit's JSON cannot exceed, even if every byte has to be escaped.
func (h Hit) MaxBytes() int {
	const escapedBytes, namesAndNumbersBytes = 6, 2048
	text := len(h.ChunkID) + len(h.Project) + len(h.Source) + len(h.SourceID) + len(h.Snippet)
	return escapedBytes*(text+h.metadataBytes) + namesAndNumbersBytes
}

// Diagnostics says how a search was made.
type Diagnostics struct {
	Lanes          []rank.Lane `json:"lanes"`
	Fusion         string      `json:"fusion"`
	DenseMinCosine float64     `json:"dense_min_cosine_similarity"`
	EmbeddingModel string      `json:"embedding_model"`
}

// Warning tells of something that made the hits worse than they could be.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}
