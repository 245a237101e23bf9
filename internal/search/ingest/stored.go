package ingest

import (
	"context"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// A version is one state of a file, stored or on disk.
type version struct {
	collection string
	origin     chunk.Origin
	chunkIDs   []string
	hashes     []string
}

// content is equal for versions that have the same passages.
func (v *version) content() string { return strings.Join(slices.Sorted(slices.Values(v.hashes)), "") }

// stored is what the server holds for a tree's collection, under any of its spellings.
type stored struct {
	// collection is the spelling to write to: the tree's own, unless only another is in use.
	collection string
	basis      string
	// versions has, by source_id, one version for each spelling that holds the file.
	versions map[string][]*version
	folders  map[string]bool
	cited    citedTexts
}

func fetchStored(ctx context.Context, api client.Client, tree Tree) (*stored, error) {
	list, err := api.ListCollections(ctx)
	if err != nil {
		return nil, err
	}
	var spellings []string
	for _, collection := range list.Collections {
		isOwn := tree.isSpelled(collection.SourceConfigID)
		if !isOwn {
			if isOwn, err = tree.wasNamed(ctx, api, collection.SourceConfigID); err != nil {
				return nil, err
			}
		}
		if isOwn {
			spellings = append(spellings, collection.SourceConfigID)
		}
	}
	found := &stored{collection: tree.Collection, basis: list.Basis, versions: map[string][]*version{}, folders: map[string]bool{}, cited: citedTexts{}}
	if len(spellings) > 0 && !slices.Contains(spellings, tree.Collection) {
		found.collection = spellings[0]
	}
	for _, collection := range spellings {
		for listed, err := range api.AllChunks(ctx, client.ListChunksOptions{SourceConfigID: collection}) {
			if err != nil {
				return nil, err
			}
			found.add(listed)
		}
	}
	return found, nil
}

// add takes chunks in the order they were written. So after an interrupted sync a file has the origin of its newest chunk.
func (s *stored) add(listed client.ListedChunk) {
	versions := s.versions[listed.SourceID]
	if len(versions) == 0 || versions[len(versions)-1].collection != listed.SourceConfigID {
		versions = append(versions, &version{collection: listed.SourceConfigID})
		s.versions[listed.SourceID] = versions
	}
	file, from := versions[len(versions)-1], listed.Origin
	file.chunkIDs, file.hashes = append(file.chunkIDs, listed.ChunkID), append(file.hashes, listed.SHA256)
	file.origin = chunk.Origin{
		Folder: from.SourceFolder, Revision: from.SourceRevision, Branch: from.SourceBranch, Time: from.SourceTime,
		Pushed: from.SourcePushed, Modified: from.SourceModified, Named: from.SourceNamed,
	}
	s.folders[from.SourceFolder] = true
	if listed.Cited {
		s.cited.add(listed.TextBytes, listed.SHA256)
	}
}
