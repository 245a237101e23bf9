package ingest

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wait"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

const (
	maxAttempts = 4
	firstPause  = 250 * time.Millisecond
)

var passingStatuses = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

// Summary is the API's reply to an import, summed over its batches, with what the client adds.
type Summary struct {
	Upserted       int    `json:"upserted"`
	Removed        int    `json:"removed"`
	Files          int    `json:"files"`
	Skipped        []Skip `json:"skipped"`
	TenantID       string `json:"tenant_id"`
	Project        string `json:"project"`
	EmbeddingModel string `json:"embedding_model"`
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
		body := client.File{MediaType: "application/x-ndjson", Content: make([]byte, next.bytes)}
		if _, err := i.spool.ReadAt(body.Content, offset); err != nil {
			return summary, err
		}
		offset += int64(next.bytes)
		reply, err := patiently[Summary](ctx, api, http.MethodPost, "/v1/ingest", body)
		if err != nil && summary.Upserted > 0 {
			return summary, fmt.Errorf("%w; %d of %d records were stored, and running the import again is safe", err, summary.Upserted, i.Len())
		}
		if err != nil {
			return summary, err
		}
		reply.Upserted += summary.Upserted
		summary = reply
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
			reply, err := patiently[Summary](ctx, api, http.MethodPost, "/v1/chunks/remove", map[string]any{"chunk_ids": ids})
			if err != nil {
				return removed, err
			}
			removed += reply.Removed
		}
	}
	return removed, nil
}

func (i *Import) findStale(ctx context.Context, api client.Client, collection string, trees []Tree) (ids []string, err error) {
	type page struct {
		Chunks []chunk.Coordinates `json:"chunks"`
		Cursor string              `json:"cursor"`
	}
	query := url.Values{"source_config_id": {collection}, "limit": {"1000"}}
	for {
		stored, err := patiently[page](ctx, api, http.MethodGet, "/v1/chunks?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		for _, found := range stored.Chunks {
			if !i.ids[found.ChunkID] && slices.ContainsFunc(trees, func(t Tree) bool { return t.covers(found.SourceID) }) {
				ids = append(ids, found.ChunkID)
			}
		}
		if stored.Cursor == "" {
			return ids, nil
		}
		query.Set("cursor", stored.Cursor)
	}
}

// patiently repeats a request that the server could not take just then. Every request here is safe to repeat.
func patiently[Reply any](ctx context.Context, api client.Client, method, path string, body any) (Reply, error) {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, pause*4 {
		reply, err := client.Decode[Reply](api.Send(ctx, method, path, body))
		if attempt == maxAttempts || !slices.Contains(passingStatuses, client.ProblemOf(err).Status) {
			return reply, err
		}
		if !wait.For(ctx, pause) {
			return reply, ctx.Err()
		}
	}
}
