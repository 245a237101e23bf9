package searchdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// The statements here read a database of any release. Where a table of the first release lacks a column,
// the name falls through to the row called first_release, which has the value that a migration would give it.

// ViewHistory implements search.HistoryStore.
func (s Store) ViewHistory(ctx context.Context, project scope.Caller, read func(search.HistoryReader) error) error {
	return s.DB.View(ctx, func(tx *store.Tx) error { return read(projectTx{tx, project}) })
}

func (c projectTx) History(ctx context.Context) (h search.History, err error) {
	h.Model, _, err = store.One(ctx, c, pgx.RowTo[string], `SELECT model FROM search_models WHERE tenant = $1 AND project = $2`, scoped(c.caller)...)
	if err != nil {
		return h, err
	}
	if h.Events, err = c.chunkEvents(ctx); err != nil {
		return h, err
	}
	var lastImport time.Time
	for _, e := range h.Events {
		if e.Facts.Added+e.Facts.Replaced > 0 {
			lastImport = e.OccurredAt
		}
	}
	scan := func(row pgx.CollectableRow) (r search.Row, err error) {
		err = row.Scan(&r.Doc, &r.ChunkID, &r.SourceConfigID, &r.Source, &r.SourceID, &r.Index, &r.Fingerprint, &r.ChangedAt)
		return r, err
	}
	h.Chunks, err = store.All(ctx, c, scan, `
		SELECT c.* FROM (SELECT $3::timestamptz AS changed_at) first_release, LATERAL (
			SELECT doc, chunk_id, source_config_id, source, source_id, chunk_index, fingerprint, changed_at
			FROM chunks WHERE tenant = $1 AND project = $2
		) c`, scoped(c.caller, lastImport)...)
	return h, err
}

func (c projectTx) chunkEvents(ctx context.Context) ([]search.ChunkEvent, error) {
	scan := func(row pgx.CollectableRow) (e search.ChunkEvent, err error) {
		var facts []byte
		if err := row.Scan(&e.ID, &e.Agent, &e.OccurredAt, &facts); err != nil {
			return e, err
		}
		err = wire.Unmarshal(facts, &e.Facts)
		return e, err
	}
	return store.All(ctx, c, scan, `
		SELECT id, agent, occurred_at, facts FROM outbox t WHERE tenant = $1 AND project = $2 AND type = ANY($3) AND `+grants.NotInherited+`
		ORDER BY occurred_at, id`, scoped(c.caller, []string{search.ChunksIngested, search.ChunksRemoved, search.ChunksCaughtUp})...)
}

func (c projectTx) WholeChunks(ctx context.Context, docs []int64) ([]search.Row, error) {
	scan := func(row pgx.CollectableRow) (r search.Row, err error) {
		err = row.Scan(&r.ChunkID, &r.SourceConfigID, &r.Source, &r.SourceID, &r.SHA256, &r.Index, &r.Fingerprint, &r.Agent, &r.Metadata, &r.Text)
		return r, err
	}
	return store.All(ctx, c, scan, `
		SELECT chunk_id, source_config_id, source, source_id, sha256, chunk_index, fingerprint, agent, metadata, text
		FROM chunks WHERE tenant = $1 AND project = $2 AND doc = ANY($3) ORDER BY doc`, scoped(c.caller, docs)...)
}

func (c projectTx) IndexEntries(ctx context.Context) (map[int64]segment.Entry, error) {
	live := map[int64]segment.Entry{}
	var batch pgx.Batch
	var info segment.Info
	var entries []byte
	keepLive := func() {
		for _, entry := range segment.DecodeTable(info, entries).Entries {
			if entry.IsLive() {
				live[entry.Doc] = entry
			}
		}
	}
	queueEach(&batch, []any{&info.Entries, &entries}, keepLive, `
		SELECT s.* FROM (SELECT false AS of_claims) first_release, LATERAL (
			SELECT entry_count, entries FROM search_segments WHERE tenant = $1 AND project = $2 AND NOT of_claims
		) s`, scoped(c.caller)...)
	return live, c.Send(ctx, &batch)
}
