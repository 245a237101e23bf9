package search

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/segment"
)

// The types of the events that change a project's chunks.
const (
	ChunksIngested = "chunks.ingested"
	ChunksRemoved  = "chunks.removed"
	// ChunksCaughtUp says that a restored project has taken in the edits of the database that it replaces.
	ChunksCaughtUp = "chunks.caught_up"
)

// maxDocRanges keeps an event small.
const maxDocRanges = 1000

// HistoryStore reads the projects in a database of any release.
type HistoryStore interface {
	// ViewHistory runs read on one snapshot, perhaps more than once.
	ViewHistory(ctx context.Context, project scope.Caller, read func(HistoryReader) error) error
}

// HistoryReader reads one project.
type HistoryReader interface {
	History(ctx context.Context) (History, error)
	// WholeChunks returns chunks with their text and metadata, though with no vector or time.
	WholeChunks(ctx context.Context, docs []int64) ([]Row, error)
	// IndexEntries returns the index's live entries, by chunk number.
	IndexEntries(ctx context.Context) (map[int64]segment.Entry, error)
}

// History is what one database says of a project's chunks. Its events are oldest first, and its rows have no text.
type History struct {
	Model  string
	Events []ChunkEvent
	Chunks []Row
}

// ChunkEvent is an event that changed chunks.
type ChunkEvent struct {
	ID    uuid.UUID
	Agent string
	// OccurredAt is also the ChangedAt of the texts that it wrote.
	OccurredAt time.Time
	Facts      struct {
		Added    int `json:"added"`
		Replaced int `json:"replaced"`
		Removed  int `json:"removed"`
		// DocRanges hold the first and last number of each run of replaced or removed chunks. The first release recorded none.
		DocRanges [][2]int64 `json:"doc_ranges"`
	}
}

// docRanges lists the runs in chunk numbers. Unlike ids, which are hashes of paths, they reveal nothing.
func docRanges(docs []int64) (ranges [][2]int64) {
	for _, doc := range slices.Sorted(slices.Values(docs)) {
		if last := len(ranges) - 1; last >= 0 && ranges[last][1] == doc-1 {
			ranges[last][1] = doc
		} else if len(ranges) < maxDocRanges {
			ranges = append(ranges, [2]int64{doc, doc})
		}
	}
	return ranges
}

// split returns the events that other has too, and the rest.
func (h History) split(other History) (shared, own []ChunkEvent) {
	known := map[uuid.UUID]bool{}
	for _, e := range other.Events {
		known[e.ID] = true
	}
	for _, e := range h.Events {
		if known[e.ID] {
			shared = append(shared, e)
		} else {
			own = append(own, e)
		}
	}
	return shared, own
}

// id is the same for histories with the same events.
func (h History) id() (id uuid.UUID) {
	for _, e := range h.Events {
		id = uuid.NewSHA1(id, e.ID[:])
	}
	return id
}

// isWhole reports whether there are as many chunks as the events account for.
func (h History) isWhole() bool {
	count := 0
	for _, e := range h.Events {
		count += e.Facts.Added - e.Facts.Removed
	}
	return count == len(h.Chunks)
}

// writtenBy returns a test of whether one of the events wrote a row's text.
func writtenBy(events []ChunkEvent) func(Row) bool {
	times := map[int64]bool{}
	for _, e := range events {
		times[e.OccurredAt.UnixMicro()] = true
	}
	return func(row Row) bool { return times[row.ChangedAt.UnixMicro()] }
}

// lossTest returns a test of whether a chunk of the backup, which h lacks, was lost and not taken out by one of the events since.
func (h History) lossTest(ctx context.Context, reader HistoryReader, since []ChunkEvent) (isLost func(Row) bool, err error) {
	if h.isWhole() {
		return func(Row) bool { return false }, nil
	}
	named, unnamed := map[int64]bool{}, 0
	for _, e := range since {
		unnamed += e.Facts.Replaced + e.Facts.Removed
		for _, run := range e.Facts.DocRanges {
			for doc := run[0]; doc <= run[1]; doc++ {
				named[doc] = true
				unnamed--
			}
		}
	}
	if unnamed == 0 {
		return func(row Row) bool { return !named[row.Doc] }, nil
	}
	// The events do not name all that they took out. But an edit blanks a chunk's entry in the index, and a loss does not.
	entries, err := reader.IndexEntries(ctx)
	return func(row Row) bool {
		entry := entries[row.Doc]
		return !named[row.Doc] && entry.Parent == row.parent() && entry.Index == row.Index
	}, err
}

// parent names the file, or other text, that a row was cut from.
func (r Row) parent() segment.Key { return segment.KeyOf(r.SourceConfigID, r.Source, r.SourceID) }
