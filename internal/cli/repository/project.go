// Package repository ties a source repository to a project, and sets it up for agents.
package repository

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// ProjectFile names a repository's project. It is committed, so it holds nothing else.
const ProjectFile = ".fleetline.json"

// ProjectFlag names the flag by which a client's settings repeat the project, since a client may start a
// command in any directory. Like the file, and unlike --project, it counts only when there is no key.
const ProjectFlag = "repository-project"

const (
	maxProjectFileBytes = 4096
	maxStemChars        = 40
)

type projectFile struct {
	Project string `json:"project"`
}

var (
	// The random ending keeps apart repositories whose folders have one name. Insisting on it
	// keeps a cloned file from naming a project that was made in another way, such as "default".
	projectName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}-[0-9a-f]{12}$`)
	notInStem   = regexp.MustCompile(`[^a-z0-9]+`)
)

// NewProject makes a name for the project of the repository at root.
func NewProject(root string) string {
	stem := strings.Trim(notInStem.ReplaceAllString(strings.ToLower(filepath.Base(root)), "-"), "-")
	if stem == "" {
		stem = "repository"
	}
	var ending [6]byte
	_, _ = rand.Read(ending[:]) // it never fails
	return fmt.Sprintf("%.*s-%x", maxStemChars, stem, ending)
}

// CheckProject refuses a name that NewProject could not have made.
func CheckProject(name string) error {
	if !projectName.MatchString(name) {
		return fmt.Errorf("%.80q is not a repository's project, which is one that `fleetline init` has named", name)
	}
	return nil
}

// Repository is the folder tree that a command runs in.
type Repository struct {
	// Root is the nearest folder with a project file or a .git, else the folder that Find was given.
	Root string
	// Project is empty until the repository has been set up.
	Project string
}

// Find looks in dir and then in its parents, but never beyond the top of a Git repository.
func Find(ctx context.Context, dir string) (Repository, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Repository{}, err
	}
	for root := dir; ; root = filepath.Dir(root) {
		project, err := readProject(root)
		if project != "" || err != nil {
			return Repository{root, project}, err
		}
		if git, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			if !git.IsDir() {
				project, err = projectOfMainWorktree(ctx, root)
			}
			return Repository{root, project}, err
		}
		if root == filepath.Dir(root) {
			return Repository{Root: dir}, nil
		}
	}
}

// projectOfMainWorktree serves a linked worktree whose branch does not have the project file yet.
func projectOfMainWorktree(ctx context.Context, worktree string) (string, error) {
	shared, err := exec.CommandContext(ctx, "git", "-C", worktree, "rev-parse", "--path-format=absolute", "--git-common-dir").Output()
	gitDir := strings.TrimSuffix(string(shared), "\n")
	if err != nil || filepath.Base(gitDir) != ".git" {
		return "", ctx.Err() // a submodule, or a bare repository's worktree, has no main one
	}
	return readProject(filepath.Dir(gitDir))
}

// readProject returns "" if dir has no project file.
func readProject(dir string) (string, error) {
	path := filepath.Join(dir, ProjectFile)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	// A cloned link must not lead to another repository's file.
	file, err := os.OpenInRoot(dir, ProjectFile)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxProjectFileBytes), unicode.BOMOverride(transform.Nop)))
	var parsed projectFile
	if err == nil {
		err = wire.Unmarshal(text, &parsed)
	}
	if err == nil {
		err = CheckProject(parsed.Project)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w; restore the file, or remove it and run `fleetline init`", path, err)
	}
	return parsed.Project, nil
}
