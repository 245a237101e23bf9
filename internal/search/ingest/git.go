package ingest

import (
	"context"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// checkout is what git knows about a working tree.
type checkout struct {
	root   string
	remote *url.URL // the repository's web address, if it has one
	// home is the folder that stands for a repository with no web address: its origin, or else its main worktree.
	home string

	revision    string // empty before the first commit
	committedAt time.Time
	branch      string // empty if HEAD is detached, unless it is at the tip of the default branch
	shallow     bool

	defaultBranch string   // empty if there is none here
	defaultTips   []string // its local and its remote commit, where they exist
	pushed        bool     // the remote's default branch has the revision

	// These hold paths from the root.
	committed map[string]bool // files that are as the revision has them
	sparse    map[string]bool // files that a sparse checkout leaves out
	generated map[string]bool // files that .gitattributes marks as linguist-generated
}

// findCheckout returns the working tree that dir lies in. It returns nil if there is none, if git is
// not installed, or if the tree ignores target, which then is no part of the repository.
func findCheckout(ctx context.Context, dir, target string) *checkout {
	root, inside := git(ctx, dir, "rev-parse", "--show-toplevel")
	if !inside {
		return nil
	}
	if _, ignored := git(ctx, root, "check-ignore", "--quiet", "--", target); ignored && target != root {
		return nil
	}
	found := &checkout{root: root}
	found.readOrigin(ctx)
	found.readHead(ctx)
	found.readDefaultBranch(ctx)
	found.readFiles(ctx, target)
	return found
}

func (c *checkout) readOrigin(ctx context.Context) {
	origin, hasOrigin := c.git(ctx, "remote", "get-url", "origin")
	c.remote = webAddress(origin)
	if !hasOrigin {
		origin, _ = c.git(ctx, "rev-parse", "--git-common-dir")
	}
	if c.home = strings.TrimPrefix(origin, "file://"); !filepath.IsAbs(c.home) {
		c.home = filepath.Join(c.root, c.home)
	}
	if resolved, err := filepath.EvalSymlinks(c.home); err == nil {
		c.home = resolved
	}
	c.home = strings.TrimSuffix(filepath.Clean(c.home), "/.git")
}

func (c *checkout) readHead(ctx context.Context) {
	head, _ := c.git(ctx, "log", "-1", "--format=%H %ct", "HEAD", "--")
	revision, seconds, _ := strings.Cut(head, " ")
	if unix, err := strconv.ParseInt(seconds, 10, 64); err == nil {
		c.revision, c.committedAt = revision, time.Unix(unix, 0).UTC()
	}
	ref, _ := c.git(ctx, "symbolic-ref", "--quiet", "HEAD")
	c.branch = strings.TrimPrefix(ref, "refs/heads/")
	shallow, _ := c.git(ctx, "rev-parse", "--is-shallow-repository")
	c.shallow = shallow == "true"
}

// readDefaultBranch takes the branch that the remote names, or else the first of the usual names that exists.
func (c *checkout) readDefaultBranch(ctx context.Context) {
	const remoteRefs = "refs/remotes/origin/"
	names := []string{"main", "master", "trunk"}
	if ref, isSet := c.git(ctx, "symbolic-ref", "--quiet", remoteRefs+"HEAD"); isSet {
		names = []string{strings.TrimPrefix(ref, remoteRefs)}
	}
	for _, name := range names {
		tips, _ := c.git(ctx, "for-each-ref", "--format=%(objectname)", "refs/heads/"+name, remoteRefs+name)
		if c.defaultTips = strings.Fields(tips); len(c.defaultTips) > 0 {
			c.defaultBranch, c.pushed = name, c.isAncestor(ctx, "HEAD", remoteRefs+name)
			break
		}
	}
	if c.branch == "" && slices.Contains(c.defaultTips, c.revision) {
		c.branch = c.defaultBranch
	}
}

func (c *checkout) readFiles(ctx context.Context, target string) {
	c.committed, c.sparse = map[string]bool{}, map[string]bool{}
	tracked, _ := c.paths(ctx, "--literal-pathspecs", "ls-files", "-z", "-v", "--", target)
	changed, compared := c.paths(ctx, "--literal-pathspecs", "diff", "-z", "--name-only", "--no-renames", "HEAD", "--", target)
	for entry := range tracked {
		status, path, _ := strings.Cut(entry, " ")
		c.committed[path], c.sparse[path] = compared && !changed[path], strings.EqualFold(status, "S")
	}
	c.generated, _ = c.paths(ctx, "ls-files", "-z", "--", ":(attr:linguist-generated)", ":(attr:linguist-generated=true)")
}

func (c *checkout) isDefault(branch string) bool { return branch != "" && branch == c.defaultBranch }

func (c *checkout) onDefaultBranch() bool { return c.isDefault(c.branch) }

func (c *checkout) isAncestor(ctx context.Context, older, newer string) bool {
	_, is := c.git(ctx, "merge-base", "--is-ancestor", older, newer)
	return is
}

// paths runs a command that prints paths with -z, and returns them as a set.
func (c *checkout) paths(ctx context.Context, arguments ...string) (map[string]bool, bool) {
	output, succeeded := c.git(ctx, arguments...)
	set := map[string]bool{}
	for path := range strings.FieldsFuncSeq(output, func(r rune) bool { return r == 0 }) {
		set[path] = true
	}
	return set, succeeded
}

func (c *checkout) git(ctx context.Context, arguments ...string) (string, bool) {
	return git(ctx, c.root, arguments...)
}

// git returns a command's output and whether it succeeded. Failing is how these commands say "none".
// It changes nothing, and keeps a partial clone from fetching the commits that it is asked about.
func git(ctx context.Context, dir string, arguments ...string) (string, bool) {
	options := []string{"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "protocol.allow=never"}
	command := exec.CommandContext(ctx, "git", append(options, arguments...)...)
	command.Dir = dir
	output, err := command.Output()
	if err != nil {
		return "", false
	}
	return strings.TrimSuffix(string(output), "\n"), true
}
