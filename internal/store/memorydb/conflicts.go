package memorydb

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
)

// These hold for the revision s of a conflict.
const (
	hasLapsed = `coalesce(s.lapses_at <= @lapsed_by, false)`
	isOpen    = `s.state = 'open' AND NOT ` + hasLapsed
)

var (
	// reasonOfVersion is the reason given for the row v of conflict_versions.
	reasonOfVersion = `coalesce((SELECT w.reason FROM conflict_reasons w
		WHERE ` + own("w") + ` AND w.conflict_id = v.conflict_id AND w.revision = v.revision), '')`

	// isMember holds for the rows m of conflict_members that belong to conflict k at its revision s.
	isMember = own("m") + ` AND m.conflict_id = k.id AND m.joined_revision <= s.revision
		AND (m.left_revision IS NULL OR m.left_revision > s.revision)`

	lineageColumns = `k.id, k.subject, k.detector, k.declared_values, k.predicates, k.private_to, k.detected_at,
		ARRAY(SELECT n.conflict_id FROM conflict_successions n WHERE ` + own("n") + ` AND n.successor_id = k.id ORDER BY 1)`
)

func lineageFields(l *memory.Lineage) []any {
	return []any{&l.ID, &l.Subject, &l.Detector, &l.Values, &l.Predicates, &l.PrivateTo, &l.DetectedAt, &l.Replaces}
}

// successor selects the conflict that has replaced conflict k.
func (r reader) successor() string {
	return `(SELECT n.successor_id FROM conflict_successions n WHERE ` + own("n") + ` AND n.conflict_id = k.id` + r.byThen("n.replaced_at") + `)`
}

func (r reader) isLive() string { return `NOT EXISTS ` + r.successor() }

// memberships is the FROM and WHERE of the members m of the live conflicts k that are in a state.
func (r reader) memberships(inState string) string {
	return `FROM conflict_members m` + joinOne("conflicts", "k", own("k")+` AND k.id = m.conflict_id`) + r.joinState("conflict", "k.id") + `
		WHERE ` + r.visible("k") + ` AND ` + inState + ` AND ` + isMember + ` AND ` + r.isLive()
}

func (r reader) Conflicts(ctx context.Context, filter memory.ConflictFilter) ([]memory.Conflict, error) {
	// Sides take turns, so that one rival is shown beside a thousand claims that agree.
	members := `SELECT id FROM (
		SELECT c.id, c.created_at, row_number() OVER (PARTITION BY t.value_digest, c.polarity ORDER BY c.created_at, c.id) AS turn
		FROM conflict_members m` + joinClaim("m.claim_id") + joinContent + `
		WHERE ` + r.visible("c") + ` AND ` + isMember + `) sides ORDER BY turn, created_at, id LIMIT @members`
	after := cmp.Or(filter.After, &memory.Mark{})
	return store.All(ctx, r.q, scanConflict, `
		SELECT `+lineageColumns+`, k.project, s.state, s.revision, s.changed_at,
			v.rulebook_version, v.actor, v.resolution_kind, `+reasonOfVersion+`, s.lapses_at, `+hasLapsed+`, coalesce(`+r.successor()+`, 0),
			(SELECT count(*) FROM conflict_members m WHERE `+isMember+`), ARRAY(`+members+`)
		FROM conflicts k`+r.joinState("conflict", "k.id")+
		joinOne("conflict_versions", "v", own("v")+` AND v.conflict_id = k.id AND v.revision = s.revision`)+`
		WHERE `+r.visible("k")+
		when(filter.IDs != nil, "k.id = ANY(@ids)")+
		when(filter.Subject != "", "k.subject = @subject")+
		when(filter.Predicates != nil, "k.predicates && @predicates::text[]")+
		when(filter.OpenOnly, isOpen)+
		when(!filter.WithReplaced, r.isLive())+
		when(filter.After != nil, "(s.changed_at, s.conflict_id) < (@after_at, @after_id)")+`
		ORDER BY s.changed_at DESC, s.conflict_id DESC`+limit(filter.Limit),
		r.args(pgx.NamedArgs{
			"ids": numbers(filter.IDs), "subject": filter.Subject, "predicates": filter.Predicates, "members": filter.Members,
			"after_at": after.At, "after_id": int64(after.ID), "limit": filter.Limit,
		}))
}

func scanConflict(row pgx.CollectableRow) (c memory.Conflict, err error) {
	var actor memory.Optional
	var members []memory.ID
	var lapsed bool
	err = row.Scan(append(lineageFields(&c.Lineage), &c.Project, &c.State, &c.Revision, &c.LastSeenAt,
		&c.RulebookVersion, &actor, &c.ResolutionKind, &c.ResolutionReason, &c.LapsesAt, &lapsed, &c.ReplacedBy, &c.MemberCount, &members)...)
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

func (r reader) ConflictEvents(ctx context.Context, conflictIDs []memory.ID) ([]memory.ConflictEvent, error) {
	return store.All(ctx, r.q, pgx.RowToStructByPos[memory.ConflictEvent], `
		SELECT v.event_id, v.type, v.conflict_id, v.revision, v.state, v.actor, v.changed_at,
			v.rulebook_version, v.resolution_kind, `+reasonOfVersion+`, v.lapses_at, v.joined_ids, v.left_ids
		FROM conflicts k JOIN conflict_versions v ON `+own("v")+` AND v.conflict_id = k.id
		WHERE `+r.visible("k")+` AND k.id = ANY(@ids)`+r.byThen("v.changed_at")+` ORDER BY v.conflict_id, v.revision`,
		r.args(pgx.NamedArgs{"ids": numbers(conflictIDs)}))
}

func (r reader) Attachments(ctx context.Context, claimIDs []memory.ID, chunkIDs []string) ([]memory.Attachment, error) {
	if len(claimIDs)+len(chunkIDs) == 0 {
		return nil, nil
	}
	return store.All(ctx, r.q, pgx.RowToStructByPos[memory.Attachment], `
		SELECT m.conflict_id, m.claim_id, '', '' `+r.memberships(isOpen)+` AND m.claim_id = ANY(@claims)
		UNION ALL
		SELECT member.conflict_id, x.claim_id, x.chunk_id, x.sha256 FROM claim_citations x,
			LATERAL (SELECT m.conflict_id `+r.memberships(isOpen)+` AND m.claim_id = x.claim_id) member
		WHERE `+own("x")+` AND x.chunk_id = ANY(@chunks)
		ORDER BY 1, 2`,
		r.args(pgx.NamedArgs{"claims": numbers(claimIDs), "chunks": chunkIDs}))
}
