package segment

import (
	"encoding/binary"
	"hash/fnv"
	"io"

	"github.com/fleetline/fleetline/internal/memory/search/chunk"
	"github.com/fleetline/fleetline/internal/memory/search/vector"
)

// Entry is all that ranking needs to know of a chunk, so that it can rank without reading rows.
type Entry struct {
	Sketch vector.Sketch
	Doc    int64 // the chunk's number in its project, from 1; 0 once it is removed
	// Whole is the same for chunks that were cut from one text, and Index gives their order.
	Whole    Key
	Source   Key
	SourceID Key
	Index    uint32
	Length   uint32
}

// NewEntry describes a chunk. Builder.Add fills in its length.
func NewEntry(doc int64, at chunk.Coordinates, index uint32, packed vector.Packed) Entry {
	return Entry{
		Doc: doc, Sketch: packed.Sketch(), Index: index,
		Whole: KeyOf(at.SourceConfigID, at.Source, at.SourceID), Source: KeyOf(at.Source), SourceID: KeyOf(at.SourceID),
	}
}

// Key is the hash of a name.
type Key uint64

// KeyOf hashes a name of one or more parts.
func KeyOf(parts ...string) Key {
	hash := fnv.New64a()
	for _, part := range parts {
		_, _ = io.WriteString(hash, part+"\x00") // a hash never fails to write
	}
	return Key(hash.Sum64())
}

// IsLive reports whether the chunk is still there.
func (e *Entry) IsLive() bool { return e.Doc != 0 }

const entryWords = len(vector.Sketch{}) + 5

// EncodeEntries writes entries as fixed-width little-endian words.
func EncodeEntries(entries []Entry) []byte {
	data := make([]byte, 0, len(entries)*entryWords*8)
	for _, e := range entries {
		words := [entryWords]uint64{
			uint64(e.Doc), uint64(e.Whole), uint64(e.Source), uint64(e.SourceID),
			uint64(e.Index)<<32 | uint64(e.Length),
		}
		copy(words[entryWords-len(e.Sketch):], e.Sketch[:])
		for _, word := range words {
			data = binary.LittleEndian.AppendUint64(data, word)
		}
	}
	return data
}

// DecodeEntries reads what EncodeEntries wrote.
func DecodeEntries(data []byte) []Entry {
	entries := make([]Entry, len(data)/(entryWords*8))
	for i := range entries {
		var words [entryWords]uint64
		for j := range words {
			words[j], data = binary.LittleEndian.Uint64(data), data[8:]
		}
		entries[i] = Entry{
			Doc: int64(words[0]), Whole: Key(words[1]), Source: Key(words[2]), SourceID: Key(words[3]),
			Index: uint32(words[4] >> 32), Length: uint32(words[4]),
			Sketch: vector.Sketch(words[5:]),
		}
	}
	return entries
}
