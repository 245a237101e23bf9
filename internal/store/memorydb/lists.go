package memorydb

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
)

// listClaims selects the ids of a page of claims. A subject has few claims, which are looked up by it
// and sorted. A whole project is read in the order of claims_by_age, whose condition on kind is always true.
const listClaims = `
	SELECT c.id FROM (
		SELECT * FROM claims WHERE @subject::text <> '' AND match_subject = @subject AND tenant = @tenant AND project = @project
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
		AND (c.created_at, c.id) < (@after_at, @after_id) AND c.created_at >= @since AND c.created_at < @until
		AND (@predicates::text[] IS NULL OR c.match_predicate = ANY(@predicates))
		AND (@kinds::text[] IS NULL OR c.kind = ANY(@kinds))
		AND @author::text IN ('', c.actor)
		AND (NOT @current_only::bool OR s.state IN ('active', 'disputed') AND t.claim_id IS NOT NULL
			AND (c.valid_to IS NULL OR c.valid_to > @now)
			AND coalesce(c.valid_from > @now, false) = @upcoming)
	ORDER BY c.created_at DESC, c.id DESC LIMIT @limit`

func (r reader) listClaims(ctx context.Context, filter memory.ClaimFilter) ([]memory.ID, error) {
	after := listStart(filter.After)
	return store.All(ctx, r.q, pgx.RowTo[memory.ID], listClaims, r.args(pgx.NamedArgs{
		"subject": memory.MatchName(filter.Subject), "predicates": matchNames(filter.Predicates),
		"author": filter.Agent, "kinds": filter.Kinds, "since": filter.Since, "until": cmp.Or(filter.Until, endOfTime),
		"current_only": !filter.CurrentAt.IsZero(), "now": filter.CurrentAt, "upcoming": filter.Upcoming,
		"after_at": after.At, "after_id": int64(after.ID), "limit": rowLimit(filter.Limit),
	}))
}

// matchNames keeps nil, which stands for any name.
func matchNames(folded []string) (matched []string) {
	for _, name := range folded {
		matched = append(matched, memory.MatchName(name))
	}
	return matched
}

// listRecentlyChanged states the condition of claim_states_by_change, which is always true.
const listRecentlyChanged = `
	SELECT s.claim_id FROM claim_states s
	JOIN LATERAL (
		SELECT * FROM claims c WHERE c.id = s.claim_id AND c.tenant = @tenant AND c.project = @project LIMIT 1
	) c ON true
	WHERE s.tenant = @tenant AND s.project = @project AND s.revision > 0 AND s.changed_at >= @since AND c.private_to IN ('', @agent)
	ORDER BY s.changed_at DESC LIMIT @limit`

func (r reader) RecentlyChanged(ctx context.Context, since time.Time, limit int) ([]memory.ID, error) {
	return store.All(ctx, r.q, pgx.RowTo[memory.ID], listRecentlyChanged, r.args(pgx.NamedArgs{"since": since, "limit": limit}))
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
		AND (@subject::text = '' OR k.match_subject = @subject)
		AND (@predicates::text[] IS NULL OR k.predicates && @predicates::text[] OR k.match_key IN (
			SELECT k.match_subject || '::' || name FROM unnest(@match_predicates::text[]) AS asked (name)))
		AND (NOT @open_only::bool OR s.state = 'open' AND (s.lapses_at IS NULL OR s.lapses_at > @lapsed_by))
		AND (@with_replaced::bool OR NOT EXISTS (
			SELECT 1 FROM conflict_successions n
			WHERE n.tenant = @tenant AND n.project = @project AND n.conflict_id = k.id AND n.replaced_at <= @as_of))
	ORDER BY s.changed_at DESC, k.id DESC LIMIT @limit`

func (r reader) listConflicts(ctx context.Context, filter memory.ConflictFilter) ([]memory.ID, error) {
	after := listStart(filter.After)
	return store.All(ctx, r.q, pgx.RowTo[memory.ID], listConflicts, r.args(pgx.NamedArgs{
		"subject": memory.MatchName(filter.Subject), "predicates": filter.Predicates, "match_predicates": matchNames(filter.Predicates),
		"open_only": filter.OpenOnly, "with_replaced": filter.WithReplaced,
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
			AND s.state IN ('active', 'disputed') AND coalesce(c.valid_from <= @now, true)
			AND (c.valid_to IS NULL OR c.valid_to > @now)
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
