package model

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestDigestFollowsTheContract(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{configName: "{}", weightsName: "table", tokenizerName: "", "README.md": "not counted"} {
		write(t, filepath.Join(dir, name), []byte(content))
	}
	// Computed separately with Python's hashlib.
	const want = "ff96b9097a472895cbf500ea101e182396b48b421e03671a2c4543314d5784b6"
	if got := must(Digest(dir)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDigestRefusesMissingFilesAndLinks(t *testing.T) {
	dir := copyBundle(t, "f32")
	config := filepath.Join(dir, configName)
	if err := os.Rename(config, config+".real"); err != nil {
		t.Fatal(err)
	}
	_, err := Digest(dir)
	wantError(t, err, "a model folder holds")
	if err := os.Symlink(config+".real", config); err != nil {
		t.Fatal(err)
	}
	_, err = Digest(dir)
	wantError(t, err, "symbolic link")
}

func TestHashesAreKeptOnlyForSettledUnchangedFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	write(t, path, []byte("first"))
	hashes, reads := hashCache{dir: t.TempDir(), now: time.Now}, 0
	hashTwice := func(wantReads int) {
		t.Helper()
		reads = 0
		for range 2 {
			got := must(hashes.remember([]string{path}, func() (string, error) { reads++; return fileSHA256(path) }))
			if want := must(fileSHA256(path)); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
		if reads != wantReads {
			t.Fatalf("the file was read %d times, want %d", reads, wantReads)
		}
	}
	written := must(os.Stat(path)).ModTime()
	hashes.now = func() time.Time { return written }
	hashTwice(2)
	hashes.now = func() time.Time { return written.Add(time.Hour) }
	hashTwice(1)

	// A change that keeps the size and sets the modification time back still shows.
	time.Sleep(20 * time.Millisecond)
	write(t, path, []byte("other"))
	if err := os.Chtimes(path, written, written); err != nil {
		t.Fatal(err)
	}
	hashTwice(1)
}
