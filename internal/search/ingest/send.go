package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/client"
)

// Summary is the API's reply to an import, summed over its batches, with what the client adds.
type Summary struct {
	Upserted       int    `json:"upserted"`
	Removed        int    `json:"removed"`
	Files          int    `json:"files"`
	Skipped        []Skip `json:"skipped"`
	TenantID       string `json:"tenant_id"`
	Project        string `json:"project"`
	EmbeddingModel string `json:"embedding_model"`
	// PendingVectors counts the records that are stored and still being embedded.
	PendingVectors int `json:"pending_vectors"`
}

// Sync brings a project up to date with one tree.
func Sync(ctx context.Context, api client.Client, tree Tree) (Summary, error) {
	pending, err := New()
	if err != nil {
		return Summary{}, err
	}
	defer pending.Close()
	if err := pending.AddTree(tree); err != nil {
		return Summary{}, err
	}
	return pending.Send(ctx, api, func(int) {})
}

// Send writes the records, calling progress with the size of each batch. Only then does it remove
// the trees' stale chunks, so an interrupted import loses nothing, and running it again finishes it.
func (i *Import) Send(ctx context.Context, api client.Client, progress func(records int)) (Summary, error) {
	var summary Summary
	offset := int64(0)
	for _, next := range i.batches {
		lines := make([]byte, next.bytes)
		if _, err := i.spool.ReadAt(lines, offset); err != nil {
			return summary, err
		}
		offset += int64(next.bytes)
		reply, err := api.Ingest(ctx, lines)
		if err != nil && summary.Upserted > 0 {
			return summary, fmt.Errorf("%w; %d of %d records were stored, and running the import again is safe", err, summary.Upserted, i.Len())
		}
		if err != nil {
			return summary, err
		}
		summary.Upserted += reply.Upserted
		summary.PendingVectors += reply.PendingVectors
		summary.TenantID, summary.Project, summary.EmbeddingModel = reply.TenantID, reply.Project, reply.EmbeddingModel
		progress(next.records)
	}
	summary.Files, summary.Skipped = i.files, i.skipped

	var err error
	if summary.Removed, err = i.removeStale(ctx, api); err != nil {
		return summary, fmt.Errorf("the records were stored, but stale chunks could not be removed: %w", err)
	}
	return summary, nil
}

func (i *Import) removeStale(ctx context.Context, api client.Client) (removed int, err error) {
	byCollection := map[string][]Tree{}
	for _, tree := range i.trees {
		byCollection[tree.Collection] = append(byCollection[tree.Collection], tree)
	}
	for collection, trees := range byCollection {
		stale, err := i.findStale(ctx, api, collection, trees)
		if err != nil {
			return removed, err
		}
		for ids := range slices.Chunk(stale, maxBatchRecords) {
			reply, err := api.RemoveChunks(ctx, client.RemoveChunksRequest{ChunkIDs: ids})
			if err != nil {
				return removed, err
			}
			removed += reply.Removed
		}
	}
	return removed, nil
}

// findStale returns the stored chunks that lie under one of the trees, and that this import no longer has.
func (i *Import) findStale(ctx context.Context, api client.Client, collection string, trees []Tree) (ids []string, err error) {
	for stored, err := range api.AllChunks(ctx, client.ListChunksOptions{SourceConfigID: collection}) {
		if err != nil {
			return nil, err
		}
		if !i.ids[stored.ChunkID] && slices.ContainsFunc(trees, func(t Tree) bool { return t.covers(stored.SourceID) }) {
			ids = append(ids, stored.ChunkID)
		}
	}
	return ids, nil
}
