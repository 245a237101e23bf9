package segment

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/fleetline/fleetline/internal/search/vector"
)

// Table is a segment's entries.
type Table struct {
	Info    Info
	Entries []Entry
	// Sketches are in the order of Entries. They lie apart because every search scans them all.
	Sketches []vector.Sketch
}

// Remove blanks the entries of the given chunks, whose numbers must be sorted.
func (t *Table) Remove(docs []int64) {
	for i, entry := range t.Entries {
		if _, found := slices.BinarySearch(docs, entry.Doc); found {
			t.Entries[i], t.Sketches[i] = Entry{}, vector.Sketch{}
			t.Info.Live--
		}
	}
	t.Info.Revision = rand.Int64()
}

// Resketch replaces every sketch with one from another model.
func (t *Table) Resketch(model string, sketches map[int64]vector.Sketch) {
	for i, entry := range t.Entries {
		t.Sketches[i] = sketches[entry.Doc]
	}
	t.Info.Model, t.Info.Revision = model, rand.Int64()
}

// An entry is stored as little-endian words: five of its own, then its sketch.
const entryWords, wordBytes = 5 + len(vector.Sketch{}), 8

// Encode returns the stored form of the entries and sketches.
func (t *Table) Encode() []byte {
	data := make([]byte, 0, len(t.Entries)*entryWords*wordBytes)
	for i, e := range t.Entries {
		words := [entryWords]uint64{
			uint64(e.Doc), uint64(e.Parent), uint64(e.Source), uint64(e.SourceID), uint64(e.Index)<<32 | uint64(e.Length),
		}
		copy(words[5:], t.Sketches[i][:])
		for _, word := range words {
			data = binary.LittleEndian.AppendUint64(data, word)
		}
	}
	return data
}

// DecodeTable reads what Encode wrote.
func DecodeTable(info Info, data []byte) Table {
	count := len(data) / (entryWords * wordBytes)
	table := Table{info, make([]Entry, count), make([]vector.Sketch, count)}
	for i := range count {
		var words [entryWords]uint64
		for j := range words {
			words[j], data = binary.LittleEndian.Uint64(data), data[wordBytes:]
		}
		table.Entries[i] = Entry{
			Doc: int64(words[0]), Parent: Key(words[1]), Source: Key(words[2]), SourceID: Key(words[3]),
			Index: uint32(words[4] >> 32), Length: uint32(words[4]),
		}
		table.Sketches[i] = vector.Sketch(words[5:])
	}
	return table
}
