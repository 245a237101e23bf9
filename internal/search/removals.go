package search

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// The types of the events that change a project's chunks.
const (
	ChunksIngested = "chunks.ingested"
	ChunksRemoved  = "chunks.removed"
)

// maxDocRanges keeps a removal's event small.
const maxDocRanges = 1000

// ChunkEvent is an event that added or removed chunks.
type ChunkEvent struct {
	ID         uuid.UUID
	Agent      string
	OccurredAt time.Time
	Facts      struct {
		Added   int `json:"added"`
		Removed int `json:"removed"`
		// DocRanges hold the first and last number of each run of removed chunks. The first release recorded none.
		DocRanges [][2]int64 `json:"doc_ranges"`
	}
}

// History is what one database says of a project's chunks. Its events are oldest first, and its rows have no text.
type History struct {
	Events []ChunkEvent
	Chunks []Row
}

// docRanges lists the runs in sorted chunk numbers. Unlike ids, which are hashes of paths, they reveal nothing.
func docRanges(docs []int64) (ranges [][2]int64) {
	for _, doc := range docs {
		if last := len(ranges) - 1; last >= 0 && ranges[last][1] == doc-1 {
			ranges[last][1] = doc
		} else if len(ranges) < maxDocRanges {
			ranges = append(ranges, [2]int64{doc, doc})
		}
	}
	return ranges
}

// RemoveAgain takes out of a restored project the chunks that the database it replaces has since removed, and counts them.
func (s *Service) RemoveAgain(ctx context.Context, project scope.Caller, restored, replaced History) (count int, err error) {
	removals, partedAt := replaced.removalsSince(restored)
	if len(removals) == 0 {
		return 0, nil
	}
	project.Agent = removals[len(removals)-1].Agent
	// If rows were lost too, a chunk's absence proves nothing, and an event must name it.
	isWhole := replaced.isWhole()
	var ids []string
	for _, row := range replaced.lacks(restored.Chunks) {
		isNamed := func(e ChunkEvent) bool {
			return slices.ContainsFunc(e.Facts.DocRanges, func(run [2]int64) bool { return run[0] <= row.Doc && row.Doc <= run[1] })
		}
		if !row.ChangedAt.After(partedAt) && (isWhole || slices.ContainsFunc(removals, isNamed)) {
			ids = append(ids, row.ChunkID)
		}
	}
	for batch := range slices.Chunk(ids, chunk.MaxRecords) {
		reply, err := s.Remove(ctx, project, Removal{ChunkIDs: batch})
		if err != nil {
			return count, err
		}
		count += reply.Removed
	}
	return count, nil
}

// removalsSince returns the removals that other lacks, and the time of the last event that both have.
func (h History) removalsSince(other History) (removals []ChunkEvent, partedAt time.Time) {
	shared := map[uuid.UUID]bool{}
	for _, e := range other.Events {
		shared[e.ID] = true
	}
	for _, e := range h.Events {
		if shared[e.ID] {
			partedAt = e.OccurredAt
		} else if e.Facts.Removed > 0 {
			removals = append(removals, e)
		}
	}
	return removals, partedAt
}

// isWhole reports whether there are as many chunks as the events account for.
func (h History) isWhole() bool {
	count := 0
	for _, e := range h.Events {
		count += e.Facts.Added - e.Facts.Removed
	}
	return count == len(h.Chunks)
}

// lacks returns the rows that are gone. Text that has only moved within its source is not.
func (h History) lacks(rows []Row) []Row {
	textOf := func(row Row) [3]string { return [3]string{row.SourceConfigID, row.SourceID, row.SHA256} }
	ids, texts := map[string]bool{}, map[[3]string]bool{}
	for _, row := range h.Chunks {
		ids[row.ChunkID], texts[textOf(row)] = true, true
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return ids[row.ChunkID] || texts[textOf(row)] })
}
