package memorydb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
)

// neighbours is how far to look on each side of a key, in each of two orders.
const neighbours = 24

// upsertKey, unlike an UPDATE, takes no predicate lock: it meets only writers to the same key.
const upsertKey = `INSERT INTO claim_keys (tenant, project, claim_key, subject, predicate, by_subject, by_predicate, consensus, unjudged)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (tenant, project, claim_key) DO UPDATE SET `

func (w writer) keyRow(key memory.Key, opinion []byte, unjudged bool) []any {
	bySubject, byPredicate := key.Spellings()
	return w.scoped(key.String(), key.Subject, key.Predicate, bySubject, byPredicate, opinion, unjudged)
}

func (w writer) LockKeys(ctx context.Context, keys []memory.Key, opinion []byte) (unanimous bool, err error) {
	agreed := make([]bool, len(keys))
	var batch pgx.Batch
	for i, key := range keys {
		batch.Queue(upsertKey+`consensus = CASE WHEN claim_keys.consensus = excluded.consensus THEN excluded.consensus END
			RETURNING consensus IS NOT NULL`, w.keyRow(key, opinion, false)...).
			QueryRow(func(row pgx.Row) error { return row.Scan(&agreed[i]) })
	}
	err = w.Send(ctx, &batch)
	return !slices.Contains(agreed, false), err
}

func (w writer) SetUnjudged(key memory.Key, unjudged bool) {
	w.Write(upsertKey+`consensus = NULL, unjudged = excluded.unjudged`, w.keyRow(key, nil, unjudged)...)
}

func (w writer) Docket(ctx context.Context, keys []memory.Key) (positions []memory.Position, cases []memory.Case, err error) {
	args := w.args(pgx.NamedArgs{"keys": names(keys)})
	var batch pgx.Batch
	store.QueueAll(&batch, &positions, pgx.RowToStructByPos[memory.Position], `
		SELECT c.id, c.claim_key, c.private_to, s.state, s.revision, s.superseded_by, s.changed_at,
			t.value_digest, c.polarity, c.many_valued, c.valid_from, c.valid_to, c.created_at
		FROM claim_states s`+joinClaim("s.claim_id")+joinContent+`
		WHERE `+own("s")+` AND s.claim_key = ANY(@keys) AND `+isCurrent+` AND t.value_digest IS NOT NULL
		ORDER BY c.created_at, c.id`, args)
	store.QueueAll(&batch, &cases, scanCase, `
		SELECT `+lineageColumns+`, s.state, s.revision, s.changed_at, s.lapses_at,
			ARRAY(SELECT m.claim_id FROM conflict_members m WHERE `+isMember+` ORDER BY 1)
		FROM conflicts k`+w.joinState("conflict", "k.id")+`
		WHERE `+own("k")+` AND k.claim_key = ANY(@keys) AND `+w.isLive(), args)
	err = w.Send(ctx, &batch)
	return positions, cases, err
}

func scanCase(row pgx.CollectableRow) (c memory.Case, err error) {
	err = row.Scan(append(lineageFields(&c.Lineage), &c.State, &c.Revision, &c.UpdatedAt, &c.LapsesAt, &c.Members)...)
	return c, err
}

func names(keys []memory.Key) []string {
	spelled := make([]string, len(keys))
	for i, key := range keys {
		spelled[i] = key.String()
	}
	return spelled
}

func (r reader) Neighbours(ctx context.Context, key memory.Key) ([]memory.Key, error) {
	around := func(column string) string {
		from := `(SELECT subject, predicate FROM claim_keys y WHERE ` + own("y") + ` AND ` + column
		return from + ` >= @` + column + ` ORDER BY ` + column + ` LIMIT @limit) UNION ` +
			from + ` < @` + column + ` ORDER BY ` + column + ` DESC LIMIT @limit)`
	}
	bySubject, byPredicate := key.Spellings()
	return store.All(ctx, r.q, pgx.RowToStructByPos[memory.Key], around("by_subject")+` UNION `+around("by_predicate"),
		r.args(pgx.NamedArgs{"by_subject": bySubject, "by_predicate": byPredicate, "limit": neighbours}))
}

func (r reader) KeysInUse(ctx context.Context, keys []memory.Key) ([]string, error) {
	return store.All(ctx, r.q, pgx.RowTo[string], `
		SELECT name FROM unnest(@keys::text[]) AS asked (name) WHERE EXISTS (
			SELECT 1 FROM claim_states s`+joinClaim("s.claim_id")+`
			WHERE `+r.visible("c")+` AND `+own("s")+` AND s.claim_key = name AND `+isCurrent+`) ORDER BY name`,
		r.args(pgx.NamedArgs{"keys": names(keys)}))
}

func (r reader) Keys(ctx context.Context, after memory.Key, unjudgedOnly bool, rows int) ([]memory.Key, error) {
	return store.All(ctx, r.q, pgx.RowToStructByPos[memory.Key], `SELECT subject, predicate FROM claim_keys y
		WHERE `+own("y")+` AND claim_key > @after`+when(unjudgedOnly, "unjudged")+` ORDER BY claim_key LIMIT @limit`,
		r.args(pgx.NamedArgs{"after": after.String(), "limit": rows}))
}
