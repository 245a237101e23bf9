package segment

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/fleetline/fleetline/internal/search/analysis"
)

// postingsPerBlock makes a block about a kilobyte: few rows to write, little to read for one term.
const postingsPerBlock = 200

const termBytes = 8

type termPosting struct {
	term analysis.Term
	Posting
}

// Block holds the postings of the terms that fall to it, in order. For each it has the term, the size
// of its list in bytes, and the list: pairs of varints, the gap from the last ordinal and the count.
type Block []byte

func packBlocks(postings []termPosting) []Block {
	slices.SortFunc(postings, func(a, b termPosting) int {
		if a.term != b.term {
			return cmp.Compare(a.term, b.term)
		}
		return cmp.Compare(a.Ordinal, b.Ordinal)
	})
	layout := Info{Blocks: 1 + len(postings)/postingsPerBlock}
	blocks := make([]Block, layout.Blocks)
	var list []byte
	for len(postings) > 0 {
		term, last := postings[0].term, uint16(0)
		for list = list[:0]; len(postings) > 0 && postings[0].term == term; postings = postings[1:] {
			list = binary.AppendUvarint(list, uint64(postings[0].Ordinal-last))
			list = binary.AppendUvarint(list, uint64(postings[0].Count))
			last = postings[0].Ordinal
		}
		block := &blocks[layout.BlockOf(term)]
		*block = binary.LittleEndian.AppendUint64(*block, uint64(term))
		*block = binary.AppendUvarint(*block, uint64(len(list)))
		*block = append(*block, list...)
	}
	return blocks
}

// Posting says how often the entry at an ordinal has a term.
type Posting struct{ Ordinal, Count uint16 }

// AppendPostings appends a term's postings, if the block has any.
func (b Block) AppendPostings(postings []Posting, term analysis.Term) []Posting {
	// Each step of the walk waits for the one before. Reading the block straight through first brings
	// it into the processor's cache far sooner.
	bytes.Count(b, []byte{0})
	for candidate, list := range b.lists() {
		if candidate == term {
			return unpack(postings, list)
		}
		if candidate > term {
			break
		}
	}
	return postings
}

func (b Block) lists() iter.Seq2[analysis.Term, []byte] {
	return func(yield func(analysis.Term, []byte) bool) {
		for rest := []byte(b); len(rest) > termBytes; {
			term := analysis.Term(binary.LittleEndian.Uint64(rest))
			size, width := binary.Uvarint(rest[termBytes:])
			rest = rest[termBytes+width:]
			if !yield(term, rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func unpack(postings []Posting, list []byte) []Posting {
	for ordinal := uint16(0); len(list) > 0; {
		// In a long list, nearly every gap and count takes one byte.
		gap, count, gapWidth, countWidth := uint64(list[0]), uint64(list[1]), 1, 1
		if gap|count >= 0x80 {
			gap, gapWidth = binary.Uvarint(list)
			count, countWidth = binary.Uvarint(list[gapWidth:])
		}
		list = list[gapWidth+countWidth:]
		ordinal += uint16(gap)
		postings = append(postings, Posting{ordinal, uint16(count)})
	}
	return postings
}
