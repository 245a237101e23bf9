package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/fleetline/fleetline/client"
)

const (
	// A sync starts once the files have been still for quietTime, so that it does not catch a save or a checkout
	// half done. If they never are, it starts after maxDelay.
	quietTime = 500 * time.Millisecond
	maxDelay  = 10 * time.Second
	// retryDelay is the wait after a sync that failed.
	retryDelay = 10 * time.Second
)

// A Watch syncs some paths whenever their files change.
type Watch struct {
	API client.Client
	// Paths and Name are as for [Locate].
	Paths   []string
	Name    string
	Options Options
	// Report is called after each sync.
	Report func(Summary, error)

	events  *fsnotify.Watcher
	walkers []*walker
	sent    map[digest]bool
}

// Run syncs now, and again after each change, until the context ends.
// It returns an error if the first sync fails. A later one that fails is reported and tried again.
func (w *Watch) Run(ctx context.Context) (err error) {
	if w.events, err = fsnotify.NewWatcher(); err != nil {
		return err
	}
	defer w.events.Close()
	for first := true; ; first = false {
		summary, err := w.sync(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if first && err != nil {
			return err
		}
		w.Report(summary, err)
		w.awaitChange(ctx, err != nil || summary.Unreadable > 0)
	}
}

func (w *Watch) sync(ctx context.Context) (Summary, error) {
	pending, err := New(w.API, w.Options)
	if err != nil {
		return Summary{}, err
	}
	defer pending.Close()
	pending.sentBefore, w.walkers = w.sent, nil
	for _, location := range w.Paths {
		tree, err := Locate(ctx, location, w.Name)
		if err != nil {
			return Summary{}, err
		}
		// Watching starts before reading, so that no change falls between the two.
		if err := w.watchFolders(tree); err != nil {
			return Summary{}, err
		}
		if err := pending.AddTree(ctx, tree); err != nil {
			return Summary{}, err
		}
	}
	summary, err := pending.Send(ctx, func(int) {})
	if err == nil {
		w.sent = pending.sent
	}
	return summary, err
}

// watchFolders watches each folder of a tree. A single file is watched through its folder, because editors save by replacing it.
func (w *Watch) watchFolders(tree Tree) error {
	walker, err := newWalker(tree, w.Options.Exclude)
	if err != nil {
		return err
	}
	w.walkers = append(w.walkers, walker)
	// The folder above tells when the tree itself is replaced. It may not be readable, which is no reason to stop.
	_ = w.events.Add(filepath.Dir(filepath.Join(tree.root, tree.start())))
	return walker.walk(func(filePath string, entry fs.DirEntry, omitted omission, _ error) error {
		if omitted != notOmitted || !entry.IsDir() {
			return nil
		}
		err := w.events.Add(filepath.Join(tree.root, filePath))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("cannot watch %s: %w; exclude some folders, or raise the system's limit on watches", tree.sourceID(filePath), err)
		}
		return nil
	})
}

// awaitChange returns when it is time to sync again, or the context ends.
func (w *Watch) awaitChange(ctx context.Context, retry bool) {
	var quiet, latest <-chan time.Time
	if retry {
		latest = time.After(retryDelay)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-quiet:
			return
		case <-latest:
			return
		case <-w.events.Errors: //nolint:errcheck // Events were lost. A sync reads everything, so it makes up for them.
		case event := <-w.events.Events:
			if event.Op == fsnotify.Chmod || !slices.ContainsFunc(w.walkers, func(tree *walker) bool { return tree.takes(event.Name) }) {
				continue
			}
		}
		if quiet = time.After(quietTime); latest == nil {
			latest = time.After(maxDelay)
		}
	}
}

// takes reports whether a sync of the tree would look at the file with this absolute path.
func (w *walker) takes(location string) bool {
	filePath, err := filepath.Rel(w.root, location)
	return err == nil && filepath.IsLocal(filePath) && IsUnder(filePath, w.start()) && w.omits(filePath, false) == notOmitted
}
