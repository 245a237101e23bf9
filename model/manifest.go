package model

import (
	"errors"
	"fmt"
	"path/filepath"
)

// The pinned model, which every deployment should run.
const (
	PinnedName   = "minishlab/potion-retrieval-32M"
	PinnedDigest = "2b0a528493d642b36bbc193c74bf657cf8034e0e995f205cc04b315174e05fa1"
)

// A pin names a model on the hub and fixes its bytes, by bundle digest or file by file.
type pin struct {
	name       string
	revision   string
	digest     string
	fileSHA256 map[string]string
}

// manifest lists the models to download, best first. The second is for mirrors that lack the first.
var manifest = []pin{
	{
		name:     PinnedName,
		revision: "6fc8051fab2a1e0ee76689cf08c853792ac285e7",
		digest:   PinnedDigest,
	},
	{
		name:     "minishlab/potion-base-8M",
		revision: "bf8b056651a2c21b8d2565580b8569da283cab23",
		fileSHA256: map[string]string{
			configName:    "2a6ac0e9aaa356a68a5688070db78fc3a464fefe85d2f06a1905ce3718687553",
			tableName:     "f65d0f325faadc1e121c319e2faa41170d3fa07d8c89abd48ca5358d9a223de2",
			tokenizerName: "e67e803f624fb4d67dea1c730d06e1067e1b14d830e2c2202569e3ef0f70bb50",
		},
	},
}

var errNotPinned = errors.New("not the pinned bytes")

// check tells whether the bundle in dir, which has the given digest, is this model.
func (p pin) check(dir, digest string, hashes hashCache) error {
	if p.digest != "" {
		if digest != p.digest {
			return fmt.Errorf("%w: the digest is %s, not %s", errNotPinned, digest, p.digest)
		}
		return nil
	}
	for _, name := range BundleFiles() {
		sum, err := hashes.sha256(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if sum != p.fileSHA256[name] {
			return fmt.Errorf("%w: the SHA-256 of %s is %s, not %s", errNotPinned, name, sum, p.fileSHA256[name])
		}
	}
	return nil
}
