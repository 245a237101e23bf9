package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPollInterval = 100 * time.Millisecond
	// partialSuffix marks a file or folder that is still being written.
	partialSuffix = ".partial"
	// localName is the name of a model in a folder that matches no pin. The folder's own name will not do:
	// moving a bundle must not change its identity.
	localName = "local"
	// identitySeparator stands between the name and the digest in an identity.
	identitySeparator = "@sha256:"
)

// A Bundle is a folder with a model's files, whose digest has been checked.
type Bundle struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	Dir    string `json:"dir"`
}

// Identity names the bundle's vector space.
func (b Bundle) Identity() string { return b.Name + identitySeparator + b.Digest }

// cache holds one user's downloads, and what has been worked out from them.
type cache struct {
	dir      string // empty where the user has no cache folder
	pins     pinList
	hub      Hub
	hashes   hashCache
	progress io.Writer
}

// identify names the bundle in a folder of the user's choice.
func (c cache) identify(dir string) (Bundle, error) {
	digest, err := c.hashes.digest(dir)
	if err != nil {
		return Bundle{}, err
	}
	for _, model := range c.pins {
		if model.check(dir, digest, c.hashes) == nil {
			return Bundle{Name: model.name, Digest: digest, Dir: dir}, nil
		}
	}
	return Bundle{Name: localName, Digest: digest, Dir: dir}, nil
}

// rememberFolder lets projects find their model after FLEETLINE_MODEL_DIR has been changed or unset.
func (c cache) rememberFolder(bundle Bundle) {
	note := c.folderNote(bundle.Digest)
	if dir, err := filepath.Abs(bundle.Dir); err == nil && c.dir != "" && os.MkdirAll(filepath.Dir(note), 0o750) == nil {
		_ = os.WriteFile(note, []byte(dir), 0o600) // A read-only cache must not stop a start.
	}
}

func (c cache) folderNote(digest string) string {
	return filepath.Join(c.dir, "folders", filepath.Base(digest))
}

// findDigest looks for a bundle among the pinned downloads and the folders that were used before.
func (c cache) findDigest(digest string) (Bundle, bool) {
	if c.dir == "" {
		return Bundle{}, false
	}
	remembered, _ := os.ReadFile(c.folderNote(digest))
	dirs := []string{string(remembered)}
	for _, model := range c.pins {
		dirs = append(dirs, c.dirOf(model))
	}
	for _, dir := range dirs {
		if bundle, err := c.identify(dir); dir != "" && err == nil && bundle.Digest == digest {
			return bundle, true
		}
	}
	return Bundle{}, false
}

func (c cache) dirOf(model pin) string {
	return filepath.Join(c.dir, strings.ReplaceAll(model.name, "/", "--")+"@"+model.revision)
}

func (c cache) verify(model pin, dir string) (Bundle, error) {
	digest, err := c.hashes.digest(dir)
	if err != nil {
		return Bundle{}, err
	}
	return Bundle{Name: model.name, Digest: digest, Dir: dir}, model.check(dir, digest, c.hashes)
}

// find returns a model if it has been downloaded and is intact.
func (c cache) find(model pin) (Bundle, bool) {
	bundle, err := c.verify(model, c.dirOf(model))
	return bundle, c.dir != "" && err == nil
}

// fetch downloads a model unless it is there. Of several processes, one downloads while the others wait.
func (c cache) fetch(ctx context.Context, model pin) (_ Bundle, err error) {
	if bundle, found := c.find(model); found {
		return bundle, nil
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w (%s: %w)", ErrUnavailable, model.name, err)
		}
	}()
	if c.hub.Offline {
		return Bundle{}, errors.New("HF_HUB_OFFLINE is set")
	}
	lock, err := c.lock(ctx, c.dirOf(model))
	if err != nil {
		return Bundle{}, err
	}
	defer lock.Close()
	if bundle, found := c.find(model); found {
		return bundle, nil
	}
	return c.install(ctx, model)
}

// lock waits for the sole right to write path, in the cache.
func (c cache) lock(ctx context.Context, path string) (*flock.Flock, error) {
	if c.dir == "" {
		return nil, errors.New("there is no cache folder; set XDG_CACHE_HOME or HOME")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		fmt.Fprintln(c.progress, "Waiting for another process to get the model ready...")
		_, err = lock.TryLockContext(ctx, lockPollInterval)
	}
	return lock, err
}
