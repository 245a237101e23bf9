package local

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
)

// A finisher works on a restored database before anything else can.
type finisher func(manifest Manifest, databaseURL string) error

// Restore fills the directory, which must be new or empty, from a backup. If it
// fails, the directory is left empty; if it is killed, the directory refuses to
// serve until a restore has finished.
func (d Dir) Restore(ctx context.Context, path string, progress io.Writer, finish finisher) (Manifest, error) {
	backup, manifest, err := openBackup(path)
	if err != nil {
		return manifest, err
	}
	defer backup.Close()
	// Looking before locking keeps our lock files out of a folder that is not ours.
	if err := d.checkEmpty(); err != nil {
		return manifest, err
	}
	lock, err := d.acquire()
	if err != nil {
		return manifest, err
	}
	defer lock.Release()
	if err := d.checkEmpty(); err != nil {
		return manifest, err
	}

	if err := errors.Join(d.WriteFile(restoringFile, nil), d.clear()); err != nil {
		return manifest, err
	}
	failure := lock.load(ctx, backup, manifest, progress, finish)
	if failure != nil {
		failure = fmt.Errorf("restore %s: %w", path, failure)
		if err := d.clear(); err != nil {
			return manifest, errors.Join(failure, err)
		}
	}
	return manifest, errors.Join(failure, os.Remove(d.Path(restoringFile)))
}

// openBackup reads the whole file once, so that damage is found before anything is written.
func openBackup(path string) (*zip.ReadCloser, Manifest, error) {
	backup, err := zip.OpenReader(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, Manifest{}, fmt.Errorf("read the backup: %w", err)
	}
	if err != nil {
		return nil, Manifest{}, fmt.Errorf("%s is not a whole file from `fleetline backup`: %w", path, err)
	}
	manifest, err := verify(backup)
	if err != nil {
		_ = backup.Close()
		return nil, manifest, fmt.Errorf("%s cannot be restored: %w", path, err)
	}
	return backup, manifest, nil
}

func verify(backup *zip.ReadCloser) (manifest Manifest, err error) {
	text, err := fs.ReadFile(backup, manifestEntry)
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil {
		return manifest, fmt.Errorf("it was not made by `fleetline backup`, or is damaged: %w", err)
	}
	if manifest.Format != backupFormat {
		return manifest, fmt.Errorf("it has format %d, and this version reads format %d: upgrade Fleetline", manifest.Format, backupFormat)
	}
	files := 0
	for _, entry := range backup.File {
		if !fs.ValidPath(strings.TrimSuffix(entry.Name, "/")) {
			return manifest, fmt.Errorf("%q would be written outside the data directory", entry.Name)
		}
		if err := checkEntry(entry); err != nil {
			return manifest, fmt.Errorf("%s is damaged: %w", entry.Name, err)
		}
		if _, ok := dataFileName(entry); ok {
			files++
		}
	}
	if files != manifest.Files {
		return manifest, fmt.Errorf("it holds %d files of the %d that were backed up", files, manifest.Files)
	}
	_, err = fs.Stat(backup, dumpEntry)
	return manifest, err
}

// checkEntry reads to the end, which is where zip compares the checksum.
func checkEntry(entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, content)
	return err
}

// dataFileName is the entry's name in the data directory, if it is one of the files.
func dataFileName(entry *zip.File) (string, bool) {
	name, ok := strings.CutPrefix(entry.Name, filesEntry+"/")
	return name, ok && !entry.FileInfo().IsDir()
}

func (l *Lock) load(ctx context.Context, backup *zip.ReadCloser, manifest Manifest, progress io.Writer, finish finisher) (err error) {
	for _, entry := range backup.File {
		name, ok := dataFileName(entry)
		if !ok {
			continue
		}
		content, err := fs.ReadFile(backup, entry.Name)
		if err != nil {
			return err
		}
		if err := l.dir.restoreFile(name, content); err != nil {
			return err
		}
	}
	dump, err := backup.Open(dumpEntry)
	if err != nil {
		return err
	}
	defer dump.Close()
	database, err := l.StartDatabase(ctx, progress)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Stop()) }()
	if err := database.server.Load(ctx, databaseName, manifest.Roles, dump); err != nil {
		return err
	}
	return finish(manifest, database.URL())
}

// restoreFile leaves an archived object as the archive would: read-only, and with its hash.
func (d Dir) restoreFile(name string, content []byte) error {
	object, archived := strings.CutPrefix(name, archiveDir+"/")
	if !archived {
		return d.WriteFile(name, content)
	}
	if err := os.MkdirAll(filepath.Dir(d.Path(name)), 0o700); err != nil {
		return err
	}
	return d.Archive().put(ledger.Object{Name: object, Content: content, SHA256: signing.SHA256(content)})
}

func (d Dir) checkEmpty() error {
	contents, err := d.contents()
	if err == nil && len(contents) > 0 && !exists(d.Path(restoringFile)) {
		err = fmt.Errorf("%s is not empty (it has %s), and a restore never overwrites: "+
			"choose a new --data-dir, or stop Fleetline and rename this one", d, contents[0])
	}
	return err
}

func (d Dir) clear() error {
	contents, err := d.contents()
	for _, name := range contents {
		err = errors.Join(err, os.RemoveAll(d.Path(name)))
	}
	return err
}

// contents lists the directory, less what holds no data.
func (d Dir) contents() (names []string, err error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	harmless := []string{instanceLockFile, startLockFile, restoringFile, logFile, "lost+found", ".DS_Store"}
	for _, entry := range entries {
		if !slices.Contains(harmless, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
