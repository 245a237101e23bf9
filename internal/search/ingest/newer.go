package ingest

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/search/chunk"
)

// This file answers one question: is the tree's state of a file newer than the stored one?
// Each function returns "" for yes, and otherwise the reason that the user is given.

const (
	heldOlder       = "this checkout is older than the one that was synced"
	heldDiverged    = "the stored version has changes that this branch does not"
	heldUnknown     = "the stored version is from a commit that this clone lacks; try git fetch, with --unshallow if it is shallow"
	heldUncommitted = "the stored version is uncommitted work from another checkout, or from before the upgrade"
	heldOtherFolder = "the stored version is from another folder"
	heldOlderCopy   = "this copy of the folder is older than the one that was synced"
)

// checkNewer takes when the file was saved or removed here, which counts only where there are no commits to compare.
func (s *treeSync) checkNewer(ctx context.Context, filePath string, stored chunk.Origin, changedAt time.Time) (reason string) {
	switch {
	case s.hasCommitsFor(stored):
		return s.checkHistory(ctx, filePath, stored)
	case s.isOwn(stored):
		return ""
	case !s.isCopyOf(stored):
		return heldOtherFolder
	case !changedAt.After(stored.Time):
		return heldOlderCopy
	default:
		return ""
	}
}

func (s *treeSync) checkHistory(ctx context.Context, filePath string, stored chunk.Origin) (reason string) {
	here, compared := s.history, s.history.compare(ctx, stored)
	later := !compared.behind && !stored.Time.IsZero() && here.committedAt.After(stored.Time)
	switch {
	case !compared.known && s.named && !s.isOwn(stored) && !s.isCopyOf(stored):
		return heldOtherFolder // nothing shows that it is even the same repository
	case s.isOwn(stored) && s.isSameBranch(stored) && (later || compared.known && !compared.behind):
		return "" // the branch that stored it has moved on, perhaps by an amend or a rebase
	case compared.abandoned && here.onDefaultBranch():
		return ""
	case stored.Modified && !s.isOwn(stored) && !compared.changedHere[filePath]:
		return heldUncommitted
	case compared.known && !compared.changedThere[filePath]:
		return "" // this checkout has every commit that made the stored version
	case s.outranks(stored) && compared.changedHere[filePath]:
		return "" // both sides changed it, as in a squash merge
	case stored.Pushed && here.pushed && later:
		return "" // the remote's default branch has moved on, though this clone cannot trace how
	case compared.behind:
		return heldOlder
	case compared.known:
		return heldDiverged
	default:
		return heldUnknown
	}
}

// checkNotDeleted keeps an older checkout from bringing back a file. A removed file leaves no record,
// so the evidence is in the commits that the other files were stored from.
func (s *treeSync) checkNotDeleted(ctx context.Context, filePath string, local chunk.Origin) (reason string) {
	if local.Revision == "" || local.Modified {
		return ""
	}
	for _, stored := range s.storedCommits {
		compared := s.history.compare(ctx, stored)
		deleted := compared.changedThere[filePath] && !s.history.has(ctx, stored.Revision, filePath)
		mayBeDeleted := !compared.known && s.history.isDefault(stored.Branch) && !s.history.committedAt.After(stored.Time)
		if s.outranks(stored) || !deleted && !mayBeDeleted {
			continue
		}
		// An unrelated repository under the same name cannot have deleted it.
		if reason := s.checkHistory(ctx, filePath, stored); reason != "" && reason != heldOtherFolder {
			return reason
		}
	}
	return ""
}

// takesOver reports whether to store a file again whose text has not changed, so that it records this tree as its origin.
// An older tree or a side branch must not, or the next sync would judge the file by them.
func (s *treeSync) takesOver(ctx context.Context, filePath string, stored, local chunk.Origin) bool {
	switch {
	case !s.hasCommitsFor(stored):
		return s.isOwn(stored) || s.isCopyOf(stored) && !s.heldFrom[stored.Folder]
	case stored.Modified:
		return s.isOwn(stored) || !local.Modified
	case local.Modified || s.history.compare(ctx, stored).behind:
		return false
	default:
		return s.outranks(stored) || (s.history.onDefaultBranch() || stored.Branch == local.Branch) && s.checkHistory(ctx, filePath, stored) == ""
	}
}

func (s *treeSync) hasCommitsFor(stored chunk.Origin) bool {
	return s.history != nil && stored.Revision != ""
}

// isOwn reports whether the file was stored from this very folder. An absolute source_id shows that by itself.
func (s *treeSync) isOwn(stored chunk.Origin) bool {
	return stored.Folder == s.folder() || s.IDPrefix != ""
}

// isCopyOf reports whether the tree is a moved or copied form of the folder that a file was stored from: most
// of the files stored from there are here unchanged. Half is enough if their times agree too, as they do after a move.
func (s *treeSync) isCopyOf(stored chunk.Origin) bool {
	all := s.storedFrom[stored.Folder]
	return 2*s.unchangedFrom[stored.Folder] > all || 2*s.untouchedFrom[stored.Folder] >= all
}

func (s *treeSync) isSameBranch(stored chunk.Origin) bool {
	return stored.Branch != "" && stored.Branch == s.history.branch
}

// outranks reports whether this is the default branch, and the file was stored from another.
func (s *treeSync) outranks(stored chunk.Origin) bool {
	return s.history.onDefaultBranch() && stored.Branch != "" && !s.isSameBranch(stored)
}
