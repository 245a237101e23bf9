// Package archivetest holds the contract that every ledger.Archive must keep.
package archivetest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
)

// Object returns an object with its hash.
func Object(name, content string) ledger.Object {
	return ledger.Object{Name: name, Content: []byte(content), SHA256: signing.SHA256([]byte(content))}
}

// Contract tests an empty archive. It leaves receipts/0.json in it, with the content "0".
func Contract(t *testing.T, archive ledger.Archive) {
	t.Helper()
	if names := list(t, archive, ledger.ReceiptsFolder); len(names) > 0 {
		t.Errorf("an empty archive lists %q", names)
	}
	objects := []ledger.Object{Object(ledger.CheckpointsFolder+"1.json", "checkpoint")}
	for i := range 5 {
		objects = append(objects, Object(ledger.ReceiptObjectName(fmt.Sprint(i)), fmt.Sprint(i)))
	}
	for range 2 {
		if err := errors.Join(archive.Put(t.Context(), objects)...); err != nil {
			t.Fatal(err)
		}
	}

	failures := archive.Put(t.Context(), []ledger.Object{Object("receipts/0.json", "changed"), Object("receipts/5.json", "5")})
	if !errors.Is(failures[0], ledger.ErrObjectDiffers) || failures[1] != nil {
		t.Errorf("a replacement and a new object gave %v", failures)
	}
	if kept, err := archive.Get(t.Context(), "receipts/0.json"); err != nil || string(kept.Content) != "0" {
		t.Errorf("the first object reads as %q (%v)", kept.Content, err)
	}
	if _, err := archive.Get(t.Context(), "receipts/absent.json"); !errors.Is(err, ledger.ErrNoObject) {
		t.Errorf("an absent object gave %v", err)
	}
	if names := list(t, archive, ledger.ReceiptsFolder); len(names) != 6 || names[0] != "receipts/0.json" {
		t.Errorf("the receipts are %q", names)
	}
}

func list(t *testing.T, archive ledger.Archive, folder string) (names []string) {
	t.Helper()
	for name, err := range archive.List(t.Context(), folder) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}
