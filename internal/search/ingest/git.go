package ingest

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
)

// checkout is what git knows about a working tree.
type checkout struct {
	root      string
	revision  string          // empty before the first commit
	remote    *url.URL        // the repository's web address, if it has one
	committed map[string]bool // files that are as the revision has them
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
	found := &checkout{root: root, committed: map[string]bool{}}
	found.revision, _ = git(ctx, root, "rev-parse", "--verify", "HEAD")
	remote, _ := git(ctx, root, "remote", "get-url", "origin")
	found.remote = webAddress(remote)

	tracked, _ := git(ctx, root, "--literal-pathspecs", "ls-files", "-z", "--", target)
	changed, compared := git(ctx, root, "--literal-pathspecs", "diff", "-z", "--name-only", "HEAD", "--", target)
	for path := range strings.SplitSeq(tracked, "\x00") {
		found.committed[path] = compared
	}
	for path := range strings.SplitSeq(changed, "\x00") {
		delete(found.committed, path)
	}
	return found
}

// git returns a command's output and whether it succeeded. Failing is how these commands say "none".
func git(ctx context.Context, dir string, arguments ...string) (string, bool) {
	command := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, arguments...)...)
	command.Dir = dir
	output, err := command.Output()
	if err != nil {
		return "", false
	}
	return strings.TrimSuffix(string(output), "\n"), true
}

var scpAddress = regexp.MustCompile(`^([^/:]+):/?([^/].*)$`)

// webAddress turns any form of a remote's address into one https URL without credentials.
// It returns nil for a remote on this machine.
func webAddress(remote string) *url.URL {
	if !strings.Contains(remote, "://") {
		remote = scpAddress.ReplaceAllString(remote, "ssh://$1/$2")
	}
	parsed, err := url.Parse(remote)
	if err != nil || parsed.Host == "" {
		return nil
	}
	host := parsed.Host
	if parsed.Scheme != "https" {
		host = parsed.Hostname()
	}
	path := strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), ".git")
	return &url.URL{Scheme: "https", Host: strings.ToLower(host), Path: path}
}

// link returns the address of a passage at the revision, or "" where it would not show these lines.
func (c *checkout) link(path string, p passage) string {
	if c.remote == nil || !c.committed[path] {
		return ""
	}
	var view, lines string
	switch host := c.remote.Host; {
	case strings.Contains(host, "github"):
		view, lines = "blob", "?plain=1#L%d-L%d"
	case strings.Contains(host, "gitlab"):
		view, lines = "-/blob", "?plain=1#L%d-%d"
	case host == "bitbucket.org":
		view, lines = "src", "#lines-%d:%d"
	case host == "codeberg.org":
		view, lines = "src/commit", "?display=source#L%d-L%d"
	default:
		return ""
	}
	address := *c.remote
	address.Path = strings.Join([]string{address.Path, view, c.revision, path}, "/")
	return address.String() + fmt.Sprintf(lines, p.firstLine, p.lastLine)
}
