package local

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fleetline/fleetline/internal/run/local/postgres"
)

// FindSource returns the directory that was backed up, if it is where it was or has been renamed there, and otherwise "".
// Of several with its id, such as a copy or one that an earlier restore replaced, it takes the one that ran last.
func (m Manifest) FindSource(restored Dir) (Dir, error) {
	if m.SourceID == "" {
		return restored.findByKeys()
	}
	found := slices.DeleteFunc(instancesBeside(m.Source), func(dir Dir) bool {
		id, _ := os.ReadFile(dir.Path(idFile))
		return string(id) != m.SourceID || dir == restored
	})
	switch {
	case len(found) == 0:
		return "", nil
	case slices.Contains(found, m.Source):
		return m.Source, nil
	}
	return slices.MaxFunc(found, func(a, b Dir) int {
		return postgres.LastRun(a.Path(postgresDir)).Compare(postgres.LastRun(b.Path(postgresDir)))
	}), nil
}

// findByKeys finds the source of a first release's backup, which names none, beside d or the default directory.
func (d Dir) findByKeys() (Dir, error) {
	found := instancesBeside(d)
	if usual, err := FindDir(""); err == nil {
		found = slices.Compact(slices.Sorted(slices.Values(append(found, instancesBeside(usual)...))))
	}
	found = slices.DeleteFunc(found, func(dir Dir) bool { return dir == d || !d.sharesAKey(dir) })
	switch len(found) {
	case 0:
		return "", nil
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("both %s and %s have this backup's keys: name the one to replace with --replaces, or pass --as-taken", found[0], found[1])
}

func (d Dir) sharesAKey(other Dir) bool {
	keys, _ := os.ReadDir(d.Path(keysDir))
	return slices.ContainsFunc(keys, func(key fs.DirEntry) bool {
		own, _ := os.ReadFile(d.SecretPath(key.Name()))
		theirs, _ := os.ReadFile(other.SecretPath(key.Name()))
		return len(own) > 0 && bytes.Equal(own, theirs)
	})
}

// instancesBeside lists the data directories in d's parent.
func instancesBeside(d Dir) (found []Dir) {
	parent := filepath.Dir(string(d))
	entries, _ := os.ReadDir(parent) // the parent may be gone too
	for _, entry := range entries {
		if dir := Dir(filepath.Join(parent, entry.Name())); dir.HasDatabase() {
			found = append(found, dir)
		}
	}
	return found
}

// PassOnID lets a directory that was restored in the place of the backed-up one stand for it in a later restore.
func (m Manifest) PassOnID(restored Dir) error {
	if restored != m.Source {
		return nil
	}
	return restored.WriteFile(idFile, []byte(m.SourceID))
}

func (d Dir) id() (string, error) {
	id, err := os.ReadFile(d.Path(idFile))
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(rand.Text())
		err = d.WriteFile(idFile, id)
	}
	return string(id), err
}
