package model

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// timestampStep is longer than any file system's. A file that changed more recently
// could change again and keep its timestamp, so its hash is not kept.
const timestampStep = 2 * time.Second

// hashCache remembers the hashes of unchanged files, because hashing the weights takes longer than
// all the rest of a start. A file is known by its inode and change time, which, unlike the
// modification time, no program can set back. With no dir, nothing is remembered.
type hashCache struct {
	dir string
	now func() time.Time
}

func (c hashCache) digest(bundleDir string) (string, error) {
	var paths []string
	for _, name := range bundleFiles {
		paths = append(paths, filepath.Join(bundleDir, name))
	}
	for _, name := range settingsFilesIn(bundleDir) {
		paths = append(paths, filepath.Join(bundleDir, name))
	}
	return c.remember(paths, func() (string, error) { return Digest(bundleDir) })
}

func (c hashCache) sha256(path string) (string, error) {
	return c.remember([]string{path}, func() (string, error) { return fileSHA256(path) })
}

func (c hashCache) remember(paths []string, compute func() (string, error)) (string, error) {
	entry, usable := c.entryFor(paths)
	if !usable {
		return compute()
	}
	if kept, err := os.ReadFile(entry); err == nil && len(kept) == hex.EncodedLen(sha256.Size) {
		return string(kept), nil
	}
	sum, err := compute()
	if err == nil && os.MkdirAll(c.dir, 0o700) == nil {
		_ = os.WriteFile(entry, []byte(sum), 0o600) // A read-only cache costs only time.
	}
	return sum, err
}

// entryFor returns the cache file that stands for the present state of paths.
func (c hashCache) entryFor(paths []string) (entry string, usable bool) {
	if c.dir == "" {
		return "", false
	}
	var state []byte
	for _, path := range paths {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil || c.now().Sub(time.Unix(stat.Ctim.Unix())) < timestampStep {
			return "", false
		}
		state = fmt.Appendln(state, path, stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
	}
	return filepath.Join(c.dir, fmt.Sprintf("%x", sha256.Sum256(state))), true
}
