package local_test

import (
	"context"
	"os"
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
