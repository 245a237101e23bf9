package searchdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/store"
)

// ReplacedHistory reads a project in a database of any release. Its chunks have only their coordinates.
func (s Store) ReplacedHistory(ctx context.Context, project scope.Caller) (h search.History, err error) {
	if h.Events, err = s.chunkEvents(ctx, project); err != nil {
		return h, err
	}
	h.Chunks, err = store.All(ctx, s.DB, func(row pgx.CollectableRow) (r search.Row, err error) {
		err = row.Scan(&r.ChunkID, &r.SourceConfigID, &r.SourceID, &r.SHA256)
		return r, err
	}, `SELECT chunk_id, source_config_id, source_id, sha256 FROM chunks WHERE tenant = $1 AND project = $2`, scoped(project)...)
	return h, err
}

// RestoredHistory also reads each chunk's number and time, from a migrated database.
func (s Store) RestoredHistory(ctx context.Context, project scope.Caller) (h search.History, err error) {
	if h.Events, err = s.chunkEvents(ctx, project); err != nil {
		return h, err
	}
	h.Chunks, err = store.All(ctx, s.DB, func(row pgx.CollectableRow) (r search.Row, err error) {
		err = row.Scan(&r.ChunkID, &r.SourceConfigID, &r.SourceID, &r.SHA256, &r.Doc, &r.ChangedAt)
		return r, err
	}, `SELECT chunk_id, source_config_id, source_id, sha256, doc, changed_at FROM chunks WHERE tenant = $1 AND project = $2`, scoped(project)...)
	return h, err
}

// chunkEvents leaves out those of a deleted project that had the same name.
func (s Store) chunkEvents(ctx context.Context, project scope.Caller) ([]search.ChunkEvent, error) {
	scan := func(row pgx.CollectableRow) (e search.ChunkEvent, err error) {
		var facts []byte
		if err := row.Scan(&e.ID, &e.Agent, &e.OccurredAt, &facts); err != nil {
			return e, err
		}
		err = wire.Unmarshal(facts, &e.Facts)
		return e, err
	}
	return store.All(ctx, s.DB, scan, `
		SELECT id, agent, occurred_at, facts FROM outbox WHERE tenant = $1 AND project = $2 AND type = ANY($3)
			AND occurred_at > ALL (SELECT occurred_at FROM outbox WHERE tenant = $1 AND type = 'project.deleted' AND subject_id = $2)
		ORDER BY occurred_at, id`, scoped(project, []string{search.ChunksIngested, search.ChunksRemoved})...)
}
