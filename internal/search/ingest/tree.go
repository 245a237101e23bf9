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

	"github.com/git-pkgs/gitignore"

	"github.com/fleetline/fleetline/internal/search/chunk"
)

// toolFolders hold nothing that people wrote, whether or not a .gitignore says so.
const toolFolders = ".git\n.hg/\n.svn/\nnode_modules/\n.venv/\n__pycache__/\n.DS_Store\n"

// A Tree is a file or folder to sync.
type Tree struct {
	Files fs.FS
	// Start is the file or folder within Files. Empty means all of it.
	Start string
	// Collection is the chunks' source_config_id. A sync removes only chunks of its own collection, under Start.
	Collection string
	// AllowSecrets also takes the files that seem to hold credentials.
	AllowSecrets bool
	// IDPrefix turns a path within Files into a source_id.
	IDPrefix string

	checkout *checkout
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
		return Tree{}, fmt.Errorf("cannot read %s: %w", location, cmp.Or(errors.Unwrap(err), err))
	}
	root := target
	if info, err := os.Stat(target); err != nil || !info.IsDir() {
		root = filepath.Dir(target)
	}
	place, err := os.Hostname()
	if err != nil {
		return Tree{}, err
	}

	tree := Tree{checkout: findCheckout(ctx, root, target)}
	switch {
	case tree.checkout != nil && tree.checkout.remote != nil:
		root, place = tree.checkout.root, tree.checkout.remote.Host+tree.checkout.remote.Path
	case tree.checkout != nil:
		root, place = tree.checkout.root, place+":"+tree.checkout.root
	case name == "":
		tree.IDPrefix = root
	}
	tree.Files, tree.Collection = os.DirFS(root), collection(cmp.Or(name, place))
	tree.Start, err = filepath.Rel(root, target)
	return tree, err
}

func collection(name string) string {
	const prefix = "files:"
	if len(prefix+name) > chunk.MaxLabelBytes {
		return fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(name)))
	}
	return prefix + name
}

func (t Tree) sourceID(filePath string) string { return path.Join(t.IDPrefix, filePath) }

// covers reports whether a sync of the tree would have met the file with this source_id.
func (t Tree) covers(sourceID string) bool {
	start := t.sourceID(cmp.Or(t.Start, "."))
	return start == "." || sourceID == start || strings.HasPrefix(sourceID, strings.TrimSuffix(start, "/")+"/")
}

// walk visits each file under Start that is not ignored. Start itself was asked for by name, so it never is.
func (t Tree) walk(visit func(filePath string, entry fs.DirEntry) error) error {
	start := cmp.Or(t.Start, ".")
	ignored, err := t.ignoresAbove(start)
	if err != nil {
		return err
	}
	return fs.WalkDir(t.Files, start, func(filePath string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return unreadable(t.sourceID(filePath), err)
		case filePath != start && ignored.MatchPath(filePath, entry.IsDir()):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			return t.addIgnores(ignored, filePath)
		default:
			return visit(filePath, entry)
		}
	})
}

// ignoresAbove returns the patterns that reach start from the folders that hold it.
func (t Tree) ignoresAbove(start string) (*gitignore.Matcher, error) {
	if start != "." {
		ignored, err := t.ignoresAbove(path.Dir(start))
		if err != nil {
			return nil, err
		}
		return ignored, t.addIgnores(ignored, path.Dir(start))
	}
	ignored := gitignore.New("")
	if t.checkout != nil {
		ignored = gitignore.New(t.checkout.root) // with .git/info/exclude and the user's own patterns
	}
	ignored.AddPatterns([]byte(toolFolders), "")
	return ignored, nil
}

func (t Tree) addIgnores(ignored *gitignore.Matcher, dir string) error {
	filePath := path.Join(dir, ".gitignore")
	patterns, err := readText(t.Files, filePath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return unreadable(t.sourceID(filePath), err)
	}
	if dir == "." {
		dir = ""
	}
	ignored.AddPatterns([]byte(patterns), dir)
	return nil
}

// unreadable stops a sync, which would otherwise take the file for deleted and remove its chunks.
func unreadable(name string, err error) error {
	return fmt.Errorf("cannot read %s: %w; fix that, or list it in .gitignore", name, cmp.Or(errors.Unwrap(err), err))
}
