package search

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/segment"
)

// maxEditors is how many edits one process runs at once. Each may hold tens of megabytes.
const maxEditors = 2

// edit is one transaction on a project's chunks. It keeps State in step with what it writes.
type edit struct {
	Editor
	State
	now time.Time
}

func (s *Service) edit(ctx context.Context, caller scope.Caller, work func(*edit) error) error {
	if err := s.editors.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.editors.Release(1)
	return s.store.Edit(ctx, caller, func(editor Editor, state State) error { return work(&edit{editor, state, s.now()}) })
}

func (s *Service) event(caller scope.Caller, eventType string, facts map[string]any) event.Event {
	happened := event.New(caller, eventType, caller.Project, s.now())
	happened.Facts = facts
	return happened
}

// adopt records that a server with the given model writes to the project, and returns the project's model.
func (e *edit) adopt(model string) string {
	switch adopted := e.Models.On(model); {
	case e.Models.Current == "":
		e.SetFirstModel(model)
	case adopted != e.Models:
		e.SetModels(adopted)
	}
	e.Models = e.Models.On(model)
	return e.Models.Current
}

// upsert writes the rows that differ from what is stored, and counts them. Their vectors are from the given model.
// If the project has just left that model, the backlog replaces them like any others.
func (s *Service) upsert(ctx context.Context, caller scope.Caller, rows []Row, model string, options ImportOptions) (written, kept int, err error) {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ChunkID
	}
	err = s.edit(ctx, caller, func(e *edit) error {
		if err := e.checkBasis(ctx, options.Basis, collectionsOf(rows)); err != nil {
			return err
		}
		e.adopt(model)
		stored, err := e.Versions(ctx, ids)
		if err != nil {
			return err
		}
		var changed []Row
		var replaced []int64
		kept = 0
		for _, row := range rows {
			old, exists := stored[row.ChunkID]
			if bytes.Equal(old.Fingerprint, row.Fingerprint) {
				continue
			}
			if exists && options.KeepStored {
				kept++
				continue
			}
			if old.SHA256 == row.SHA256 {
				row.ChangedAt = old.ChangedAt
			} else if row.ChangedAt.IsZero() {
				row.ChangedAt = e.now
			}
			if changed = append(changed, row); exists {
				replaced = append(replaced, old.Doc)
			}
		}
		if written = len(changed); written == 0 {
			return nil
		}
		e.MarkChanged(collectionsOf(changed), options.Basis)
		if err := e.remove(ctx, replaced); err != nil {
			return err
		}
		if err := e.add(changed, model); err != nil {
			return err
		}
		if err := e.merge(ctx); err != nil {
			return err
		}
		ingested := s.event(caller, ChunksIngested, map[string]any{"added": written - len(replaced), "replaced": len(replaced)})
		if ingested.OccurredAt = e.now; len(replaced) > 0 {
			ingested.Facts["doc_ranges"] = docRanges(replaced)
		}
		return e.Append(ingested)
	})
	return written, kept, err
}

// Removal names the chunks to remove.
type Removal struct {
	ChunkIDs []string `json:"chunk_ids"`
	Basis    Basis    `json:"basis,omitempty" doc:"From the list of collections. If someone else has since changed one that holds these chunks, the answer is 409 collection_changed."`
}

// Removed is the reply to a Removal.
type Removed struct {
	Removed int `json:"removed" doc:"The chunks that were there. Other ids are ignored, so a repeat is harmless."`
}

// Remove deletes ingested chunks.
func (s *Service) Remove(ctx context.Context, caller scope.Caller, removal Removal) (reply Removed, err error) {
	if len(removal.ChunkIDs) == 0 || len(removal.ChunkIDs) > chunk.MaxRecords {
		return reply, fault.Field("chunk_ids", "must hold from 1 to %d ids", chunk.MaxRecords)
	}
	for _, id := range removal.ChunkIDs {
		if _, isClaim := ClaimIDOf(id); isClaim {
			return reply, fault.Field("chunk_ids", "names %s, which is a claim; retract or forget it instead", id)
		}
	}
	err = s.edit(ctx, caller, func(e *edit) error {
		stored, err := e.Versions(ctx, removal.ChunkIDs)
		if reply.Removed = len(stored); err != nil || len(stored) == 0 {
			return err
		}
		collections := collectionsOf(slices.Collect(maps.Values(stored)))
		if err := e.checkBasis(ctx, removal.Basis, collections); err != nil {
			return err
		}
		e.MarkChanged(collections, removal.Basis)
		var docs []int64
		for _, version := range stored {
			docs = append(docs, version.Doc)
		}
		if err := e.remove(ctx, docs); err != nil {
			return err
		}
		if err := e.merge(ctx); err != nil {
			return err
		}
		return e.Append(s.event(caller, ChunksRemoved, map[string]any{"removed": len(docs), "doc_ranges": docRanges(docs)}))
	})
	return reply, err
}

// add numbers the rows, and writes them with a segment of their own.
func (e *edit) add(rows []Row, model string) error {
	var last int64
	if len(e.Segments) > 0 {
		last = e.Segments[len(e.Segments)-1].LastDoc
	}
	var builder segmentBuilder
	for i := range rows {
		rows[i].Doc = last + 1 + int64(i)
		if err := builder.add(rows[i]); err != nil {
			return err
		}
	}
	added := builder.build(model)
	e.InsertChunks(rows)
	e.InsertSegment(added)
	e.Segments = append(e.Segments, added.Info)
	return nil
}

// remove deletes chunks and blanks their entries. A segment that has none left goes too.
func (e *edit) remove(ctx context.Context, docs []int64) error {
	if len(docs) == 0 {
		return nil
	}
	slices.Sort(docs)
	e.DeleteChunks(docs, e.now)
	for i, info := range e.Segments {
		if first, _ := slices.BinarySearch(docs, info.FirstDoc); first == len(docs) || docs[first] > info.LastDoc {
			continue
		}
		table, err := e.table(ctx, info)
		if err != nil {
			return err
		}
		table.Remove(docs)
		if e.Segments[i] = table.Info; table.Info.Live == 0 {
			e.DeleteSegment(info)
		} else {
			e.UpdateTable(table)
		}
	}
	e.Segments = slices.DeleteFunc(e.Segments, func(info segment.Info) bool { return info.Live == 0 })
	return nil
}

// merge keeps the segments few. It must be an edit's last step.
func (e *edit) merge(ctx context.Context) error {
	for _, infos := range segment.PlanMerges(e.Segments) {
		run := make([]segment.Segment, len(infos))
		for i, info := range infos {
			var err error
			if run[i].Table, err = e.table(ctx, info); err != nil {
				return err
			}
			if run[i].Blocks, err = e.Blocks(ctx, info); err != nil {
				return err
			}
			e.DeleteSegment(info)
		}
		vectors, err := e.ChunkVectors(ctx, infos[0].FirstDoc, infos[len(infos)-1].LastDoc)
		if err != nil {
			return err
		}
		e.InsertSegment(segment.Merge(run, vectors))
	}
	return nil
}

func (e *edit) table(ctx context.Context, info segment.Info) (segment.Table, error) {
	tables, err := e.Tables(ctx, []segment.Info{info})
	if err != nil {
		return segment.Table{}, err
	}
	return tables[0], nil
}
