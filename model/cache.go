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

const lockPollInterval = 100 * time.Millisecond

// localName stands for a model that is not in the manifest. The folder's name will not do:
// moving a bundle must not change its identity.
const localName = "local"

// A Bundle is a folder with a model's files, whose digest has been checked.
type Bundle struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	Dir    string `json:"dir"`
}

// Identity names the bundle's vector space.
func (b Bundle) Identity() string { return b.Name + "@sha256:" + b.Digest }

// cache holds the downloads of one user.
type cache struct {
	dir      string // empty where the user has no cache folder
	models   []pin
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
	for _, model := range c.models {
		if model.check(dir, digest, c.hashes) == nil {
			return Bundle{Name: model.name, Digest: digest, Dir: dir}, nil
		}
	}
	return Bundle{Name: localName, Digest: digest, Dir: dir}, nil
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

// find returns the best model that is already downloaded and intact.
func (c cache) find() (Bundle, bool) {
	if c.dir == "" {
		return Bundle{}, false
	}
	for _, model := range c.models {
		if bundle, err := c.verify(model, c.dirOf(model)); err == nil {
			return bundle, true
		}
	}
	return Bundle{}, false
}

// fetch returns the best model that can be had. It settles for the next one only when the hub lacks
// the better one: a passing fault must not decide which model a project is bound to.
func (c cache) fetch(ctx context.Context) (Bundle, error) {
	if c.dir == "" {
		return Bundle{}, errors.New("there is no cache folder to download to; set XDG_CACHE_HOME or HOME")
	}
	lock, err := c.lock(ctx)
	if err != nil {
		return Bundle{}, err
	}
	defer lock.Close()

	var failures []string
	for _, model := range c.models {
		bundle, err := c.verify(model, c.dirOf(model))
		if err != nil {
			bundle, err = c.install(ctx, model)
		}
		if err == nil {
			return bundle, nil
		}
		failures = append(failures, fmt.Sprintf("%s: %v", model.name, err))
		if !errors.Is(err, errRefused) && !errors.Is(err, errNotPinned) {
			break
		}
	}
	return Bundle{}, fmt.Errorf("no model could be downloaded (%s)", strings.Join(failures, "; "))
}

func (c cache) lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(c.dir, 0o750); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(c.dir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		fmt.Fprintln(c.progress, "Waiting for another process to download the model...")
		_, err = lock.TryLockContext(ctx, lockPollInterval)
	}
	return lock, err
}

// install downloads beside the model's folder and renames, so that the folder is whole or absent.
func (c cache) install(ctx context.Context, model pin) (Bundle, error) {
	if c.hub.Offline {
		return Bundle{}, errors.New("HF_HUB_OFFLINE is set")
	}
	dir := c.dirOf(model)
	partial := dir + ".partial"
	if err := os.MkdirAll(partial, 0o750); err != nil {
		return Bundle{}, err
	}
	defer os.RemoveAll(partial)
	if err := c.hub.download(ctx, model, partial, c.progress); err != nil {
		return Bundle{}, err
	}
	bundle, err := c.verify(model, partial)
	if err != nil {
		return Bundle{}, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return Bundle{}, err
	}
	bundle.Dir = dir
	return bundle, os.Rename(partial, dir)
}
