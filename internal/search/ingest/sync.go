package ingest

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/secret"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// A treeSync compares one tree with what is stored for it, and tells its import what to write and remove.
// Its maps are by path within the tree, unless they say otherwise.
type treeSync struct {
	*walker
	into    *Import
	history *history // nil without a commit

	files   map[string]*localFile
	omitted map[string]omission
	stored  map[string][]*version

	// storedCommits has one origin for each commit, branch and folder that files were stored from.
	storedCommits []chunk.Origin
	// These are by chunk.Origin.Folder. An unchanged file has the stored text, and an untouched one the stored time as well.
	storedFrom, unchangedFrom, untouchedFrom map[string]int
	heldFrom                                 map[string]bool
	// These count, for each folder, the stored files under it, and those of them that still exist.
	storedIn, remainingIn map[string]int
	// addedContents holds the content of each file that the sync adds.
	addedContents map[string]bool
}

// A localFile is a file that has been read and cut. Its records are in the import's spool.
type localFile struct {
	version
	records []span
	secrets []secret.Finding
}

// AddTree adds a file or folder. Trees may overlap. It reads what the server has for the tree, and writes nothing yet.
func (i *Import) AddTree(ctx context.Context, tree Tree) error {
	onServer, fetched := i.stored[tree.Collection]
	if !fetched {
		var err error
		if onServer, err = fetchStored(ctx, i.api, tree); err != nil {
			return err
		}
		i.stored[tree.Collection], i.basis = onServer, cmp.Or(i.basis, onServer.basis)
	}
	i.trees = append(i.trees, tree)
	tree = tree.within(onServer.folders)
	tree.Collection = onServer.collection

	s, err := i.readTree(tree, onServer.cited)
	if err != nil {
		return err
	}
	s.survey(onServer)
	s.decide(ctx)
	// An interrupt makes git fail, which must not be taken for its answer.
	return ctx.Err()
}

func (i *Import) readTree(tree Tree, cited citedTexts) (*treeSync, error) {
	walker, err := newWalker(tree, i.options.Exclude)
	if err != nil {
		return nil, err
	}
	s := &treeSync{walker: walker, into: i, files: map[string]*localFile{}, omitted: map[string]omission{}}
	if tree.checkout != nil && tree.checkout.revision != "" {
		s.history = newHistory(tree.checkout)
	}
	return s, walker.walk(func(filePath string, entry fs.DirEntry, omitted omission, cause error) error {
		file := leftOut(omitted, "")
		switch {
		case cause != nil:
			file = cannotRead(cause)
		case omitted == notOmitted && entry.IsDir():
			return nil
		case omitted == notOmitted:
			file = walker.read(filePath, entry, i.options.AllowSecrets)
		}
		if file.omitted == notOmitted {
			return s.addFile(filePath, file, cited)
		}
		if s.omitted[filePath] = file.omitted; file.reason != "" {
			name, _ := secret.Remove(strings.ToValidUTF8(tree.sourceID(filePath), "?"))
			i.summary.Skipped = append(i.summary.Skipped, Skip{name, file.reason})
		}
		if file.omitted == omitUnreadable {
			i.summary.Unreadable++
		}
		return nil
	})
}

func (s *treeSync) addFile(filePath string, file document, cited citedTexts) error {
	local := &localFile{version: version{collection: s.Collection, origin: file.origin}}
	if !s.into.options.AllowSecrets {
		file.text, local.secrets = secret.Remove(file.text)
	}
	records, err := s.records(filePath, file, cited)
	if err != nil {
		return fmt.Errorf("%s: %w", s.sourceID(filePath), err)
	}
	for _, record := range records {
		at, err := s.into.spool(record)
		if err != nil {
			return err
		}
		local.records = append(local.records, at)
		local.chunkIDs, local.hashes = append(local.chunkIDs, record.ID()), append(local.hashes, chunk.HashText(record.Text))
	}
	s.files[filePath] = local
	return nil
}

// survey picks out the stored files that lie in the tree, and gathers the evidence that rests on all of them.
func (s *treeSync) survey(onServer *stored) {
	s.stored, s.storedIn, s.remainingIn = map[string][]*version{}, map[string]int{}, map[string]int{}
	s.storedFrom, s.unchangedFrom, s.untouchedFrom = map[string]int{}, map[string]int{}, map[string]int{}
	for _, sourceID := range slices.Sorted(maps.Keys(onServer.versions)) {
		filePath, inTree := s.pathOf(sourceID)
		if !inTree {
			continue
		}
		s.stored[filePath] = onServer.versions[sourceID]
		local, exists := s.files[filePath], s.files[filePath] != nil || s.omitted[filePath] != notOmitted
		for folder := filePath; folder != "."; {
			folder = path.Dir(folder)
			if s.storedIn[folder]++; exists {
				s.remainingIn[folder]++
			}
		}
		for _, stored := range s.stored[filePath] {
			from := stored.origin
			if s.storedFrom[from.Folder]++; local != nil && local.content() == stored.content() {
				s.unchangedFrom[from.Folder]++
				// The first release recorded no time.
				if from.Revision == "" && (from.Time.IsZero() || from.Time.Equal(local.origin.Time)) {
					s.untouchedFrom[from.Folder]++
				}
			}
			if from.Modified, from.Named = false, false; s.hasCommitsFor(from) && !slices.Contains(s.storedCommits, from) {
				s.storedCommits = append(s.storedCommits, from)
			}
		}
	}
}

// decide settles changed and new files, then missing ones, then unchanged ones. Each step draws on those before it.
func (s *treeSync) decide(ctx context.Context) {
	s.heldFrom, s.addedContents = map[string]bool{}, map[string]bool{}
	var unchanged []string
	for _, filePath := range slices.Sorted(maps.Keys(s.files)) {
		local := s.files[filePath]
		differs := func(stored *version) bool { return stored.content() != local.content() }
		switch versions := s.stored[filePath]; {
		case len(versions) == 0:
			s.decideNew(ctx, filePath, local)
		case slices.ContainsFunc(versions, differs):
			s.decideChanged(ctx, filePath, local)
		default:
			unchanged = append(unchanged, filePath)
		}
	}
	for _, filePath := range slices.Sorted(maps.Keys(s.stored)) {
		if s.files[filePath] == nil {
			s.decideMissing(ctx, filePath)
		}
	}
	for _, filePath := range unchanged {
		local := s.files[filePath]
		stays := func(stored *version) bool {
			return stored.collection == s.Collection && !s.takesOver(ctx, filePath, stored.origin, local.origin)
		}
		s.accept(filePath, "", s.into.options.Force || !slices.ContainsFunc(s.stored[filePath], stays))
	}
}

func (s *treeSync) decideNew(ctx context.Context, filePath string, local *localFile) {
	if len(local.records) > 0 && !s.holds(filePath, Add, s.checkNotDeleted(ctx, filePath, local.origin), nil) {
		s.addedContents[local.content()] = true
		s.accept(filePath, Add, true)
	}
}

func (s *treeSync) decideChanged(ctx context.Context, filePath string, local *localFile) {
	savedAt := local.origin.Time
	for _, stored := range s.stored[filePath] {
		if stored.content() != local.content() && s.holds(filePath, Update, s.checkNewer(ctx, filePath, stored.origin, savedAt), stored) {
			return
		}
	}
	s.accept(filePath, Update, true)
}

func (s *treeSync) decideMissing(ctx context.Context, filePath string) {
	for _, stored := range s.stored[filePath] {
		if !s.isOutOfScope(filePath, stored) && !s.holds(filePath, Remove, s.checkGone(ctx, filePath, stored), stored) {
			s.into.removeFile(s.sourceID(filePath), stored)
		}
	}
}

// holds reports whether a change is held back, which it is if there is a reason and the sync is not forced.
func (s *treeSync) holds(filePath string, action Action, reason string, stored *version) bool {
	if reason == "" || s.into.options.Force {
		return false
	}
	if stored != nil {
		s.heldFrom[stored.origin.Folder] = true
	}
	s.into.summary.HeldBack = append(s.into.summary.HeldBack, Change{s.sourceID(filePath), action, reason})
	return true
}

func (s *treeSync) accept(filePath string, action Action, write bool) {
	s.into.acceptFile(s.sourceID(filePath), s.files[filePath], s.stored[filePath], action, write)
}
