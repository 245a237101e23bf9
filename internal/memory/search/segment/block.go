package segment

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/fleetline/fleetline/internal/memory/search/analysis"
)

// postingsPerBlock makes a block about a kilobyte: few rows to write, little to read for one term.
const postingsPerBlock = 200

const termBytes = 8

type posting struct {
	term           analysis.Term
	ordinal, count uint16
}

// Block holds the postings of the terms that fall to it. For each it has the term, the size of its
// list in bytes, and the list: pairs of varints, the gap from the last ordinal and the count.
type Block []byte

func packBlocks(postings []posting) []Block {
	slices.SortFunc(postings, func(a, b posting) int {
		if a.term != b.term {
			return cmp.Compare(a.term, b.term)
		}
		return cmp.Compare(a.ordinal, b.ordinal)
	})
	layout := Info{Blocks: 1 + len(postings)/postingsPerBlock}
	blocks := make([]Block, layout.Blocks)
	var list []byte
	for len(postings) > 0 {
		term, last := postings[0].term, uint16(0)
		for list = list[:0]; len(postings) > 0 && postings[0].term == term; postings = postings[1:] {
			list = binary.AppendUvarint(list, uint64(postings[0].ordinal-last))
			list = binary.AppendUvarint(list, uint64(postings[0].count))
			last = postings[0].ordinal
		}
		block := &blocks[layout.BlockOf(term)]
		*block = binary.LittleEndian.AppendUint64(*block, uint64(term))
		*block = binary.AppendUvarint(*block, uint64(len(list)))
		*block = append(*block, list...)
	}
	return blocks
}

// Postings yields the ordinal of each entry that has the term, and how often it has it.
func (b Block) Postings(term analysis.Term) iter.Seq2[int, int] {
	for candidate, list := range b.lists() {
		if candidate == term {
			return unpack(list)
		}
	}
	return unpack(nil)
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

func unpack(list []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for ordinal, rest := 0, list; len(rest) > 0; {
			gap, gapWidth := binary.Uvarint(rest)
			count, countWidth := binary.Uvarint(rest[gapWidth:])
			rest = rest[gapWidth+countWidth:]
			ordinal += int(gap)
			if !yield(ordinal, int(count)) {
				return
			}
		}
	}
}
