package projectfile

import (
	"context"
	"slices"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// source is a file, or whatever else was split into chunks.
type source struct{ collection, kind, id string }

func sourceOf(record *chunk.Record) source {
	return source{record.SourceConfigID, record.Source, record.SourceID}
}

// version tells a chunk from the same text in a later state of its file.
type version struct {
	textSHA256, revision string
	timeMS               int64
	modified             bool
}

func versionOf(textSHA256 string, origin client.ChunkOrigin) version {
	return version{textSHA256, origin.SourceRevision, origin.SourceTime.UnixMilli(), origin.SourceModified}
}

// comparison holds the project's chunks against an export's, so that no source ends up with parts of two versions.
type comparison struct {
	// unmatched has, by source and chunk id, the stored chunks that the export has not shown.
	unmatched map[source]map[string]version
	exported  map[source]bool
}

func newComparison(ctx context.Context, api client.Client) (comparison, error) {
	c := comparison{map[source]map[string]version{}, map[source]bool{}}
	for stored, err := range api.AllChunks(ctx, client.ListChunksOptions{Limit: chunk.MaxRecords}) {
		if err != nil {
			return c, err
		}
		of := source{stored.SourceConfigID, stored.Source, stored.SourceID}
		if c.unmatched[of] == nil {
			c.unmatched[of] = map[string]version{}
		}
		c.unmatched[of][stored.ChunkID] = versionOf(stored.SHA256, stored.Origin)
	}
	return c, nil
}

// match takes in one of the export's chunks.
func (c comparison) match(record *chunk.Record) error {
	of, id := sourceOf(record), record.ID()
	if c.unmatched[of] == nil {
		return nil
	}
	c.exported[of] = true
	stored, found := c.unmatched[of][id]
	if found && stored.textSHA256 != chunk.HashText(record.Text) {
		// An interrupted import has stored it without its secrets.
		if _, err := record.RemoveSecrets(); err != nil {
			return err
		}
	}
	var origin client.ChunkOrigin
	if wire.Unmarshal(record.Extra, &origin) != nil {
		origin = client.ChunkOrigin{} // an extra is free-form
	}
	if stored == versionOf(chunk.HashText(record.Text), origin) {
		delete(c.unmatched[of], id)
	}
	return nil
}

// differs reports whether the project has another version of a chunk's source. A part of the export's version is not another.
func (c comparison) differs(record *chunk.Record) bool {
	return len(c.unmatched[sourceOf(record)]) > 0
}

// noteReplaced records that a chunk of the export has taken the place of any stored one.
func (c comparison) noteReplaced(record *chunk.Record) {
	delete(c.unmatched[sourceOf(record)], record.ID())
}

// removeLeftovers removes what the replaced versions had beyond the export's.
func (c comparison) removeLeftovers(ctx context.Context, api client.Client) error {
	var ids []string
	for of := range c.exported {
		for id := range c.unmatched[of] {
			ids = append(ids, id)
		}
	}
	for batch := range slices.Chunk(ids, chunk.MaxRecords) {
		if _, err := api.RemoveChunks(ctx, client.RemoveChunksRequest{ChunkIDs: batch}); err != nil {
			return err
		}
	}
	return nil
}
