package memorydb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
)

// selectConflicts reads conflicts by id, each at the revision that the view sees. The newest members are picked
// from each side in turn, so that a lone rival is shown beside a thousand claims that agree.
const selectConflicts = `
	SELECT k.id, k.subject, k.detector, k.declared_values, k.predicates, k.private_to, k.detected_at,
		ARRAY(SELECT n.conflict_id FROM conflict_successions n
			WHERE n.successor_id = k.id AND n.tenant = @tenant AND n.project = @project ORDER BY 1),
		k.project, s.state, s.revision, s.changed_at, s.rulebook_version, s.actor, s.resolution_kind, coalesce(w.reason, ''),
		s.lapses_at, coalesce(s.lapses_at <= @lapsed_by, false), coalesce(successor.id, 0),
		coalesce(dispute.actor, ''), coalesce(dispute.reason, ''),
		(SELECT count(*) FROM conflict_members m
			WHERE m.conflict_id = k.id AND m.tenant = @tenant AND m.project = @project
				AND m.joined_revision <= s.revision AND (m.left_revision IS NULL OR m.left_revision > s.revision)),
		ARRAY(SELECT id FROM (
			SELECT c.id, c.created_at, row_number() OVER (
				PARTITION BY t.value_digest, CASE WHEN length(t.value_digest) > 0 THEN '' ELSE t.text_digest END, c.polarity
				ORDER BY c.created_at DESC, c.id) AS turn
			FROM conflict_members m
			JOIN LATERAL (
				SELECT * FROM claims c WHERE c.id = m.claim_id AND c.tenant = @tenant AND c.project = @project LIMIT 1
			) c ON true
			LEFT JOIN LATERAL (
				SELECT * FROM claim_contents t WHERE t.claim_id = c.id AND t.tenant = @tenant AND t.project = @project LIMIT 1
			) t ON true
			WHERE m.conflict_id = k.id AND m.tenant = @tenant AND m.project = @project
				AND m.joined_revision <= s.revision AND (m.left_revision IS NULL OR m.left_revision > s.revision)
				AND (c.private_to IN ('', @agent) OR @everyone)
		) sides ORDER BY turn, created_at DESC, id LIMIT @members)
	FROM conflicts k
	JOIN LATERAL (
		SELECT * FROM conflict_versions v
		WHERE v.tenant = @tenant AND v.project = @project AND v.conflict_id = k.id AND v.changed_at <= @as_of
		ORDER BY v.revision DESC LIMIT 1
	) s ON true
	LEFT JOIN LATERAL (
		SELECT w.reason FROM conflict_reasons w
		WHERE w.conflict_id = k.id AND w.tenant = @tenant AND w.project = @project AND w.revision = s.revision
			AND s.state <> 'open' LIMIT 1
	) w ON true
	LEFT JOIN LATERAL (
		SELECT v.actor, w.reason FROM conflict_versions v
		LEFT JOIN conflict_reasons w ON w.conflict_id = k.id AND w.tenant = @tenant AND w.project = @project AND w.revision = 1
		WHERE k.detector = 'disputed_by_agent' AND v.tenant = @tenant AND v.project = @project AND v.conflict_id = k.id AND v.revision = 1
		LIMIT 1
	) dispute ON true
	LEFT JOIN LATERAL (
		SELECT n.successor_id AS id FROM conflict_successions n
		WHERE n.tenant = @tenant AND n.project = @project AND n.conflict_id = k.id AND n.replaced_at <= @as_of LIMIT 1
	) successor ON true
	WHERE k.tenant = @tenant AND k.project = @project AND k.id = ANY(@ids) AND (k.private_to IN ('', @agent) OR @everyone)
		AND (NOT @open_only::bool OR s.state = 'open' AND (s.lapses_at IS NULL OR s.lapses_at > @lapsed_by))
		AND (@with_replaced::bool OR successor.id IS NULL)
	ORDER BY s.changed_at DESC, k.id DESC LIMIT @limit`

func (r reader) Conflicts(ctx context.Context, filter memory.ConflictFilter) (_ []memory.Conflict, err error) {
	ids := filter.IDs
	if ids == nil {
		if ids, err = r.listConflicts(ctx, filter); err != nil {
			return nil, err
		}
	}
	return store.All(ctx, r.q, scanConflict, selectConflicts, r.args(pgx.NamedArgs{
		"ids": numbers(ids), "open_only": filter.OpenOnly, "with_replaced": filter.WithReplaced,
		"members": filter.Members, "limit": rowLimit(filter.Limit),
	}))
}

func lineageFields(l *memory.Lineage) []any {
	return []any{&l.ID, &l.Subject, &l.Detector, &l.Values, &l.Predicates, &l.PrivateTo, &l.DetectedAt, &l.Replaces}
}

func scanConflict(row pgx.CollectableRow) (c memory.Conflict, err error) {
	var actor memory.Optional
	var members []memory.ID
	var lapsed bool
	err = row.Scan(append(lineageFields(&c.Lineage), &c.Project, &c.State, &c.Revision, &c.LastSeenAt,
		&c.RulebookVersion, &actor, &c.ResolutionKind, &c.ResolutionReason, &c.LapsesAt, &lapsed, &c.ReplacedBy,
		&c.DisputedBy, &c.DisputeReason, &c.MemberCount, &members)...)
	if c.State != memory.Open {
		c.ResolvedAt, c.ResolvedBy = new(c.LastSeenAt), actor
	}
	if lapsed {
		c.State, c.ResolutionKind, c.ResolvedAt = memory.Resolved, memory.ResolvedByExpiry, c.LapsesAt
	}
	c.Members = make([]memory.Claim, len(members))
	for i, id := range members {
		c.Members[i].ID = id
	}
	return c, err
}

const selectConflictLinks = `
	SELECT open_conflict.id, x.claim_id, x.chunk_id, x.sha256
	FROM (
		SELECT claim_id, '' AS chunk_id, '' AS sha256 FROM unnest(@claims::int8[]) AS asked (claim_id)
		UNION ALL
		SELECT claim_id, chunk_id, sha256 FROM claim_citations WHERE sha256 = ANY(@hashes) AND tenant = @tenant AND project = @project
	) x
	JOIN LATERAL (
		SELECT k.id FROM conflict_members m
		JOIN LATERAL (
			SELECT * FROM conflicts k WHERE k.tenant = @tenant AND k.project = @project AND k.id = m.conflict_id LIMIT 1
		) k ON true
		JOIN LATERAL (
			SELECT * FROM conflict_versions v
			WHERE v.tenant = @tenant AND v.project = @project AND v.conflict_id = k.id AND v.changed_at <= @as_of
			ORDER BY v.revision DESC LIMIT 1
		) s ON true
		WHERE m.claim_id = x.claim_id AND m.tenant = @tenant AND m.project = @project
			AND m.joined_revision <= s.revision AND (m.left_revision IS NULL OR m.left_revision > s.revision)
			AND s.state = 'open' AND (s.lapses_at IS NULL OR s.lapses_at > @lapsed_by) AND (k.private_to IN ('', @agent) OR @everyone)
			AND NOT EXISTS (
				SELECT 1 FROM conflict_successions n
				WHERE n.tenant = @tenant AND n.project = @project AND n.conflict_id = k.id AND n.replaced_at <= @as_of)
		ORDER BY k.id LIMIT 1000
	) open_conflict ON true
	ORDER BY 1, 2`

func (r reader) ConflictLinks(ctx context.Context, claimIDs []memory.ID, textHashes []string) ([]memory.ConflictLink, error) {
	if len(claimIDs)+len(textHashes) == 0 {
		return nil, nil
	}
	return store.All(ctx, r.q, pgx.RowToStructByPos[memory.ConflictLink], selectConflictLinks,
		r.args(pgx.NamedArgs{"claims": numbers(claimIDs), "hashes": textHashes}))
}

const selectDisputes = `
	SELECT k.id, k.subject, k.detector, k.declared_values, k.predicates, k.private_to, k.detected_at, ARRAY[]::int8[],
		s.state, s.revision, s.changed_at, s.lapses_at,
		ARRAY(SELECT m.claim_id FROM conflict_members m
			WHERE m.conflict_id = k.id AND m.tenant = @tenant AND m.project = @project AND m.left_revision IS NULL ORDER BY 1)
	FROM (
		SELECT DISTINCT conflict_id FROM conflict_members
		WHERE claim_id = ANY(@ids) AND tenant = @tenant AND project = @project AND left_revision IS NULL
	) joined
	JOIN LATERAL (
		SELECT * FROM conflicts k WHERE k.tenant = @tenant AND k.project = @project AND k.id = joined.conflict_id LIMIT 1
	) k ON true
	JOIN LATERAL (
		SELECT * FROM conflict_states s WHERE s.tenant = @tenant AND s.project = @project AND s.conflict_id = k.id LIMIT 1
	) s ON true
	WHERE k.detector = 'disputed_by_agent' AND s.state = 'open'
	ORDER BY k.id`

func (w writer) Disputes(ctx context.Context, claimIDs []memory.ID) ([]memory.LiveConflict, error) {
	if len(claimIDs) == 0 {
		return nil, nil
	}
	return store.All(ctx, w.Tx, scanLiveConflict, selectDisputes, w.args(pgx.NamedArgs{"ids": numbers(claimIDs)}))
}
