package memorydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
)

// listClaims selects the ids of a page of claims. A subject has few claims, which are looked up by it
// and sorted. A whole project is read in the order of claims_by_age, whose condition kind <> ” is always true.
const listClaims = `
	SELECT c.id FROM (
		SELECT * FROM claims WHERE @subject::text <> '' AND subject = @subject AND tenant = @tenant AND project = @project
		UNION ALL
		SELECT * FROM claims WHERE @subject::text = '' AND tenant = @tenant AND project = @project AND kind <> ''
	) c
	JOIN LATERAL (
		SELECT v.state FROM claim_versions v
		WHERE v.claim_id = c.id AND v.tenant = @tenant AND v.project = @project AND v.changed_at <= @as_of
		ORDER BY v.revision DESC LIMIT 1
	) s ON true
	LEFT JOIN LATERAL (
		SELECT t.claim_id FROM claim_contents t WHERE t.claim_id = c.id AND t.tenant = @tenant AND t.project = @project LIMIT 1
	) t ON true
	WHERE (c.private_to IN ('', @agent) OR @everyone)
		AND (c.created_at, c.id) < (@after_at, @after_id)
		AND (@predicates::text[] IS NULL OR c.predicate = ANY(@predicates))
		AND (NOT @current_only::bool
			OR s.state IN ('active', 'disputed') AND t.claim_id IS NOT NULL AND (c.valid_to IS NULL OR c.valid_to > @now))
	ORDER BY c.created_at DESC, c.id DESC LIMIT @limit`

func (r reader) listClaims(ctx context.Context, filter memory.ClaimFilter) ([]memory.ID, error) {
	after := listStart(filter.After)
	return store.All(ctx, r.q, pgx.RowTo[memory.ID], listClaims, r.args(pgx.NamedArgs{
		"subject": filter.Subject, "predicates": filter.Predicates, "current_only": !filter.CurrentAt.IsZero(), "now": filter.CurrentAt,
		"after_at": after.At, "after_id": int64(after.ID), "limit": rowLimit(filter.Limit),
	}))
}

// listConflicts selects the ids of a page of conflicts.
const listConflicts = `
	SELECT k.id FROM conflicts k
	JOIN LATERAL (
		SELECT v.state, v.changed_at, v.lapses_at FROM conflict_versions v
		WHERE v.tenant = @tenant AND v.project = @project AND v.conflict_id = k.id AND v.changed_at <= @as_of
		ORDER BY v.revision DESC LIMIT 1
	) s ON true
	WHERE k.tenant = @tenant AND k.project = @project AND (k.private_to IN ('', @agent) OR @everyone)
		AND (s.changed_at, k.id) < (@after_at, @after_id)
		AND (@subject::text = '' OR k.subject = @subject)
		AND (@predicates::text[] IS NULL OR k.predicates && @predicates::text[])
		AND (NOT @open_only::bool OR s.state = 'open' AND (s.lapses_at IS NULL OR s.lapses_at > @lapsed_by))
		AND (@with_replaced::bool OR NOT EXISTS (
			SELECT 1 FROM conflict_successions n
			WHERE n.tenant = @tenant AND n.project = @project AND n.conflict_id = k.id AND n.replaced_at <= @as_of))
	ORDER BY s.changed_at DESC, k.id DESC LIMIT @limit`

func (r reader) listConflicts(ctx context.Context, filter memory.ConflictFilter) ([]memory.ID, error) {
	after := listStart(filter.After)
	return store.All(ctx, r.q, pgx.RowTo[memory.ID], listConflicts, r.args(pgx.NamedArgs{
		"subject": filter.Subject, "predicates": filter.Predicates, "open_only": filter.OpenOnly, "with_replaced": filter.WithReplaced,
		"after_at": after.At, "after_id": int64(after.ID), "limit": rowLimit(filter.Limit),
	}))
}

const selectCounts = `
	SELECT (
		SELECT count(*) FROM claims c
		JOIN LATERAL (
			SELECT s.state FROM claim_states s WHERE s.claim_id = c.id AND s.tenant = @tenant AND s.project = @project LIMIT 1
		) s ON true
		WHERE c.tenant = @tenant AND c.project = @project AND c.kind <> '' AND c.private_to IN ('', @agent)
			AND s.state IN ('active', 'disputed') AND (c.valid_to IS NULL OR c.valid_to > @now)
	), (
		SELECT count(*) FROM conflicts k
		JOIN LATERAL (
			SELECT * FROM conflict_states s WHERE s.tenant = @tenant AND s.project = @project AND s.conflict_id = k.id LIMIT 1
		) s ON true
		WHERE k.tenant = @tenant AND k.project = @project AND k.private_to IN ('', @agent)
			AND s.state = 'open' AND (s.lapses_at IS NULL OR s.lapses_at > @now)
			AND NOT EXISTS (SELECT 1 FROM conflict_successions n WHERE n.tenant = @tenant AND n.project = @project AND n.conflict_id = k.id)
	)`

func (r reader) Counts(ctx context.Context, now time.Time) (memory.Counts, error) {
	scan := func(row pgx.CollectableRow) (counts memory.Counts, err error) {
		err = row.Scan(&counts.CurrentClaims, &counts.OpenConflicts)
		return counts, err
	}
	counts, _, err := store.One(ctx, r.q, scan, selectCounts, r.args(pgx.NamedArgs{"now": now}))
	return counts, err
}
