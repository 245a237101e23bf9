package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fleetline/fleetline/internal/search/chunk"
)

const collectionPrefix = "files:"

// A Tree is a file or folder to sync.
type Tree struct {
	Files fs.FS
	// Start is the file or folder within Files. Empty means all of it.
	Start string
	// Collection is the chunks' source_config_id. A sync changes only chunks of its own collection, under Start.
	Collection string
	// IDPrefix turns a path within Files into a source_id.
	IDPrefix string

	// These are set by Locate.
	host, root string // root is the folder that Files reads
	named      bool   // the user chose the collection, so it says nothing of where its files are from
	checkout   *checkout
}

// Locate returns the tree for a path on this machine. A file gets the same ids however it is reached:
// inside a git repository it is known by its path there, and elsewhere by host name and absolute path.
// A name, if given, stands for the repository, or for the folder wherever it may move.
func Locate(ctx context.Context, location, name string) (Tree, error) {
	target, err := filepath.Abs(location)
	if err != nil {
		return Tree{}, err
	}
	if target, err = filepath.EvalSymlinks(target); err != nil {
		return Tree{}, unreadable(location, err)
	}
	tree := Tree{root: target, named: name != ""}
	if info, err := os.Stat(target); err != nil || !info.IsDir() {
		tree.root = filepath.Dir(target)
	}
	if tree.host, err = os.Hostname(); err != nil {
		return Tree{}, err
	}

	place := tree.host
	tree.checkout = findCheckout(ctx, tree.root, target)
	switch {
	case tree.checkout != nil && tree.checkout.remote != nil:
		tree.root, place = tree.checkout.root, repositoryName(tree.checkout.remote)
	case tree.checkout != nil:
		tree.root, place = tree.checkout.root, tree.host+":"+tree.checkout.home
	case name == "":
		tree.IDPrefix = tree.root
	}
	tree.Files, tree.Collection = os.DirFS(tree.root), collectionName(cmp.Or(name, place))
	tree.Start, err = filepath.Rel(tree.root, target)
	return tree, err
}

func collectionName(name string) string {
	if len(collectionPrefix+name) > chunk.MaxLabelBytes {
		return fmt.Sprintf("%s%x", collectionPrefix, sha256.Sum256([]byte(name)))
	}
	return collectionPrefix + name
}

// isSpelled reports whether a stored collection is this tree's. The first release named a repository as its
// origin was spelled, or else after the worktree, so one repository may have been stored under other names.
func (t Tree) isSpelled(collection string) bool {
	name, holdsFiles := strings.CutPrefix(collection, collectionPrefix)
	switch {
	case collection == t.Collection:
		return true
	case t.named || t.checkout == nil || !holdsFiles:
		return false
	case collection == collectionName(t.host+":"+t.root):
		return true
	}
	address := webAddress("https://" + name)
	return address != nil && collectionName(repositoryName(address)) == t.Collection
}

// folder identifies the working copy that the tree lies in, without giving away its path.
func (t Tree) folder() string {
	if t.root == "" {
		return ""
	}
	return chunk.HashText(t.host + ":" + t.root)[:12]
}

// within returns a named folder as a part of the one above it, if that is what was synced under the name.
// Its files then keep their paths.
func (t Tree) within(syncedFolders map[string]bool) Tree {
	if !t.named || t.checkout != nil {
		return t
	}
	outer := t
	for !syncedFolders[outer.folder()] {
		if outer.root == filepath.Dir(outer.root) {
			return t
		}
		outer.Start, outer.root = path.Join(filepath.Base(outer.root), outer.Start), filepath.Dir(outer.root)
	}
	outer.Files = os.DirFS(outer.root)
	return outer
}

func (t Tree) start() string { return cmp.Or(t.Start, ".") }

func (t Tree) sourceID(filePath string) string { return path.Join(t.IDPrefix, filePath) }

// pathOf returns the path in Files of a stored source, and whether it lies under Start.
func (t Tree) pathOf(sourceID string) (string, bool) {
	filePath, inFiles := sourceID, true
	if t.IDPrefix != "" {
		filePath, inFiles = strings.CutPrefix(sourceID, strings.TrimSuffix(t.IDPrefix, "/")+"/")
	}
	return filePath, inFiles && fs.ValidPath(filePath) && IsUnder(filePath, t.start())
}

// IsUnder reports whether a path is the given file, or lies in the given folder.
func IsUnder(filePath, fileOrFolder string) bool {
	return fileOrFolder == "." || filePath == fileOrFolder || strings.HasPrefix(filePath, strings.TrimSuffix(fileOrFolder, "/")+"/")
}

func unreadable(name string, err error) error {
	return fmt.Errorf("cannot read %s: %w", name, cmp.Or(errors.Unwrap(err), err))
}
