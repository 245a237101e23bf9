package search

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/segment"
)

// Repeated counts the chunks that RepeatEdits changed.
type Repeated struct{ Copied, Removed int }

// RepeatEdits brings a restored project up to the database that it replaces: each source that was added, edited
// or removed there since the backup becomes as it is there. What that database has merely lost stays, and so does
// a source that has been ingested since the restore. If it is interrupted, running it again finishes the job.
func (s *Service) RepeatEdits(ctx context.Context, project scope.Caller, restoredStore, replacedStore HistoryStore) (done Repeated, err error) {
	collections, err := s.Collections(ctx, project)
	if err != nil {
		return done, err
	}
	var restored, replaced History
	err = restoredStore.ViewHistory(ctx, project, func(reader HistoryReader) (err error) {
		restored, err = reader.History(ctx)
		return err
	})
	if err != nil {
		return done, err
	}
	var plan *catchUp
	err = replacedStore.ViewHistory(ctx, project, func(reader HistoryReader) (err error) {
		if replaced, err = reader.History(ctx); err != nil {
			return err
		}
		plan, err = planCatchUp(ctx, reader, restored, replaced)
		return err
	})
	if err != nil || plan == nil {
		return done, err
	}

	project.Agent = replaced.Events[len(replaced.Events)-1].Agent
	serving := projectModel{identity: cmp.Or(restored.Model, replaced.Model)}
	if _, err := s.attachVectors(ctx, project, plan.copies, serving); err != nil {
		return done, err
	}
	for rows := plan.copies; len(rows) > 0; {
		batch := rows[:batchLength(rows)]
		written, _, err := s.upsert(ctx, project, batch, serving.identity, ImportOptions{Basis: collections.Basis})
		if err != nil {
			return done, err
		}
		done.Copied, rows = done.Copied+written, rows[len(batch):]
	}
	for batch := range slices.Chunk(plan.staleIDs, chunk.MaxRecords) {
		reply, err := s.Remove(ctx, project, Removal{ChunkIDs: batch, Basis: collections.Basis})
		if err != nil {
			return done, err
		}
		done.Removed += reply.Removed
	}
	caughtUp := s.event(project, ChunksCaughtUp, map[string]any{})
	caughtUp.ID = replaced.id()
	return done, s.edit(ctx, project, func(e *edit) error { return e.Append(caughtUp) })
}

// catchUp is what a restored project must write and remove.
type catchUp struct {
	copies   []Row
	staleIDs []string
}

// planCatchUp returns nil if the replaced database, which reader reads, has no edit that the restored one has yet to take in.
func planCatchUp(ctx context.Context, reader HistoryReader, restored, replaced History) (*catchUp, error) {
	beforeBackup, sinceBackup := replaced.split(restored)
	_, sinceRestore := restored.split(replaced)
	caughtUpID := replaced.id()
	if len(sinceBackup) == 0 || slices.ContainsFunc(sinceRestore, func(e ChunkEvent) bool { return e.ID == caughtUpID }) {
		return nil, nil
	}
	isLost, err := replaced.lossTest(ctx, reader, sinceBackup)
	if err != nil {
		return nil, err
	}
	ours, theirs := rowsByID(restored.Chunks), rowsByID(replaced.Chunks)
	wasBackedUp, isOurOwn := writtenBy(beforeBackup), writtenBy(sinceRestore)

	var plan catchUp
	edited, kept := map[segment.Key]bool{}, map[segment.Key]bool{}
	for _, row := range restored.Chunks {
		if isOurOwn(row) {
			kept[row.parent()] = true
		}
	}
	for _, row := range restored.Chunks {
		their, exists := theirs[row.ChunkID]
		if kept[row.parent()] || bytes.Equal(their.Fingerprint, row.Fingerprint) || !exists && isLost(row) {
			continue
		}
		if edited[row.parent()] = true; !exists {
			plan.staleIDs = append(plan.staleIDs, row.ChunkID)
		}
	}
	for _, row := range replaced.Chunks {
		// A row that was backed up, and that we lack, has been removed since the restore.
		if !wasBackedUp(row) && !kept[row.parent()] {
			edited[row.parent()] = true
		}
	}
	var docs []int64
	for _, row := range replaced.Chunks {
		if edited[row.parent()] && !bytes.Equal(ours[row.ChunkID].Fingerprint, row.Fingerprint) {
			docs = append(docs, row.Doc)
		}
	}
	rows, err := reader.WholeChunks(ctx, docs)
	for _, row := range rows {
		if row.ChangedAt = theirs[row.ChunkID].ChangedAt; chunk.HashText(row.Text) == row.SHA256 {
			plan.copies = append(plan.copies, row)
		} else { // the new edition is damaged, and the old one is unwanted
			plan.staleIDs = append(plan.staleIDs, row.ChunkID)
		}
	}
	return &plan, err
}

func rowsByID(rows []Row) map[string]Row {
	byID := make(map[string]Row, len(rows))
	for _, row := range rows {
		byID[row.ChunkID] = row
	}
	return byID
}
