package ingest

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

var (
	scpAddress = regexp.MustCompile(`^([^/:]+):/?([^/].*)$`)
	// hostPrefix is what a host puts before its name for another way in, as in ssh.github.com.
	hostPrefix = regexp.MustCompile(`^(www|ssh|altssh)\.`)
	// protocolPath is what Azure DevOps and Bitbucket Data Center add to a path for one protocol only.
	protocolPath = regexp.MustCompile(`^/(v3|scm)(/[^/]+/)|/_git(/)`)
)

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

// repositoryName is the same for every address of one repository, as in github.com/acme/fleet.
func repositoryName(address *url.URL) string {
	path := strings.TrimSuffix(strings.ToLower(address.Path), ".git")
	return hostPrefix.ReplaceAllString(address.Hostname(), "") + protocolPath.ReplaceAllString(path, "$2$3")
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
