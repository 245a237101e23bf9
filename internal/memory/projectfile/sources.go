package projectfile

import (
	"context"
	"slices"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// source is a file, or whatever else was split into chunks.
type source struct{ collection, kind, id string }

func sourceOf(record *chunk.Record) source {
	return source{record.SourceConfigID, record.Source, record.SourceID}
}

// comparison holds the project's chunks against an export's, so that no source ends up with parts of two versions.
type comparison struct {
	// unmatched has, by source and chunk id, the hashes of the stored chunks that the export has not shown.
	unmatched map[source]map[string]string
	exported  map[source]bool
}

func newComparison(ctx context.Context, api client.Client) (comparison, error) {
	c := comparison{map[source]map[string]string{}, map[source]bool{}}
	for stored, err := range api.AllChunks(ctx, client.ListChunksOptions{Limit: chunk.MaxRecords}) {
		if err != nil {
			return c, err
		}
		of := source{stored.SourceConfigID, stored.Source, stored.SourceID}
		if c.unmatched[of] == nil {
			c.unmatched[of] = map[string]string{}
		}
		c.unmatched[of][stored.ChunkID] = stored.SHA256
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
	storedHash, found := c.unmatched[of][id]
	if found && storedHash != chunk.HashText(record.Text) {
		// An interrupted import has stored it without its secrets.
		if _, err := record.RemoveSecrets(); err != nil {
			return err
		}
	}
	if storedHash == chunk.HashText(record.Text) {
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
