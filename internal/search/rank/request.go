package rank

import (
	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/model"
)

// Lane is one way of finding chunks.
type Lane string

// The lanes.
const (
	Lexical Lane = "lexical"
	Dense   Lane = "dense"
)

// Request is a query, analysed and embedded.
type Request struct {
	Query  analysis.Query
	Vector []float32 // nil if the model knows no token of the query
	Model  string
	// TrustsVector lets a chunk be a hit by its vector alone, with no word in common.
	TrustsVector bool

	Source         string // only chunks of this source, if set
	Limit          int
	MaxPerSourceID int // 0 is no cap
}

// NewRequest prepares a text for both lanes, or for only the one named.
//
// Every model gives nonsense a vector, pieced together from fragments of words, and some chunk
// always lies near it. So the vector is trusted only if the model knows at least half of the words.
func NewRequest(text string, embedder model.Embedder, only Lane) Request {
	request := Request{Model: embedder.Identity(), TrustsVector: only == Dense}
	if only != Dense {
		request.Query = new(analysis.Analyser).Query(text)
	}
	if only != Lexical {
		request.Vector = embedder.Embed(text)
	}
	known := 0
	for _, word := range request.Query.Words {
		if embedder.Knows(word) {
			known++
		}
	}
	if known > 0 && 2*known >= len(request.Query.Words) {
		request.TrustsVector = true
	}
	return request
}

// SeeksNearest reports whether the dense lane names candidates of its own.
// An untrusted vector cannot make a hit, so it only reorders what the words have found.
func (r Request) SeeksNearest() bool { return r.Vector != nil && r.TrustsVector }

// Index is the part of a project's index that one request needs, as read from storage.
type Index struct {
	// Blocks holds at least the blocks of the request's terms, in the segments that are not cached.
	Blocks map[BlockKey]segment.Block
	Cached segment.ContentsByID
	Claims Claims
}

// BlockKey names a block.
type BlockKey struct {
	Segment int64
	Block   int
}

// Claims is the index of the claims that the caller may see.
type Claims struct {
	Count       int
	TotalLength int64
	Postings    map[analysis.Term][]ClaimPosting
	Nearest     []int64
}

// ClaimPosting says how often a claim has a term.
type ClaimPosting struct {
	Claim         int64
	Count, Length int
}
