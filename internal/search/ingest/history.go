package ingest

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/fleetline/fleetline/internal/search/chunk"
)

// commitID guards git's command line, since a stored revision is whatever a client sent.
var commitID = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// history answers questions about a checkout's commits, and asks git each one once.
type history struct {
	*checkout
	comparisons map[[2]string]comparison // by revision and branch
	trees       map[string]map[string]bool
}

// A comparison sets the checked-out commit, "here", beside one that a file was stored from, "there".
type comparison struct {
	// known says that this clone has that commit, and the history that joins the two.
	known bool
	// behind says that here is an ancestor of there.
	behind bool
	// abandoned says that its branch was deleted, and that no other leads to it.
	abandoned bool
	// changedHere and changedThere hold the paths changed by the commits that only one side has.
	// If the commit is unknown, changedHere is by the commits made after it, and changedThere is empty.
	changedHere, changedThere map[string]bool
}

func newHistory(c *checkout) *history {
	return &history{c, map[[2]string]comparison{}, map[string]map[string]bool{}}
}

func (h *history) compare(ctx context.Context, stored chunk.Origin) comparison {
	key := [2]string{stored.Revision, stored.Branch}
	found, asked := h.comparisons[key]
	if !asked {
		found = h.askGit(ctx, stored)
		h.comparisons[key] = found
	}
	return found
}

func (h *history) askGit(ctx context.Context, stored chunk.Origin) (found comparison) {
	if !commitID.MatchString(stored.Revision) {
		return found
	}
	base, joined := h.git(ctx, "merge-base", h.revision, stored.Revision)
	if !joined {
		// A shallow clone's oldest commit seems to change every file.
		if !h.shallow && !stored.Time.IsZero() {
			found.changedHere, _ = h.changedBy(ctx, fmt.Sprintf("--max-age=%d", stored.Time.Unix()+1), h.revision)
		}
		return found
	}
	found.changedHere, _ = h.changedBy(ctx, stored.Revision+".."+h.revision)
	found.changedThere, found.known = h.changedBy(ctx, h.revision+".."+stored.Revision)
	found.behind = base == h.revision && base != stored.Revision
	if stored.Branch != "" && base != stored.Revision {
		_, branchExists := h.git(ctx, "show-ref", "--verify", "refs/heads/"+stored.Branch)
		refs, listed := h.git(ctx, "for-each-ref", "--count=1", "--contains", stored.Revision, "refs/heads", "refs/remotes", "refs/tags")
		found.abandoned = !branchExists && listed && refs == ""
	}
	return found
}

func (h *history) changedBy(ctx context.Context, commits ...string) (map[string]bool, bool) {
	return h.paths(ctx, slices.Concat([]string{"log", "-z", "-c", "--name-only", "--no-renames", "--format="}, commits, []string{"--"})...)
}

// has reports whether a commit holds a file. If git cannot tell, the answer is yes, which keeps the file.
func (h *history) has(ctx context.Context, revision, filePath string) bool {
	files, asked := h.trees[revision]
	if !asked {
		if listed, ok := h.paths(ctx, "ls-tree", "-r", "-z", "--name-only", revision); ok {
			files = listed
		}
		h.trees[revision] = files
	}
	return files == nil || files[filePath]
}

// defaultBranchHas reports whether the default branch holds a file, both locally and on the remote.
func (h *history) defaultBranchHas(ctx context.Context, filePath string) bool {
	lacksIt := func(tip string) bool { return !h.has(ctx, tip, filePath) }
	return len(h.defaultTips) > 0 && !slices.ContainsFunc(h.defaultTips, lacksIt)
}
