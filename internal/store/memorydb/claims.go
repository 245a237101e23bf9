package memorydb

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
)

// selectClaims reads claims by id, each at the revision that the view sees.
const selectClaims = `
	SELECT c.id, c.project, c.kind, c.subject, c.predicate, c.claim_key, c.polarity, c.many_valued, c.confidence,
		c.valid_from, c.valid_to, c.actor, c.private_to, c.created_at,
		CASE WHEN s.state = 'disputed' AND its_conflicts.all_lapsed THEN 'active' ELSE s.state END,
		s.revision, s.superseded_by, s.changed_at, t.value_digest IS NOT NULL,
		left(t.text, @text_runes::int4),
		CASE WHEN octet_length(t.value) <= @value_bytes::int4 THEN t.value END,
		CASE WHEN @abridge::bool THEN '[]' ELSE t.support END,
		coalesce(length(t.text) > @text_runes::int4, false),
		coalesce(octet_length(t.value) > @value_bytes::int4, false),
		its_conflicts.open_ids, its_relations.relations, its_relations.related_to
	FROM claims c
	JOIN LATERAL (
		SELECT * FROM claim_versions v
		WHERE v.claim_id = c.id AND v.tenant = @tenant AND v.project = @project AND v.changed_at <= @as_of
		ORDER BY v.revision DESC LIMIT 1
	) s ON true
	LEFT JOIN LATERAL (
		SELECT * FROM claim_contents t WHERE t.claim_id = c.id AND t.tenant = @tenant AND t.project = @project LIMIT 1
	) t ON true
	JOIN LATERAL (
		SELECT array_agg(v.relation ORDER BY v.revision) AS relations, array_agg(v.related_to ORDER BY v.revision) AS related_to
		FROM claim_versions v
		WHERE v.claim_id = c.id AND v.tenant = @tenant AND v.project = @project AND v.revision <= s.revision AND v.related_to <> 0
	) its_relations ON true
	JOIN LATERAL (
		SELECT array_agg(k.id ORDER BY k.detected_at) FILTER (WHERE NOT ks.lapsed) AS open_ids,
			bool_and(ks.lapsed) FILTER (WHERE k.private_to = c.private_to) AS all_lapsed
		FROM conflict_members m
		JOIN LATERAL (
			SELECT * FROM conflicts k WHERE k.tenant = @tenant AND k.project = @project AND k.id = m.conflict_id LIMIT 1
		) k ON true
		JOIN LATERAL (
			SELECT v.revision, v.state, coalesce(v.lapses_at <= @lapsed_by, false) AS lapsed FROM conflict_versions v
			WHERE v.tenant = @tenant AND v.project = @project AND v.conflict_id = k.id AND v.changed_at <= @as_of
			ORDER BY v.revision DESC LIMIT 1
		) ks ON true
		WHERE m.claim_id = c.id AND m.tenant = @tenant AND m.project = @project
			AND m.joined_revision <= ks.revision AND (m.left_revision IS NULL OR m.left_revision > ks.revision)
			AND ks.state = 'open' AND (k.private_to IN ('', @agent) OR @everyone)
			AND NOT EXISTS (
				SELECT 1 FROM conflict_successions n
				WHERE n.tenant = @tenant AND n.project = @project AND n.conflict_id = k.id AND n.replaced_at <= @as_of)
	) its_conflicts ON true
	WHERE c.id = ANY(@ids) AND c.tenant = @tenant AND c.project = @project AND (c.private_to IN ('', @agent) OR @everyone)
	ORDER BY c.created_at DESC, c.id DESC`

func (r reader) Claims(ctx context.Context, filter memory.ClaimFilter) (_ []memory.Claim, err error) {
	ids := filter.IDs
	if ids == nil {
		if ids, err = r.listClaims(ctx, filter); err != nil {
			return nil, err
		}
	}
	textRunes, valueBytes := math.MaxInt32, math.MaxInt32
	if filter.Abridge {
		textRunes, valueBytes = memory.AbridgedTextRunes, memory.AbridgedValueBytes
	}
	return store.All(ctx, r.q, scanClaim, selectClaims,
		r.args(pgx.NamedArgs{"ids": numbers(ids), "abridge": filter.Abridge, "text_runes": textRunes, "value_bytes": valueBytes}))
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

const selectStaleTimes = `
	SELECT chunk_id, retired_at FROM claim_citations
	WHERE claim_id = @id AND tenant = @tenant AND project = @project AND retired_at IS NOT NULL`

func (r reader) StaleTimes(ctx context.Context, id memory.ID) (map[string]time.Time, error) {
	type staleCitation struct {
		ChunkID string
		At      time.Time
	}
	rows, err := store.All(ctx, r.q, pgx.RowToStructByPos[staleCitation], selectStaleTimes, r.args(pgx.NamedArgs{"id": int64(id)}))
	staleAt := map[string]time.Time{}
	for _, row := range rows {
		staleAt[row.ChunkID] = row.At
	}
	return staleAt, err
}
