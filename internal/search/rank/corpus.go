// Package rank orders chunks for a query. It is pure: the caller reads what it needs from storage.
//
// A lane is one way of finding chunks: the lexical lane goes by words, the dense lane by vectors.
// Corpus.Shortlist lets each lane name its candidates. Once the caller has read their Details,
// Shortlist.Fuse scores them on both.
package rank

import (
	"slices"

	"github.com/fleetline/fleetline/internal/search/segment"
)

// removed is the parent of a chunk that is gone.
const removed = -1

// Corpus is a project's segments laid end to end, so that a position names a chunk.
// It never changes, and is safe for concurrent use.
type Corpus struct {
	tables        []segment.Table
	starts        []int32 // the position of each table's first entry
	chunks        []chunkStats
	neighbours    []neighbours
	parentLengths []float32
	live          int
	totalLength   float64
}

// chunkStats is what the lexical lane reads of a chunk, kept small so that it stays in the CPU's cache.
type chunkStats struct {
	length float32
	parent int32 // numbers the text that it was cut from
}

// neighbours are the positions of the two chunks on either side of one. A missing neighbour has the
// position past the corpus's end, which never scores, so that adding them up needs no test.
type neighbours struct{ beforePrevious, previous, next, afterNext int32 }

// NewCorpus works out which chunks belong together and which are neighbours.
func NewCorpus(tables []segment.Table) *Corpus {
	corpus := &Corpus{tables: tables}
	parents := map[segment.Key]int32{}
	positions := map[place]int32{}
	for _, table := range tables {
		corpus.starts = append(corpus.starts, int32(len(corpus.chunks)))
		for i := range table.Entries {
			entry := &table.Entries[i]
			chunk := chunkStats{length: float32(max(entry.Length, 1)), parent: removed}
			if entry.IsLive() {
				if _, known := parents[entry.Parent]; !known {
					parents[entry.Parent] = int32(len(parents))
					corpus.parentLengths = append(corpus.parentLengths, 0)
				}
				chunk.parent = parents[entry.Parent]
				positions[place{chunk.parent, int64(entry.Index)}] = int32(len(corpus.chunks))
				corpus.parentLengths[chunk.parent] += chunk.length
				corpus.totalLength += float64(chunk.length)
				corpus.live++
			}
			corpus.chunks = append(corpus.chunks, chunk)
		}
	}
	corpus.neighbours = link(positions, int32(len(corpus.chunks)))
	return corpus
}

// place is where a chunk stands in the text that it was cut from.
type place struct {
	parent int32
	index  int64
}

func link(positions map[place]int32, end int32) []neighbours {
	linked := slices.Repeat([]neighbours{{end, end, end, end}}, int(end)+1)
	for here, position := range positions {
		if next, ok := positions[place{here.parent, here.index + 1}]; ok {
			linked[position].next, linked[next].previous = next, position
		}
	}
	for i, near := range linked {
		linked[i].beforePrevious, linked[i].afterNext = linked[near.previous].previous, linked[near.next].next
	}
	return linked[:end]
}

// Update returns the corpus of other tables. While chunks are being embedded only the sketches
// change, and then it keeps what NewCorpus worked out.
func (c *Corpus) Update(tables []segment.Table) *Corpus {
	sameChunks := func(a, b segment.Table) bool {
		return a.Info == b.Info || slices.EqualFunc(a.Entries, b.Entries, func(x, y segment.Entry) bool {
			x.Pending = y.Pending
			return x == y
		})
	}
	if !slices.EqualFunc(c.tables, tables, sameChunks) {
		return NewCorpus(tables)
	}
	updated := *c
	updated.tables = tables
	return &updated
}

// Tables returns the segments that the corpus was made from. The caller must not change them.
func (c *Corpus) Tables() []segment.Table { return c.tables }

// Size is the number of entries, removed ones included.
func (c *Corpus) Size() int { return len(c.chunks) }

// at returns the entry at a position, and the segment that holds it.
func (c *Corpus) at(position int32) (*segment.Entry, *segment.Info) {
	i, isFirst := slices.BinarySearch(c.starts, position)
	if !isFirst {
		i--
	}
	return &c.tables[i].Entries[position-c.starts[i]], &c.tables[i].Info
}
