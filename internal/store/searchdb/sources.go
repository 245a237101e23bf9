package searchdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/store"
)

func (c projectTx) Collections(ctx context.Context) ([]search.Collection, error) {
	return store.All(ctx, c, pgx.RowToStructByPos[search.Collection], `
		SELECT source_config_id, count(DISTINCT source_id), count(*), max(changed_at)
		FROM chunks WHERE tenant = $1 AND project = $2
		GROUP BY source_config_id ORDER BY source_config_id`, scoped(c.caller)...)
}

func (c projectTx) LastEdit(ctx context.Context) (int64, error) {
	edit, _, err := store.One(ctx, c, pgx.RowTo[int64], `SELECT edits FROM search_locks WHERE tenant = $1 AND project = $2`, scoped(c.caller)...)
	return edit, err
}

func (c projectTx) MarkChanged(collections []string, basis search.Basis) {
	c.Write(`INSERT INTO collection_changes (tenant, project, source_config_id, edit, basis)
		SELECT $1::text, $2::text, unnest($3::text[]), (SELECT edits FROM search_locks WHERE tenant = $1 AND project = $2), $4::text
		ON CONFLICT (tenant, project, source_config_id) DO UPDATE SET edit = excluded.edit, basis = excluded.basis`,
		scoped(c.caller, collections, basis)...)
}

func (c projectTx) ChangedCollections(ctx context.Context, collections []string, afterEdit int64, except search.Basis) ([]string, error) {
	return store.All(ctx, c, pgx.RowTo[string], `SELECT source_config_id FROM collection_changes
		WHERE tenant = $1 AND project = $2 AND source_config_id = ANY($3) AND edit > $4 AND basis <> $5`,
		scoped(c.caller, collections, afterEdit, except)...)
}

func (c projectTx) ListedPage(ctx context.Context, sourceConfigID string, after int64, limit int) ([]search.ListedRow, error) {
	scan := func(row pgx.CollectableRow) (r search.ListedRow, err error) {
		err = row.Scan(&r.Doc, &r.ChunkID, &r.SourceConfigID, &r.Source, &r.SourceID, &r.SHA256, &r.TextBytes, &r.Metadata, &r.Cited)
		return r, err
	}
	return store.All(ctx, c, scan, `
		SELECT doc, chunk_id, source_config_id, source, source_id, sha256, octet_length(text),
			CASE WHEN octet_length(metadata) <= 16384 THEN metadata ELSE '' END,
			(SELECT 1 FROM claim_citations x WHERE x.sha256 = c.sha256 AND x.tenant = $1 AND x.project = $2 LIMIT 1) IS NOT NULL
		FROM chunks c WHERE tenant = $1 AND project = $2 AND doc > $3 AND ($4::text = '' OR source_config_id = $4)
		ORDER BY doc LIMIT $5`, scoped(c.caller, after, sourceConfigID, limit)...)
}

// MovedText returns the chunk that now holds a cited text, or nil. That is a chunk of the cited source, or one
// of its collection that got the text after it was cited. A copy that stood elsewhere all along is not a move.
func MovedText(ctx context.Context, q store.Querier, caller scope.Caller, cited chunk.Coordinates, citedAt time.Time) (*chunk.Coordinates, error) {
	return store.Optional(store.One(ctx, q, pgx.RowToStructByPos[chunk.Coordinates], `
		SELECT chunk_id, source_config_id, source, source_id, sha256 FROM chunks
		WHERE sha256 = $3 AND tenant IS NOT DISTINCT FROM $1 AND project IS NOT DISTINCT FROM $2
			AND lower(source_config_id) = lower($4::text) AND (source_id = $5 OR changed_at > $6)
		ORDER BY source_id <> $5, doc LIMIT 1`, scoped(caller, cited.SHA256, cited.SourceConfigID, cited.SourceID, citedAt)...))
}
