package search

import (
	"cmp"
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
	// AsOf, if set, finds claims as they stood at that time, and no chunk from later.
	// It is also the time that the query's relative dates count from.
	AsOf time.Time
	// Lane, if set, uses that lane alone.
	Lane rank.Lane
	// Rerank has the cross-encoder read the best hits.
	Rerank bool
	Filter Filter
	// ExcludeClaims are left out before anything is ranked.
	ExcludeClaims []int64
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
	return cmp.Or(chunk.CheckText("query", q.Text, MaxQueryBytes), q.Filter.check())
}

// Result holds hits, best first.
type Result struct {
	Hits        []Hit
	Diagnostics Diagnostics
	Warnings    []Warning
	// Detector is for the reply that carries the hits. It is read with the corpus, to save a round trip.
	Detector string
}

// Diagnostics says how a search was made.
type Diagnostics struct {
	Lanes          []rank.Lane `json:"lanes"`
	Fusion         string      `json:"fusion"`
	DenseMinCosine float64     `json:"dense_min_cosine_similarity"`
	EmbeddingModel string      `json:"embedding_model"`
	PendingVectors int         `json:"pending_vectors" doc:"Chunks and claims that are not yet embedded, and so are found only by their words."`
	Reranked       bool        `json:"reranked,omitzero"`
}

// Warning tells of something that made the hits worse than they could be.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}
