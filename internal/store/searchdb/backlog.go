package searchdb

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
	"github.com/fleetline/fleetline/internal/store"
)

// The statements here that look for pending claims say "length > 0", which every claim meets, to reach
// the partial index search_claims_by_model. They ask for "<" and ">" apart, since no index serves "<>".

// Projects implements search.Store.
func (s Store) Projects(ctx context.Context) (projects []search.Project, err error) {
	err = s.DB.View(ctx, func(tx *store.Tx) error {
		preferIndexes(tx)
		projects, err = store.All(ctx, tx, pgx.RowToStructByPos[search.Project], `
			SELECT tenant, project, model, previous_model, COALESCE(
				(SELECT true FROM search_segments s WHERE s.tenant = m.tenant AND s.project = m.project
					AND (s.pending_count > 0 OR s.model <> m.model OR s.index_version = 1) LIMIT 1),
				(SELECT true FROM search_claims c WHERE c.tenant = m.tenant AND c.project = m.project AND c.length > 0 AND c.model < m.model LIMIT 1),
				(SELECT true FROM search_claims c WHERE c.tenant = m.tenant AND c.project = m.project AND c.length > 0 AND c.model > m.model LIMIT 1),
				(SELECT true FROM search_claims c WHERE c.tenant = m.tenant AND c.project = m.project AND c.index_version = 1 LIMIT 1),
				false)
			FROM search_models m ORDER BY tenant, project`)
		return err
	})
	return projects, err
}

// Lease implements search.Store. It goes by the database's clock, which all workers share.
func (s Store) Lease(ctx context.Context, caller scope.Caller, holder string, duration time.Duration) (granted bool, err error) {
	err = s.DB.Transact(ctx, store.TxOptions{Isolation: pgx.ReadCommitted}, func(tx *store.Tx) error {
		rows, err := store.Exec(ctx, tx, `
			INSERT INTO search_leases (tenant, project, holder, expires_at) VALUES ($1, $2, $3, now() + $4::interval)
			ON CONFLICT (tenant, project) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
			WHERE search_leases.holder = excluded.holder OR search_leases.expires_at <= now()`, scoped(caller, holder, duration)...)
		granted = rows > 0
		return err
	})
	return granted, err
}

func (c projectTx) PendingClaims(ctx context.Context, model string, limit, maxRunes int) ([]search.Text, error) {
	return store.All(ctx, c, pgx.RowToStructByPos[search.Text], `
		SELECT sha256, left(text, $5::int4), claim_id FROM search_claims WHERE tenant = $1 AND project = $2 AND length > 0 AND model < $3
		UNION ALL
		SELECT sha256, left(text, $5::int4), claim_id FROM search_claims WHERE tenant = $1 AND project = $2 AND length > 0 AND model > $3
		LIMIT $4`, scoped(c.caller, model, limit, maxRunes)...)
}

func (c projectTx) PendingChunks(ctx context.Context, of segment.Info, model string, limit, maxRunes int) ([]search.Text, error) {
	return store.All(ctx, c, pgx.RowToStructByPos[search.Text], `
		SELECT sha256, left(text, $7::int4), 0::int8 FROM chunks
		WHERE tenant = $1 AND project = $2 AND doc BETWEEN $3 AND $4 AND ($5 OR packed_vector IS NULL)
		ORDER BY doc LIMIT $6`, scoped(c.caller, of.FirstDoc, of.LastDoc, of.Model != model, limit, maxRunes)...)
}

// KnownVectors relies on a chunk's vector being from the model of the segment that its number falls in.
func (c projectTx) KnownVectors(ctx context.Context, sha256s []string, model string) (map[string]vector.Packed, error) {
	var batch pgx.Batch
	var segments []segment.Info
	queueSegments(&batch, c.caller, &segments)
	known := map[string]vector.Packed{}
	var sha256 string
	var doc int64
	var packed []byte
	keepIfFromModel := func() {
		at, _ := slices.BinarySearchFunc(segments, doc, func(info segment.Info, doc int64) int { return int(info.LastDoc - doc) })
		if at < len(segments) && segments[at].Model == model {
			known[sha256] = packed
		}
	}
	queueEach(&batch, []any{&sha256, &doc, &packed}, keepIfFromModel, `
		SELECT sha256, doc, packed_vector FROM chunks
		WHERE sha256 = ANY($3) AND tenant IS NOT DISTINCT FROM $1 AND project IS NOT DISTINCT FROM $2 AND packed_vector IS NOT NULL`,
		scoped(c.caller, sha256s)...)
	return known, c.Send(ctx, &batch)
}

func (c projectTx) ClearChunkVectors(of segment.Info) {
	c.Write(`UPDATE chunks SET packed_vector = NULL WHERE tenant = $1 AND project = $2 AND doc BETWEEN $3 AND $4`,
		scoped(c.caller, of.FirstDoc, of.LastDoc)...)
}

func (c projectTx) SetChunkVectors(of segment.Info, vectors map[string]vector.Packed) {
	hashes := slices.Collect(maps.Keys(vectors))
	packed := make([][]byte, len(hashes))
	for i, hash := range hashes {
		packed[i] = vectors[hash]
	}
	c.Write(`UPDATE chunks SET packed_vector = ($6::bytea[])[array_position($5::text[], sha256)]
		WHERE tenant = $1 AND project = $2 AND doc BETWEEN $3 AND $4 AND packed_vector IS NULL AND array_position($5::text[], sha256) > 0`,
		scoped(c.caller, of.FirstDoc, of.LastDoc, hashes, packed)...)
}

// SetClaimVector first locks the claim's row by updating it, so that it cannot bring back the vector of a claim being erased.
func (c projectTx) SetClaimVector(id int64, model string, packed vector.Packed) {
	c.Write(`UPDATE search_claims SET model = $4, packed_vector = $5 WHERE tenant = $1 AND project = $2 AND claim_id = $3`,
		scoped(c.caller, id, model, []byte(packed))...)
	unindexVector(c.Tx, c.caller, id)
	if len(packed) > 0 {
		c.Write(`INSERT INTO search_claim_vectors (tenant, project, claim_id, model, embedding)
			SELECT tenant, project, claim_id, model, $4::vector FROM search_claims WHERE tenant = $1 AND project = $2 AND claim_id = $3`,
			scoped(c.caller, id, packed.String())...)
	}
}

func (c projectTx) HasOutdatedIndex(ctx context.Context) (bool, error) {
	_, outdated, err := store.One(ctx, c, pgx.RowTo[bool], `
		SELECT true FROM search_segments WHERE tenant = $1 AND project = $2 AND index_version = 1
		UNION ALL
		SELECT true FROM search_claims WHERE tenant = $1 AND project = $2 AND index_version = 1
		LIMIT 1`, scoped(c.caller)...)
	return outdated, err
}

func (c projectTx) EachChunk(ctx context.Context, of segment.Info, visit func(search.Row) error) error {
	var batch pgx.Batch
	batch.Queue(`
		SELECT doc, chunk_id, source_config_id, source, source_id, sha256, chunk_index, agent, changed_at, metadata, text, packed_vector
		FROM chunks WHERE tenant = $1 AND project = $2 AND doc BETWEEN $3 AND $4 ORDER BY doc`, scoped(c.caller, of.FirstDoc, of.LastDoc)...).
		Query(func(rows pgx.Rows) error {
			var row search.Row
			_, err := pgx.ForEachRow(rows, append(chunkFields(&row), (*[]byte)(&row.Vector)), func() error { return visit(row) })
			return err
		})
	return c.Send(ctx, &batch)
}

// ReindexClaims locks the rows that it reads, so that it cannot add postings to a claim being erased.
func (c projectTx) ReindexClaims(ctx context.Context, limit int, added func(string) []analysis.Term) error {
	var batch pgx.Batch
	var id int64
	var text string
	var terms, ids []int64
	newTerms := map[int64][]int64{}
	findNewTerms := func() {
		ids = append(ids, id)
		for _, term := range added(text) {
			if !slices.Contains(terms, int64(term)) {
				terms, newTerms[id] = append(terms, int64(term)), append(newTerms[id], int64(term))
			}
		}
	}
	queueEach(&batch, []any{&id, &terms, &text}, findNewTerms, `
		SELECT claim_id, terms, text || ' ' ||
			COALESCE((SELECT value FROM claim_contents x WHERE x.claim_id = c.claim_id AND x.tenant = $1 AND x.project = $2), '')
		FROM search_claims c WHERE tenant = $1 AND project = $2 AND index_version = 1 LIMIT $3 FOR UPDATE`, scoped(c.caller, limit)...)
	if err := c.Send(ctx, &batch); err != nil {
		return err
	}
	for id, terms := range newTerms {
		c.Write(`UPDATE search_claims SET terms = terms || $4::int8[] WHERE tenant = $1 AND project = $2 AND claim_id = $3`,
			scoped(c.caller, id, terms)...)
		c.Write(`INSERT INTO search_claim_postings (tenant, project, claim_id, term, occurrences)
			SELECT $1::text, $2::text, $3::int8, unnest($4::int8[]), 1`, scoped(c.caller, id, terms)...)
	}
	c.Write(`UPDATE search_claims SET index_version = $4 WHERE tenant = $1 AND project = $2 AND claim_id = ANY($3)`,
		scoped(c.caller, ids, segment.Version)...)
	return nil
}
