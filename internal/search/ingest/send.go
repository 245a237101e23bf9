package ingest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/retry"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

const (
	// maxBatchBytes stays under a Lambda's 6 MB payload even when escaping doubles the body.
	maxBatchBytes = 2 << 20
	// maxBatchRecords keeps a request well inside API Gateway's 30 s, and the progress bar moving.
	maxBatchRecords = 2000
	// maxPlans outlasts about two minutes of other syncs.
	maxPlans = 30
)

// Summary says what an import did, or would do.
type Summary struct {
	// Upserted counts the chunks of the input that are now stored, changed or not. Files counts their files.
	Upserted int `json:"upserted"`
	Removed  int `json:"removed"`
	Files    int `json:"files"`

	Changes []Change `json:"changes"`
	// HeldBack lists the changes that were not made, because what is stored may be the newer.
	HeldBack []Change `json:"held_back"`
	// Skipped lists the files that were left out, apart from ignored and excluded ones. Unreadable counts those whose reading failed.
	Skipped        []Skip            `json:"skipped"`
	Unreadable     int               `json:"unreadable"`
	SecretsRemoved []chunk.Redaction `json:"secrets_removed"`

	// The rest is from the server's replies, so it is empty if no record was sent.
	TenantID       string `json:"tenant_id"`
	Project        string `json:"project"`
	EmbeddingModel string `json:"embedding_model"`
	// PendingVectors counts the records that are stored and still being embedded.
	PendingVectors int `json:"pending_vectors"`
}

// An Action is what a sync does to a file.
type Action string

// The actions.
const (
	Add    Action = "add"
	Update Action = "update"
	Remove Action = "remove"
)

// A Change is an action on one file. It has a reason if it was held back.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	Reason string `json:"reason,omitempty"`
}

// A Skip is a file that was left out.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Sync brings a project up to date with one tree, with the default options.
func Sync(ctx context.Context, api client.Client, tree Tree) (Summary, error) {
	pending, err := New(api, Options{})
	if err != nil {
		return Summary{}, err
	}
	defer pending.Close()
	if err := pending.AddTree(ctx, tree); err != nil {
		return Summary{}, err
	}
	return pending.Send(ctx, func(int) {})
}

// Preview returns what Send would do.
func (i *Import) Preview() Summary {
	summary := i.summary
	summary.Upserted, summary.Removed = len(i.current), len(i.stale())
	return summary
}

// Send writes the records, calling progress with the size of each batch. Only then does it remove
// the stale chunks, so an interrupted import loses nothing, and running it again finishes it.
// If another sync changes a collection first, it plans again.
func (i *Import) Send(ctx context.Context, progress func(records int)) (Summary, error) {
	pauses := retry.NewBackoff(20*time.Millisecond, 5*time.Second)
	for plans := 1; ; plans++ {
		summary, err := i.sendPlan(ctx, progress)
		if client.ProblemOf(err).Code != "collection_changed" {
			return summary, err
		}
		if plans == maxPlans {
			return summary, fmt.Errorf("others kept changing the collection, so this sync is unfinished; run it again: %w", err)
		}
		if !pauses.Wait(ctx) {
			return summary, ctx.Err()
		}
		if err := i.planAgain(ctx); err != nil {
			return summary, err
		}
	}
}

func (i *Import) sendPlan(ctx context.Context, progress func(records int)) (Summary, error) {
	summary := i.Preview()
	for sent := 0; sent < len(i.toSend); {
		lines, count, err := i.readBatch(i.toSend[sent:])
		if err != nil {
			return summary, err
		}
		reply, err := i.api.Ingest(ctx, lines, client.IngestOptions{AllowSecrets: i.options.AllowSecrets, Basis: i.basis})
		if err != nil && sent > 0 {
			return summary, fmt.Errorf("%w; %d of %d records were stored, and running the import again is safe", err, sent, i.Len())
		}
		if err != nil {
			return summary, err
		}
		summary.PendingVectors += reply.PendingVectors
		summary.TenantID, summary.Project, summary.EmbeddingModel = reply.TenantID, reply.Project, reply.EmbeddingModel
		sent += count
		progress(count)
	}
	var err error
	if summary.Removed, err = RemoveChunks(ctx, i.api, i.stale(), i.basis); err != nil {
		return summary, fmt.Errorf("the records were stored, but stale chunks could not be removed: %w", err)
	}
	return summary, nil
}

// readBatch returns as many of the first records as fit in one request.
func (i *Import) readBatch(records []span) (lines []byte, count int, err error) {
	for _, at := range records[:min(len(records), maxBatchRecords)] {
		if len(lines)+at.bytes > maxBatchBytes {
			break
		}
		lines = append(lines, make([]byte, at.bytes)...)
		if _, err := i.spoolFile.ReadAt(lines[len(lines)-at.bytes:], at.offset); err != nil {
			return nil, 0, err
		}
		count++
	}
	return lines, count, nil
}

func (i *Import) stale() []string {
	ids := slices.Compact(slices.Sorted(slices.Values(i.replaced)))
	return slices.DeleteFunc(ids, func(id string) bool { return i.current[id] })
}

// RemoveChunks removes any number of chunks, and counts those that were there. The basis may be empty.
func RemoveChunks(ctx context.Context, api client.Client, ids []string, basis string) (removed int, err error) {
	for batch := range slices.Chunk(ids, maxBatchRecords) {
		reply, err := api.RemoveChunks(ctx, client.RemoveChunksRequest{ChunkIDs: batch, Basis: basis})
		if err != nil {
			return removed, err
		}
		removed += reply.Removed
	}
	return removed, nil
}
