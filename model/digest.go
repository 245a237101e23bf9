package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	configName    = "config.json"
	weightsName   = "model.safetensors"
	tokenizerName = "tokenizer.json"

	// digestDomain is Fleet Recall's, so that a bundle has the same digest in both products.
	digestDomain = "ostk-fleet-recall-model-bundle-v1"
)

// bundleFiles are the files that every bundle has, in the order of its digest.
var bundleFiles = []string{configName, weightsName, tokenizerName}

// Digest reads the bundle in dir and returns its digest in lower-case hex. It refuses symbolic links.
// For a folder that Export wrote, it returns the digest of the bundle that was exported.
func Digest(dir string) (string, error) {
	if isExported(dir) {
		return exportedDigest(dir)
	}
	hash := sha256.New()
	hash.Write([]byte(digestDomain + "\x00"))
	add := func(names []string) (string, error) {
		for _, name := range names {
			path := filepath.Join(dir, name)
			info, err := statRegular(path)
			if err != nil {
				return "", err
			}
			hash.Write(binary.BigEndian.AppendUint64([]byte(name+"\x00"), uint64(info.Size())))
			if err := copyFile(hash, path); err != nil {
				return "", err
			}
		}
		return hex.EncodeToString(hash.Sum(nil)), nil
	}
	digest, err := add(bundleFiles)
	if _, pinned := pins.withDigest(digest); err != nil || pinned || !isBERT(dir) {
		return digest, err
	}
	// These files change an encoder's vectors, unless a pin supplies its settings.
	return add(settingsFilesIn(dir))
}

func fileSHA256(path string) (string, error) {
	hash := sha256.New()
	if err := copyFile(hash, path); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func statRegular(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("a model folder holds %s: %w", strings.Join(bundleFiles, ", "), err)
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, fmt.Errorf("%s is a symbolic link; copy the files themselves, as `cp -L` does", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return info, nil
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
