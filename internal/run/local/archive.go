package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/fleetline/fleetline/internal/ledger"
)

const (
	// hashAttribute is the extended attribute that stands in for an S3 object's metadata.
	hashAttribute = "user.sha256"
	// Files that are synced together share the disk's flushes. One at a time, they could not keep up with a high rate of commits.
	parallelPuts = 16
)

// creating serialises file creation. The kernel locks a folder for that anyway, but threads that wait for its lock spin.
var creating sync.Mutex

// Archive is a folder that implements ledger.Archive.
type Archive string

// Archive returns the data directory's archive.
func (d Dir) Archive() Archive { return Archive(d.Path(archiveDir)) }

// Put implements ledger.Archive.
func (a Archive) Put(ctx context.Context, objects []ledger.Object) []error {
	failures := make([]error, len(objects))
	if err := a.putAll(ctx, objects, failures); err != nil {
		for i := range failures {
			failures[i] = fmt.Errorf("write to the archive: %w", err)
		}
	}
	return failures
}

func (a Archive) putAll(ctx context.Context, objects []ledger.Object, failures []error) error {
	folders := []string{a.path(ledger.ReceiptsFolder), a.path(ledger.CheckpointsFolder)}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	backupLock := flock.New(a.path(archiveLockFile))
	if _, err := backupLock.TryRLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer backupLock.Close()

	var puts errgroup.Group
	puts.SetLimit(parallelPuts)
	for i, object := range objects {
		puts.Go(func() error {
			if failures[i] = ctx.Err(); failures[i] == nil {
				failures[i] = a.put(object)
			}
			return nil
		})
	}
	_ = puts.Wait() // each outcome is in failures
	// One sync of each folder makes the whole batch's names durable.
	for _, folder := range append(folders, string(a)) {
		if err := syncFolder(folder); err != nil {
			return err
		}
	}
	return nil
}

// put links a finished file into place. Unlike a rename, a link never replaces.
func (a Archive) put(object ledger.Object) error {
	if !filepath.IsLocal(object.Name) {
		return fmt.Errorf("%q is not a name inside the archive", object.Name)
	}
	path := a.path(object.Name)
	creating.Lock()
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	creating.Unlock()
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(object.Content)
	// Not every file system has attributes. The hash is in the database either way.
	_ = unix.Setxattr(file.Name(), hashAttribute, []byte(object.SHA256), 0)
	if err := errors.Join(err, file.Chmod(0o400), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	existing, err := os.ReadFile(path)
	if err == nil && !bytes.Equal(existing, object.Content) {
		return ledger.ErrObjectDiffers
	}
	return err
}

// Get implements ledger.Archive.
func (a Archive) Get(_ context.Context, name string) (ledger.Object, error) {
	content, err := os.ReadFile(a.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return ledger.Object{}, ledger.ErrNoObject
	}
	object := ledger.Object{Name: name, Content: content}
	hash := make([]byte, 64)
	if size, err := unix.Getxattr(a.path(name), hashAttribute, hash); err == nil {
		object.SHA256 = string(hash[:size])
	}
	return object, err
}

// List implements ledger.Archive.
func (a Archive) List(_ context.Context, folder string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		listing, err := os.Open(a.path(folder))
		if err == nil {
			defer listing.Close()
		}
		for err == nil {
			var names []string
			names, err = listing.Readdirnames(1000)
			for _, name := range names {
				if !strings.HasPrefix(name, ".") && !yield(folder+name, nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, fs.ErrNotExist) {
			yield("", err)
		}
	}
}

func (a Archive) path(name string) string { return filepath.Join(string(a), name) }

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
