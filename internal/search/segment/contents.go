package segment

import (
	"slices"

	"github.com/fleetline/fleetline/internal/search/vector"
	"github.com/fleetline/fleetline/model"
)

// Contents is all that a search could read of a segment besides its table.
// Removing chunks does not outdate it, since the table says which are live.
type Contents struct {
	// The vectors are those that the segment had with this model and this many pending.
	model   string
	pending int

	Blocks []Block

	// The vectors lie end to end, so that the garbage collector has one object to visit and not thousands.
	docs    []int64
	vectors []byte
}

// ContentsByID holds the contents of some segments.
type ContentsByID map[int64]*Contents

// Of returns a segment's contents, or nil if they are absent or its vectors have since changed.
func (c ContentsByID) Of(info *Info) *Contents {
	if contents := c[info.ID]; contents != nil && contents.model == info.Model && contents.pending == info.Pending {
		return contents
	}
	return nil
}

// NewContents makes room for a segment's vectors.
func NewContents(of Info, blocks []Block) *Contents {
	return &Contents{
		model: of.Model, pending: of.Pending, Blocks: blocks,
		docs: make([]int64, 0, of.Live), vectors: make([]byte, 0, of.Live*model.Dimensions),
	}
}

// AddVector appends the vector of a chunk, whose number must be above those before it.
func (c *Contents) AddVector(doc int64, packed vector.Packed) {
	if len(packed) == model.Dimensions {
		c.docs, c.vectors = append(c.docs, doc), append(c.vectors, packed...)
	}
}

// Vector returns a chunk's vector, which is empty if it has none.
func (c *Contents) Vector(doc int64) vector.Packed {
	i, found := slices.BinarySearch(c.docs, doc)
	if !found {
		return nil
	}
	return c.vectors[i*model.Dimensions:][:model.Dimensions:model.Dimensions]
}

// ContentsBytes estimates the memory that a segment's contents would take.
func (i Info) ContentsBytes() int {
	const bytesPerPosting = 6
	return i.Live*model.Dimensions + i.Postings*bytesPerPosting
}

// Bytes is about the memory that the contents take.
func (c *Contents) Bytes() int {
	bytes := cap(c.vectors)
	for _, block := range c.Blocks {
		bytes += cap(block)
	}
	return bytes
}
