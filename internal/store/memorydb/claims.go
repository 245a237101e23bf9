package memorydb

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
)

const isCurrent = `s.state IN ('active', 'disputed')`

var (
	// The text, value and support of claim_contents t, then whether the first two were cut.
	wholeContent = `t.text, t.value, t.support, false, false`
	briefText    = `left(t.text, ` + strconv.Itoa(memory.BriefTextRunes) + `)`
	briefValue   = `CASE WHEN octet_length(t.value) <= ` + strconv.Itoa(memory.BriefValueBytes) + ` THEN t.value END`
	briefContent = briefText + `, ` + briefValue + `, '[]', coalesce(` + briefText + ` <> t.text, false),
		t.value IS NOT NULL AND ` + briefValue + ` IS NULL`

	joinContent = ` LEFT` + joinOne("claim_contents", "t", own("t")+` AND t.claim_id = c.id`)
)

// wholeProject lets a statement use the index that lists a project's claims c by age.
const wholeProject = `c.kind <> ''`

// joinClaim joins, as c, the claim whose id is in idColumn.
func joinClaim(idColumn string) string {
	return joinOne("claims", "c", own("c")+" AND c.id = "+idColumn)
}

// onKey narrows claims c to a subject and to predicates, where they are given.
func onKey(subject string, predicates []string) string {
	return when(subject != "", "c.subject = @subject") + when(predicates != nil, "c.predicate = ANY(@predicates)")
}

func (r reader) Claims(ctx context.Context, filter memory.ClaimFilter) ([]memory.Claim, error) {
	content := wholeContent
	if filter.Abridge {
		content = briefContent
	}
	relations := ` FROM claim_versions v WHERE ` + own("v") + ` AND v.claim_id = c.id AND v.revision <= s.revision
		AND v.related_to <> 0 ORDER BY v.revision`
	state := `CASE WHEN s.state = 'disputed' AND EXISTS (SELECT 1 ` + r.memberships(hasLapsed) + `
		AND m.claim_id = c.id AND k.private_to = c.private_to) THEN 'active' ELSE s.state END`
	after := cmp.Or(filter.After, &memory.Mark{})
	return store.All(ctx, r.q, scanClaim, `
		SELECT c.id, c.project, c.kind, c.subject, c.predicate, c.claim_key, c.polarity, c.many_valued, c.confidence,
			c.valid_from, c.valid_to, c.actor, c.private_to, c.created_at,
			`+state+`, s.revision, s.superseded_by, s.changed_at, t.value_digest IS NOT NULL, `+content+`,
			ARRAY(SELECT m.conflict_id `+r.memberships(isOpen)+` AND m.claim_id = c.id ORDER BY k.detected_at),
			ARRAY(SELECT v.relation`+relations+`), ARRAY(SELECT v.related_to`+relations+`)
		FROM claims c`+r.joinState("claim", "c.id")+joinContent+`
		WHERE `+r.visible("c")+onKey(filter.Subject, filter.Predicates)+
		when(filter.IDs != nil, "c.id = ANY(@ids)")+when(filter.IDs == nil && filter.Subject == "", wholeProject)+
		when(!filter.CurrentAt.IsZero(), isCurrent+" AND t.claim_id IS NOT NULL AND (c.valid_to IS NULL OR c.valid_to > @now)")+
		when(filter.After != nil, "(c.created_at, c.id) < (@after_at, @after_id)")+`
		ORDER BY c.created_at DESC, c.id DESC`+limit(filter.Limit),
		r.args(pgx.NamedArgs{
			"ids": numbers(filter.IDs), "subject": filter.Subject, "predicates": filter.Predicates, "now": filter.CurrentAt,
			"after_at": after.At, "after_id": int64(after.ID), "limit": filter.Limit,
		}))
}

func scanClaim(row pgx.CollectableRow) (c memory.Claim, err error) {
	var privateTo string
	var text *string
	var value, support []byte
	var relations []string
	var relatedTo []memory.ID
	err = row.Scan(&c.ID, &c.Project, &c.Kind, &c.Subject, &c.Predicate, &c.ClaimKey, &c.Polarity, &c.ManyValued, &c.Confidence,
		&c.ValidFrom, &c.ValidTo, &c.Actor, &privateTo, &c.CreatedAt,
		&c.State, &c.Revision, &c.SupersededBy, &c.UpdatedAt, &c.ConflictEligible,
		&text, &value, &support, &c.TextTruncated, &c.ValueElided, &c.ConflictIDs, &relations, &relatedTo)
	if err != nil {
		return c, err
	}
	c.Origin, c.PrivacyTier = memory.Origin, memory.TierProject
	if privateTo != "" {
		c.PrivacyTier = memory.TierPrivate
	}
	for i, relation := range relations {
		c.Relations = append(c.Relations, memory.Relation{Relation: relation, To: relatedTo[i]})
	}
	// A view of the past cannot bring back what has been forgotten since.
	if text == nil {
		c.State = memory.Forgotten
		return c, nil
	}
	c.Text, c.Value = *text, value
	err = wire.Unmarshal(support, &c.Support)
	return c, err
}

func (r reader) ClaimEvents(ctx context.Context, filter memory.EventFilter) ([]memory.ClaimEvent, error) {
	after := cmp.Or(filter.After, &memory.EventMark{})
	return store.All(ctx, r.q, scanClaimEvent, `
		SELECT v.event_id, v.type, v.claim_id, v.revision, v.state, v.actor, v.changed_at, v.conflict_id,
			v.supersedes, v.superseded_by, v.relation, v.related_to, coalesce(w.reason, ''),
			coalesce(CASE WHEN v.revision = 1 THEN `+briefText+` END, ''), CASE WHEN v.revision = 1 THEN `+briefValue+` END
		FROM claims c`+joinContent+`
		JOIN claim_versions v ON `+own("v")+` AND v.claim_id = c.id
		LEFT JOIN claim_reasons w ON `+own("w")+` AND w.claim_id = c.id AND w.revision = v.revision
		WHERE `+r.visible("c")+onKey(filter.Subject, filter.Predicates)+r.byThen("v.changed_at")+
		when(filter.ClaimIDs != nil, "c.id = ANY(@ids)")+
		when(filter.After != nil, "(v.changed_at, v.event_id) > (@after_at, @after_event)")+`
		ORDER BY v.changed_at, v.event_id`+limit(filter.Limit),
		r.args(pgx.NamedArgs{
			"ids": numbers(filter.ClaimIDs), "subject": filter.Subject, "predicates": filter.Predicates,
			"after_at": after.At, "after_event": after.EventID, "limit": filter.Limit,
		}))
}

func scanClaimEvent(row pgx.CollectableRow) (e memory.ClaimEvent, err error) {
	err = row.Scan(&e.EventID, &e.Type, &e.ClaimID, &e.Revision, &e.State, &e.Actor, &e.At, &e.ConflictID,
		&e.Supersedes, &e.SupersededBy, &e.Relation, &e.To, &e.Reason, &e.Text, (*[]byte)(&e.Value))
	return e, err
}

func (r reader) Retirements(ctx context.Context, id memory.ID) (map[string]time.Time, error) {
	type retirement struct {
		ChunkID string
		At      time.Time
	}
	rows, err := store.All(ctx, r.q, pgx.RowToStructByPos[retirement], `SELECT x.chunk_id, x.retired_at FROM claim_citations x
		WHERE `+own("x")+` AND x.claim_id = @id AND x.retired_at IS NOT NULL`, r.args(pgx.NamedArgs{"id": int64(id)}))
	retiredAt := map[string]time.Time{}
	for _, row := range rows {
		retiredAt[row.ChunkID] = row.At
	}
	return retiredAt, err
}

func (r reader) Counts(ctx context.Context, now time.Time) (counts memory.Counts, err error) {
	var batch pgx.Batch
	batch.Queue(`SELECT
		(SELECT count(*) FROM claims c`+r.joinState("claim", "c.id")+`
			WHERE `+r.visible("c")+` AND `+wholeProject+` AND `+isCurrent+` AND (c.valid_to IS NULL OR c.valid_to > @now)),
		(SELECT count(*) FROM conflicts k`+r.joinState("conflict", "k.id")+`
			WHERE `+r.visible("k")+` AND `+isOpen+` AND `+r.isLive()+`)`, r.args(pgx.NamedArgs{"now": now})).
		QueryRow(func(row pgx.Row) error { return row.Scan(&counts.CurrentClaims, &counts.OpenConflicts) })
	err = r.q.Send(ctx, &batch)
	return counts, err
}
