package local

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one that says %q", err, words)
	}
}

func nothingMore(Manifest, string) error { return nil }

// archiveOne does what the feed's consumer does: a row, then its object, then the mark.
func archiveOne(t *testing.T, dir Dir, conn *pgx.Conn, id int) error {
	if _, err := conn.Exec(t.Context(), "INSERT INTO receipts VALUES ($1, false)", id); err != nil {
		return err
	}
	lock := flock.New(dir.Path(archiveDir, archiveLockFile))
	if err := lock.RLock(); err != nil {
		return err
	}
	err := dir.WriteFile(fmt.Sprintf("archive/receipts/%d", id), []byte("receipt"))
	if err := lock.Close(); err != nil {
		return err
	}
	if err == nil {
		_, err = conn.Exec(t.Context(), "UPDATE receipts SET archived = true WHERE id = $1", id)
	}
	return err
}

func TestBackupUnderWritesHasRowsAndFilesOfOneInstant(t *testing.T) {
	source, target := Dir(t.TempDir()), Dir(filepath.Join(t.TempDir(), "new dir"))
	must(t, source.WriteFile("keys/receipts", []byte("secret")))
	must(t, os.Mkdir(source.Path(archiveDir), 0o700))
	var backup bytes.Buffer
	must(t, source.WithDatabase(t.Context(), io.Discard, func(url string) error {
		conn, err := pgx.Connect(t.Context(), url)
		must(t, err)
		defer conn.Close(t.Context())
		_, err = conn.Exec(t.Context(), `CREATE ROLE "an owner"; CREATE TABLE receipts (id int, archived bool); ALTER TABLE receipts OWNER TO "an owner"`)
		must(t, err)
		must(t, archiveOne(t, source, conn, 1))

		var done atomic.Bool
		var writer sync.WaitGroup
		defer writer.Wait()
		defer done.Store(true)
		writer.Go(func() {
			for id := 2; !done.Load() && !t.Failed(); id++ {
				if err := archiveOne(t, source, conn, id); err != nil {
					t.Error(err)
				}
			}
		})
		_, err = source.writeBackup(t.Context(), url, &backup)
		return err
	}))
	path := filepath.Join(t.TempDir(), "backup.zip")
	must(t, os.WriteFile(path, backup.Bytes(), 0o600))

	// What a killed restore leaves is refused by an instance, and replaced by the next restore.
	must(t, target.WriteFile(restoringFile, nil))
	must(t, target.WriteFile("archive/receipts/stray", nil))
	_, err := target.Acquire()
	wantError(t, err, "run `fleetline restore` again")
	_, err = target.Restore(t.Context(), path, io.Discard, nothingMore)
	must(t, err)

	var rows, marked int
	must(t, target.WithDatabase(t.Context(), io.Discard, func(url string) error {
		conn, err := pgx.Connect(t.Context(), url)
		must(t, err)
		defer conn.Close(t.Context())
		return conn.QueryRow(t.Context(), "SELECT count(*), count(*) FILTER (WHERE archived) FROM receipts").Scan(&rows, &marked)
	}))
	files, err := os.ReadDir(target.Path("archive", "receipts"))
	must(t, err)
	if marked < 1 || len(files) < marked || len(files) > rows {
		t.Errorf("%d files for %d rows, of which %d are marked as archived", len(files), rows, marked)
	}
	// The hash is kept only where the file system has attributes.
	fresh := ledger.Object{Name: "receipts/fresh", Content: []byte("receipt"), SHA256: signing.SHA256([]byte("receipt"))}
	must(t, target.Archive().put(fresh))
	want, _ := target.Archive().Get(t.Context(), fresh.Name)
	if got, err := target.Archive().Get(t.Context(), "receipts/1"); err != nil || got.SHA256 != want.SHA256 {
		t.Errorf("a restored object has the hash %q, want %q (%v)", got.SHA256, want.SHA256, err)
	}
	if key, err := os.Stat(target.Path("keys", "receipts")); err != nil || key.Mode().Perm() != 0o600 {
		t.Errorf("the key came back as %v, %v", key, err)
	}
}

func zipOf(t *testing.T, entries map[string]string) []byte {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, text := range entries {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		must(t, err)
		_, err = io.WriteString(entry, text)
		must(t, err)
	}
	must(t, archive.Close())
	return content.Bytes()
}

func TestBadBackupLeavesNothing(t *testing.T) {
	const oneFile = `{"format": 1, "files": 1}`
	whole := zipOf(t, map[string]string{manifestEntry: oneFile, dumpEntry: "not a dump", "files/key": "secret"})
	for name, c := range map[string]struct {
		content []byte
		says    string
	}{
		"empty":        {nil, "not a whole file"},
		"cut short":    {whole[:len(whole)/2], "not a whole file"},
		"another zip":  {zipOf(t, map[string]string{"notes.txt": "hello"}), "not made by"},
		"later format": {zipOf(t, map[string]string{manifestEntry: `{"format": 2}`}), "upgrade Fleetline"},
		"changed byte": {bytes.Replace(whole, []byte("secret"), []byte("secreT"), 1), "files/key is damaged"},
		"file removed": {zipOf(t, map[string]string{manifestEntry: oneFile, dumpEntry: ""}), "0 files of the 1"},
		"path outside": {zipOf(t, map[string]string{manifestEntry: oneFile, "files/../../key": ""}), "outside the data directory"},
		"bad dump":     {whole, "pg_restore"},
	} {
		t.Run(name, func(t *testing.T) {
			path, dir := filepath.Join(t.TempDir(), "backup.zip"), Dir(t.TempDir())
			must(t, os.WriteFile(path, c.content, 0o600))
			_, err := dir.Restore(t.Context(), path, io.Discard, nothingMore)
			wantError(t, err, c.says)
			if left, _ := dir.contents(); len(left) > 0 || exists(dir.Path(restoringFile)) {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := Dir(t.TempDir())
	must(t, dir.WriteFile("backup.zip", zipOf(t, map[string]string{manifestEntry: `{"format": 1}`, dumpEntry: ""})))

	_, err := dir.Backup(t.Context(), dir.Path("backup.zip"), io.Discard)
	wantError(t, err, "never overwrites")
	_, err = dir.Backup(t.Context(), dir.Path("other.zip"), io.Discard)
	wantError(t, err, "no embedded database")
	_, err = dir.Restore(t.Context(), dir.Path("backup.zip"), io.Discard, nothingMore)
	wantError(t, err, "never overwrites")
	if entries, _ := os.ReadDir(string(dir)); len(entries) != 1 {
		t.Errorf("the directory now holds %v", entries)
	}
}
