// Package segment packs the index of a few thousand chunks into a few hundred rows.
//
// A segment has a table of entries, one per chunk, and blocks of postings that refer to entries by
// ordinal. Blocks never change. Removing a chunk blanks its entry, and merging drops its postings.
package segment

import (
	"math"
	"math/rand/v2"

	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// Limits of a segment. They bound the memory of a merge and the cost of removing one chunk.
const (
	MaxEntries  = 4096
	maxPostings = 500_000
)

// Info describes a segment.
type Info struct {
	ID int64
	// Revision is drawn afresh whenever the entries change. Being random, it does not repeat
	// after a restore from backup, so it can validate a cache.
	Revision int64
	Model    string // the model of its chunks' vectors
	// FirstDoc and LastDoc bound its entries' numbers. The ranges of a project's segments never overlap.
	FirstDoc, LastDoc int64
	Entries, Live     int
	Postings, Blocks  int
}

// BlockOf returns the number of the block that holds a term, if the segment has the term at all.
func (i Info) BlockOf(term analysis.Term) int { return int(int64(term) % int64(i.Blocks)) }

// Segment is a table with its blocks.
type Segment struct {
	Table
	Blocks []Block
}

// Builder gathers chunks into a segment. The zero value is ready.
type Builder struct {
	entries  []Entry
	sketches []vector.Sketch
	postings []termPosting
}

// Add appends a chunk, whose number must be above those before it. At most MaxEntries fit.
func (b *Builder) Add(entry Entry, sketch vector.Sketch, document analysis.Document) {
	ordinal := uint16(len(b.entries))
	for term, count := range document.Counts {
		b.postings = append(b.postings, termPosting{term, Posting{ordinal, uint16(min(count, math.MaxUint16))}})
	}
	entry.Length = uint32(document.Length)
	b.entries, b.sketches = append(b.entries, entry), append(b.sketches, sketch)
}

// Build packs what has been added, which must be at least one chunk.
func (b *Builder) Build(model string) Segment {
	blocks := packBlocks(b.postings)
	info := Info{
		ID: rand.Int64(), Revision: rand.Int64(), Model: model,
		FirstDoc: b.entries[0].Doc, LastDoc: b.entries[len(b.entries)-1].Doc,
		Entries: len(b.entries), Live: len(b.entries),
		Postings: len(b.postings), Blocks: len(blocks),
	}
	return Segment{Table{info, b.entries, b.sketches}, blocks}
}
