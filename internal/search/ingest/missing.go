package ingest

import (
	"context"
	"io/fs"
	"path"
)

// This file answers one question: the tree gave no text for a stored file, so has the file really gone?

const (
	heldSparse    = "this sparse checkout leaves it out"
	heldEmptied   = "everything in its folder is missing at once, as if that were not mounted"
	heldOnDefault = "the default branch still has it"
	heldIgnored   = "it is ignored here, but was synced from another folder, or before the upgrade"
	heldNotText   = "it is no longer readable as text"
)

// checkGone returns "" if a stored file should be removed, and otherwise the reason to keep it.
func (s *treeSync) checkGone(ctx context.Context, filePath string, stored *version) (reason string) {
	folder, info := s.nearestFolder(filePath)
	switch omitted := s.omissionOf(filePath); {
	case omitted == omitSecret:
		return ""
	case omitted == omitNotText:
		return heldNotText
	case omitted == omitIgnored && stored.origin.Folder != s.folder():
		return heldIgnored
	case info == nil:
		return heldEmptied
	case omitted != notOmitted:
		// It has become ignored or generated.
	case s.checkout != nil && s.checkout.sparse[filePath]:
		return heldSparse
	case s.addedContents[stored.content()]:
		// It was renamed, so its text stays.
	case s.history != nil && !s.history.onDefaultBranch() && s.history.defaultBranchHas(ctx, filePath):
		return heldOnDefault
	case s.isEmptied(folder) && !s.isDeletedByCommit(ctx, filePath, stored):
		return heldEmptied
	}
	// Removing a file changes the time of its folder.
	return s.checkNewer(ctx, filePath, stored.origin, info.ModTime())
}

// isOutOfScope reports whether the sync has nothing to say about a stored file, even when it is forced.
func (s *treeSync) isOutOfScope(filePath string, stored *version) bool {
	omitted := s.omissionOf(filePath)
	return omitted == omitExcluded || omitted == omitUnreadable || stored.origin.Named && (omitted == omitIgnored || omitted == omitGenerated)
}

// omissionOf returns why a path, or a folder above it, was left out.
func (s *treeSync) omissionOf(filePath string) omission {
	// A file that is gone was not visited, but can still match a pattern.
	if s.omits(filePath, false) == omitExcluded {
		return omitExcluded
	}
	for s.omitted[filePath] == notOmitted && filePath != "." {
		filePath = path.Dir(filePath)
	}
	return s.omitted[filePath]
}

// nearestFolder returns the innermost folder above a path that still exists.
func (s *treeSync) nearestFolder(filePath string) (string, fs.FileInfo) {
	for {
		filePath = path.Dir(filePath)
		if info, err := fs.Stat(s.Files, filePath); err == nil || filePath == "." {
			return filePath, info
		}
	}
}

// isEmptied reports whether a folder that still exists has none of its stored files, as a mount point or a
// submodule has when it is not filled. Deleting a folder's only file is ordinary, unless that leaves the tree empty.
func (s *treeSync) isEmptied(folder string) bool {
	return s.remainingIn[folder] == 0 && (s.storedIn[folder] > 1 || len(s.files) == 0)
}

func (s *treeSync) isDeletedByCommit(ctx context.Context, filePath string, stored *version) bool {
	return s.hasCommitsFor(stored.origin) && !stored.origin.Modified && !s.history.has(ctx, s.history.revision, filePath)
}
