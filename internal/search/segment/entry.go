package segment

import (
	"hash/fnv"

	"github.com/fleetline/fleetline/internal/search/chunk"
)

// Entry is what ranking needs to know of a chunk, so that it can rank without reading rows.
type Entry struct {
	Doc int64 // the chunk's number in its project, from 1; 0 once it is removed
	// Parent names the text that the chunk was cut from, and Index is its place in that text.
	Parent   Key
	Source   Key
	SourceID Key
	Index    uint32
	Length   uint32
}

// NewEntry describes a chunk. Builder.Add fills in its length.
func NewEntry(doc int64, at chunk.Coordinates, index uint32) Entry {
	return Entry{
		Doc: doc, Index: index,
		Parent: KeyOf(at.SourceConfigID, at.Source, at.SourceID), Source: KeyOf(at.Source), SourceID: KeyOf(at.SourceID),
	}
}

// Key is the hash of a name.
type Key uint64

// KeyOf hashes a name of one or more parts.
func KeyOf(parts ...string) Key {
	hash := fnv.New64a()
	for _, part := range parts {
		hash.Write([]byte(part + "\x00"))
	}
	return Key(hash.Sum64())
}

// IsLive reports whether the chunk is still there.
func (e *Entry) IsLive() bool { return e.Doc != 0 }
