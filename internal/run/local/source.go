package local

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/run/local/postgres"
)

// replacedMark ends the ids of a directory whose place a restored one has taken.
const replacedMark = "replaced"

// FindSource returns the directory that was backed up, if it is where it was or has been renamed there, and otherwise "".
// Of several with its id, such as a copy or one that an earlier restore replaced, it takes the one that ran last.
func (m Manifest) FindSource(restored Dir) (Dir, error) {
	if m.SourceID == "" {
		return restored.findByKeys()
	}
	found := slices.DeleteFunc(instancesBeside(m.Source), func(dir Dir) bool { return dir == restored || !m.Marked(dir) })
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

// Marked reports whether the backup was taken of dir, or of a directory whose place dir has taken.
func (m Manifest) Marked(dir Dir) bool {
	return slices.Contains(dir.ids(), m.SourceID)
}

// WasReplaced reports whether a restored directory has taken d's place, and so may have erased more than d knows.
func (d Dir) WasReplaced() bool {
	ids := d.ids()
	return len(ids) > 0 && ids[len(ids)-1] == replacedMark
}

// PassOnIDs lets a directory that was restored in the place of the backed-up one stand for it
// in a later restore of this backup or an earlier one.
func (m Manifest) PassOnIDs(replaced, restored Dir) error {
	if restored != m.Source {
		return nil
	}
	ids := replaced.ids()
	earlier := ids[:max(0, slices.Index(ids, m.SourceID))]
	if err := restored.addID(strings.Join(append(earlier, m.SourceID), "\n")); err != nil {
		return err
	}
	return replaced.addID(replacedMark)
}

func (d Dir) ids() []string {
	text, _ := os.ReadFile(d.Path(idFile)) // there is none before the first backup
	return strings.Fields(string(text))
}

// addID appends, since backups may run at once.
func (d Dir) addID(id string) error {
	file, err := os.OpenFile(d.Path(idFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + id)
	return errors.Join(err, file.Sync(), file.Close())
}
