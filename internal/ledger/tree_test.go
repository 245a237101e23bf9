package ledger

import (
	"slices"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/seal"
)

func TestTreeAgreesWithTlog(t *testing.T) {
	var tree Tree
	var byPosition [][]tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			position, offset := storedWith(index)
			hashes = append(hashes, byPosition[position-1][offset])
		}
		return hashes, nil
	})
	for n := range int64(300) {
		record := []byte{byte(n), byte(n >> 8)}
		want, err := tlog.StoredHashes(n, record, reader)
		got := tree.Append(tlog.RecordHash(record))
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("record %d: stored %v, want %v (%v)", n, got, want, err)
		}
		byPosition = append(byPosition, got)
		if root, err := tlog.TreeHash(n+1, reader); err != nil || tree.Root() != seal.Hash(root) {
			t.Fatalf("size %d: root %v, want %v (%v)", n+1, tree.Root(), seal.Hash(root), err)
		}
	}
}
