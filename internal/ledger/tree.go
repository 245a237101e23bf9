package ledger

import (
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/seal"
)

// Tree is the right edge of a Merkle tree, which is all that growing it takes.
// The zero value is the empty tree.
type Tree struct {
	Size int64
	// Peaks are the roots of the complete subtrees, largest first: one for each set bit of Size.
	Peaks []tlog.Hash
}

// Append adds a leaf. It returns the hashes to store with it: the leaf, and
// then each subtree that the leaf completes.
func (t *Tree) Append(leaf tlog.Hash) []tlog.Hash {
	stored := []tlog.Hash{leaf}
	top := leaf
	for carry := t.Size; carry&1 == 1; carry >>= 1 {
		last := len(t.Peaks) - 1
		top, t.Peaks = tlog.NodeHash(t.Peaks[last], top), t.Peaks[:last]
		stored = append(stored, top)
	}
	t.Peaks = append(t.Peaks, top)
	t.Size++
	return stored
}

// Root returns the hash of a tree that is not empty.
func (t *Tree) Root() seal.Hash {
	last := len(t.Peaks) - 1
	root := t.Peaks[last]
	for _, peak := range slices.Backward(t.Peaks[:last]) {
		root = tlog.NodeHash(peak, root)
	}
	return seal.Hash(root)
}

// storedWith locates one of tlog's hashes among those that Append returned.
func storedWith(index int64) (position int64, offset int) {
	level, n := tlog.SplitStoredHashIndex(index)
	return (n + 1) << level, level
}
