package searchdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/store"
)

// Statements that look chunks up by id compare the tenant and the project with IS NOT DISTINCT FROM,
// which no index serves. With =, a planner that believes the project small might read all of it.

func chunkFields(r *search.Row) []any {
	return []any{&r.Doc, &r.ChunkID, &r.SourceConfigID, &r.Source, &r.SourceID, &r.SHA256, &r.Index, &r.Agent, &r.ChangedAt, &r.Metadata, &r.Text}
}

func scanChunk(row pgx.CollectableRow) (r search.Row, err error) {
	err = row.Scan(chunkFields(&r)...)
	return r, err
}

// excerptScanner abridges rows as they arrive once they hold more metadata than any reply could.
// Each may have a megabyte, and a search reads a hundred.
func excerptScanner() pgx.RowToFunc[search.Row] {
	spareBytes := 4 << 20
	return func(row pgx.CollectableRow) (r search.Row, err error) {
		if err := row.Scan(append(chunkFields(&r), &r.Cited)...); err != nil {
			return r, err
		}
		if spareBytes -= len(r.Metadata); spareBytes < 0 {
			return r.Abridge()
		}
		return r, nil
	}
}

func (c projectTx) Chunk(ctx context.Context, id string) (*search.Row, error) {
	return store.Optional(store.One(ctx, c, scanChunk, `
		SELECT doc, chunk_id, source_config_id, source, source_id, sha256, chunk_index, agent, changed_at, metadata, text
		FROM chunks WHERE chunk_id = ANY($3) AND tenant IS NOT DISTINCT FROM $1 AND project IS NOT DISTINCT FROM $2`,
		scoped(c.caller, []string{id})...))
}

func (c projectTx) Page(ctx context.Context, sourceConfigID string, after int64, limit int) ([]search.Row, error) {
	return store.All(ctx, c, scanChunk, `
		SELECT doc, chunk_id, source_config_id, source, source_id, sha256, chunk_index, agent, changed_at, metadata, text
		FROM chunks WHERE tenant = $1 AND project = $2 AND doc > $3 AND ($4::text = '' OR source_config_id = $4)
		ORDER BY doc LIMIT $5`, scoped(c.caller, after, sourceConfigID, limit)...)
}

// Coordinates returns, by id, those of the chunks that exist and that the caller may see, claims included.
func Coordinates(ctx context.Context, q store.Querier, caller scope.Caller, chunkIDs []string) (map[string]chunk.Coordinates, error) {
	found := map[string]chunk.Coordinates{}
	if len(chunkIDs) == 0 {
		return found, nil
	}
	var batch pgx.Batch
	var at chunk.Coordinates
	queueEach(&batch, []any{&at.ChunkID, &at.SourceConfigID, &at.Source, &at.SourceID, &at.SHA256}, func() { found[at.ChunkID] = at },
		`SELECT chunk_id, source_config_id, source, source_id, sha256 FROM chunks
		WHERE chunk_id = ANY($3) AND tenant IS NOT DISTINCT FROM $1 AND project IS NOT DISTINCT FROM $2`, scoped(caller, chunkIDs)...)
	for _, chunkID := range chunkIDs {
		if id, isClaim := search.ClaimIDOf(chunkID); isClaim {
			var sha256 string
			queueEach(&batch, []any{&sha256}, func() { found[chunkID] = search.ClaimCoordinates(id, sha256) },
				`SELECT sha256 FROM search_claims
				WHERE tenant = $1 AND project = $2 AND (private_to IS NULL OR private_to = $3) AND claim_id = $4`,
				scoped(caller, caller.Agent, id)...)
		}
	}
	return found, q.Send(ctx, &batch)
}

func (c projectTx) Versions(ctx context.Context, chunkIDs []string) (map[string]search.Row, error) {
	versions := map[string]search.Row{}
	var batch pgx.Batch
	var id string
	var version search.Row
	queueEach(&batch, []any{&id, &version.Doc, &version.Fingerprint, &version.SourceConfigID, &version.SHA256, &version.ChangedAt}, func() { versions[id] = version },
		`SELECT chunk_id, doc, fingerprint, source_config_id, sha256, changed_at FROM chunks
		WHERE chunk_id = ANY($3) AND tenant IS NOT DISTINCT FROM $1 AND project IS NOT DISTINCT FROM $2`, scoped(c.caller, chunkIDs)...)
	return versions, c.Send(ctx, &batch)
}

// InsertChunks does not use COPY, which PostgreSQL refuses on a table with row security.
func (c projectTx) InsertChunks(rows []search.Row) {
	c.Write(`INSERT INTO chunks (tenant, project, doc, packed_vector, chunk_id, source_config_id, source, source_id,
			chunk_index, sha256, fingerprint, agent, metadata, text, changed_at)
		SELECT $1::text, $2::text, * FROM unnest($3::int8[], $4::bytea[], $5::text[], $6::text[], $7::text[], $8::text[],
			$9::int8[], $10::text[], $11::bytea[], $12::text[], $13::text[], $14::text[], $15::timestamptz[])`,
		scoped(c.caller,
			column(rows, func(r search.Row) int64 { return r.Doc }),
			column(rows, func(r search.Row) []byte { return r.Vector }),
			column(rows, func(r search.Row) string { return r.ChunkID }),
			column(rows, func(r search.Row) string { return r.SourceConfigID }),
			column(rows, func(r search.Row) string { return r.Source }),
			column(rows, func(r search.Row) string { return r.SourceID }),
			column(rows, func(r search.Row) int64 { return int64(r.Index) }),
			column(rows, func(r search.Row) string { return r.SHA256 }),
			column(rows, func(r search.Row) []byte { return r.Fingerprint }),
			column(rows, func(r search.Row) string { return r.Agent }),
			column(rows, func(r search.Row) string { return string(r.Metadata) }),
			column(rows, func(r search.Row) string { return r.Text }),
			column(rows, func(r search.Row) time.Time { return r.ChangedAt }),
		)...)
}

func column[T any](rows []search.Row, field func(search.Row) T) []T {
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}

func (c projectTx) DeleteChunks(docs []int64, at time.Time) {
	// Chunks keep no history, so the time is noted on their citations. It counts only if the text has not moved.
	c.Write(`UPDATE claim_citations SET retired_at = $4 WHERE tenant = $1 AND project = $2
		AND sha256 IN (SELECT sha256 FROM chunks WHERE tenant = $1 AND project = $2 AND doc = ANY($3))`,
		scoped(c.caller, docs, at)...)
	c.Write(`DELETE FROM chunks WHERE tenant = $1 AND project = $2 AND doc = ANY($3)`, scoped(c.caller, docs)...)
}

// MatchingChunks reads facets in Go, because the database's JSON types refuse some metadata that is valid JSON.
func (c projectTx) MatchingChunks(ctx context.Context, of segment.Info, filter search.Filter) ([]int64, error) {
	docs, withFacets := []int64{}, len(filter.Facets) > 0
	var batch pgx.Batch
	batch.Queue(`
		SELECT doc, CASE WHEN $5 THEN metadata ELSE '{}' END FROM chunks
		WHERE tenant = $1 AND project = $2 AND doc BETWEEN $6 AND $7 AND ($3 = '' OR agent = $3) AND left(source_id, length($4::text)::int4) = $4
			AND (NOT $5 OR strpos(metadata, '"facets":') > 0)
		ORDER BY doc`, scoped(c.caller, filter.Agent, filter.SourceIDPrefix, withFacets, of.FirstDoc, of.LastDoc)...).
		Query(func(rows pgx.Rows) error {
			var doc int64
			var stored []byte
			_, err := pgx.ForEachRow(rows, []any{&doc, &stored}, func() error {
				var metadata chunk.Metadata
				err := wire.Unmarshal(stored, &metadata)
				if filter.MatchesFacets(metadata.Facets) {
					docs = append(docs, doc)
				}
				return err
			})
			return err
		})
	err := c.Send(ctx, &batch)
	return docs, err
}
