package ingest

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// An omission is why a file or folder that exists was not read. It decides what becomes of its stored chunks.
type omission int

const (
	notOmitted omission = iota
	omitExcluded
	omitIgnored
	omitGenerated
	omitSecret
	omitUnreadable // reading it failed
	omitNotText
)

// A walker visits a tree's files and folders, and says which of them to leave out.
type walker struct {
	Tree
	ignored, excluded *gitignore.Matcher
	// startIgnored says that a sync of the folder above would pass over Start.
	startIgnored bool
}

// newWalker takes patterns to exclude, which read as in a .gitignore file at the tree's start.
func newWalker(tree Tree, exclude []string) (*walker, error) {
	w := &walker{Tree: tree, ignored: newIgnores(""), excluded: gitignore.New("")}
	if tree.checkout != nil {
		w.ignored = newIgnores(tree.root) // with .git/info/exclude and the user's own patterns
	}
	for _, pattern := range exclude {
		// A path is often typed with ./ before it, which git would never match.
		if rest, found := strings.CutPrefix(pattern, "./"); found {
			pattern = "/" + rest
		}
		w.excluded.AddPatterns([]byte(pattern), patternBase(tree.start()))
	}
	err := w.addIgnoresAbove(tree.start())
	if info, err := fs.Stat(tree.Files, tree.start()); err == nil && tree.start() != "." && w.ignored.MatchPath(tree.start(), info.IsDir()) {
		w.startIgnored, w.ignored = true, newIgnores("") // or the pattern that ignores Start would ignore all that is in it
	}
	return w, err
}

func newIgnores(repository string) *gitignore.Matcher {
	ignored := gitignore.New(repository)
	ignored.AddPatterns([]byte(toolFolders+agentSettings), "")
	return ignored
}

// walk visits all that lies under Start, but does not enter a folder that is left out.
// Start itself was asked for by name, so it never is.
func (w *walker) walk(visit func(filePath string, entry fs.DirEntry, omitted omission, cause error) error) error {
	return fs.WalkDir(w.Files, w.start(), func(filePath string, entry fs.DirEntry, err error) error {
		if err != nil && filePath == w.start() {
			return unreadable(w.sourceID(filePath), err)
		}
		omitted := w.omits(filePath, entry.IsDir())
		if err == nil && omitted == notOmitted && entry.IsDir() {
			// Without its .gitignore, a folder could give away what was meant to stay out.
			err = w.addIgnores(filePath)
		}
		if err != nil {
			omitted = omitUnreadable
		}
		if err := visit(filePath, entry, omitted, err); err != nil {
			return err
		}
		if omitted != notOmitted && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

func (w *walker) omits(filePath string, isFolder bool) omission {
	switch {
	case filePath == w.start():
		return notOmitted
	case w.excluded.MatchPath(filePath, isFolder):
		return omitExcluded
	case w.ignored.MatchPath(filePath, isFolder):
		return omitIgnored
	default:
		return notOmitted
	}
}

func (w *walker) addIgnoresAbove(filePath string) error {
	if filePath == "." {
		return nil
	}
	dir := path.Dir(filePath)
	if err := w.addIgnoresAbove(dir); err != nil {
		return err
	}
	if err := w.addIgnores(dir); err != nil {
		return unreadable(w.sourceID(path.Join(dir, ".gitignore")), err)
	}
	return nil
}

func (w *walker) addIgnores(dir string) error {
	patterns, err := readText(w.Files, path.Join(dir, ".gitignore"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	w.ignored.AddPatterns([]byte(patterns), patternBase(dir))
	return err
}

// patternBase spells a folder as the matcher wants it.
func patternBase(dir string) string {
	if dir == "." {
		return ""
	}
	return dir
}
