package local_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/testkit/archivetest"
)

func TestTheFolderArchiveKeepsTheContract(t *testing.T) {
	archivetest.Contract(t, local.Dir(t.TempDir()).Archive())
}

func TestTheFolderArchiveRefusesANameOutsideIt(t *testing.T) {
	dir := local.Dir(t.TempDir())
	err := dir.Archive().Put(t.Context(), []ledger.Object{archivetest.Object("receipts/../../escaped", "x")})[0]
	if _, statErr := os.Stat(dir.Path("escaped")); err == nil || statErr == nil {
		t.Errorf("the write gave %v", err)
	}
}

func TestTheFolderArchiveWaitsForABackup(t *testing.T) {
	dir := local.Dir(t.TempDir())
	dir.Archive().Put(t.Context(), nil)
	backup := flock.New(dir.Path("archive", ".lock"))
	if err := backup.Lock(); err != nil {
		t.Fatal(err)
	}
	defer backup.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := dir.Archive().Put(ctx, []ledger.Object{archivetest.Object("receipts/a.json", "x")})[0]; err == nil {
		t.Error("an object was written during a backup")
	}
}

func TestALargeBatchIsStoredWholeAndLeavesNoDrafts(t *testing.T) {
	archive := local.Dir(t.TempDir()).Archive()
	objects := []ledger.Object{archivetest.Object("../outside", "x")}
	for n := range 100 {
		objects = append(objects, archivetest.Object(ledger.ReceiptObjectName(strconv.Itoa(n)), strconv.Itoa(n)))
	}
	failures := archive.Put(t.Context(), objects)
	if err := errors.Join(failures[1:]...); err != nil || failures[0] == nil {
		t.Fatalf("the good ones gave %v, and the bad one %v", err, failures[0])
	}
	files, err := os.ReadDir(filepath.Join(string(archive), ledger.ReceiptsFolder))
	last, getErr := archive.Get(t.Context(), objects[100].Name)
	if len(files) != 100 || string(last.Content) != "99" {
		t.Errorf("%d files, and the last holds %q: %v", len(files), last.Content, errors.Join(err, getErr))
	}
}
