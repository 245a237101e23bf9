package local

import (
	"archive/zip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fleetline/fleetline/internal/run/local/postgres"
)

// A backup is a zip file of these.
const (
	manifestEntry = "fleetline-backup.json"
	dumpEntry     = "database.dump"
	filesEntry    = "files"

	backupFormat = 1
)

// The receipt archive's writers share this lock while they add an object.
const archiveDir, archiveLockFile = "archive", ".lock"

// notBackedUp lists what describes only this running copy. The database is backed up as a dump instead.
var notBackedUp = []string{postgresDir, connectionFile, PublicationFile, logFile, instanceLockFile, startLockFile, restoringFile, idFile}

// Manifest describes a backup.
type Manifest struct {
	Format  int       `json:"format"`
	TakenAt time.Time `json:"taken_at"`
	// Roles are the database users that the dump names as owners and grantees.
	Roles []string `json:"roles"`
	Files int      `json:"files"`
	// Source is the directory that was backed up, and SourceID the mark that this backup left in it. The first release had neither.
	Source   Dir    `json:"source,omitempty"`
	SourceID string `json:"source_id,omitempty"`
}

// Backup writes the database, the keys and the receipt archive, as they stood at
// one instant, to a new file at path. An instance may go on serving meanwhile.
func (d Dir) Backup(ctx context.Context, path string, progress io.Writer) (manifest Manifest, err error) {
	if exists(path) {
		return manifest, fmt.Errorf("%s already exists, and a backup never overwrites: choose another name", path)
	}
	if !d.HasDatabase() {
		return manifest, fmt.Errorf("%s holds no embedded database to back up: check --data-dir or FLEETLINE_DATA_DIR", d)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".fleetline-backup-")
	if err != nil {
		return manifest, fmt.Errorf("cannot write in %s: %w; name a file in a folder of yours", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(file.Name())

	err = d.WithDatabase(ctx, progress, func(databaseURL string) (err error) {
		manifest, err = d.writeBackup(ctx, databaseURL, file)
		return err
	})
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return manifest, err
	}
	return manifest, renameToNew(file.Name(), path)
}

// renameToNew renames a file, but fails if the new name exists.
func renameToNew(from, to string) error {
	placeholder, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(placeholder.Close(), os.Rename(from, to))
}

func (d Dir) writeBackup(ctx context.Context, databaseURL string, to io.Writer) (Manifest, error) {
	manifest := Manifest{Format: backupFormat, TakenAt: time.Now().UTC().Truncate(time.Second), Source: d, SourceID: rand.Text()}
	snapshot, files, err := d.takeSnapshot(ctx, databaseURL)
	if err != nil {
		return manifest, err
	}
	defer snapshot.Close(ctx)
	manifest.Roles, manifest.Files = snapshot.Roles, len(files)
	if err := d.addID(manifest.SourceID); err != nil {
		return manifest, err
	}

	backup := zip.NewWriter(to)
	add := func(name string, write func(io.Writer) error) error {
		entry, err := backup.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: manifest.TakenAt})
		if err != nil {
			return err
		}
		return write(entry)
	}
	if err := add(manifestEntry, func(w io.Writer) error { return json.NewEncoder(w).Encode(manifest) }); err != nil {
		return manifest, err
	}
	for _, name := range files {
		if err := add(filesEntry+"/"+name, func(w io.Writer) error { return copyFile(w, d.Path(name)) }); err != nil {
			return manifest, err
		}
	}
	if err := add(dumpEntry, func(w io.Writer) error { return snapshot.Dump(ctx, w) }); err != nil {
		return manifest, err
	}
	return manifest, backup.Close()
}

// takeSnapshot picks one instant for rows and files alike. An object is archived after
// its row commits and marked as archived after that, so with archiving paused,
// every file listed has its row and every marked row has its file.
func (d Dir) takeSnapshot(ctx context.Context, databaseURL string) (*postgres.Snapshot, []string, error) {
	if err := os.MkdirAll(d.Path(archiveDir), 0o700); err != nil {
		return nil, nil, err
	}
	archiving := flock.New(d.Path(archiveDir, archiveLockFile))
	defer archiving.Close()
	if _, err := archiving.TryLockContext(ctx, time.Millisecond); err != nil {
		return nil, nil, fmt.Errorf("pause the receipt archive: %w", err)
	}
	snapshot, err := postgres.TakeSnapshot(ctx, databaseURL)
	if err != nil {
		return nil, nil, fmt.Errorf("read the database: %w", err)
	}
	files, err := d.filesToBackUp(".")
	if err != nil {
		snapshot.Close(ctx)
		return nil, nil, err
	}
	return snapshot, files, nil
}

// filesToBackUp lists what a backup copies from a folder. It follows links, since the
// archive or the keys may have been moved to another disk.
func (d Dir) filesToBackUp(folder string) (names []string, err error) {
	entries, err := os.ReadDir(d.Path(folder))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || slices.Contains(notBackedUp, name) {
			continue
		}
		kind := entry.Type()
		if kind == fs.ModeSymlink {
			target, err := os.Stat(d.Path(name))
			if err != nil {
				return nil, err
			}
			kind = target.Mode()
		}
		if kind.IsRegular() {
			names = append(names, name)
		} else if kind.IsDir() {
			inside, err := d.filesToBackUp(name)
			if err != nil {
				return nil, err
			}
			names = append(names, inside...)
		}
	}
	return names, nil
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
