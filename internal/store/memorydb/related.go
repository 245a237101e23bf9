package memorydb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
)

// maxRepeats bounds the claims that are looked at for one key, or for one text.
const maxRepeats = 300

// selectPossibleRepeats may name claims that the caller cannot see. Reading them then leaves those out.
const selectPossibleRepeats = `
	SELECT same_key.claim_id FROM claim_states asked
	JOIN LATERAL (
		SELECT s.claim_id FROM claim_states s
		WHERE s.match_key = asked.match_key AND s.tenant = @tenant AND s.project = @project
			AND s.state IN ('active', 'disputed') AND s.claim_id <> asked.claim_id
		LIMIT @limit
	) same_key ON true
	WHERE asked.claim_id = ANY(@ids) AND asked.tenant = @tenant AND asked.project = @project AND asked.match_key <> ''
	UNION
	SELECT same_text.claim_id FROM claim_contents asked
	JOIN LATERAL (
		SELECT t.claim_id FROM claim_contents t
		WHERE t.text_digest = asked.text_digest AND t.tenant = @tenant AND t.project = @project AND t.claim_id <> asked.claim_id
		LIMIT @limit
	) same_text ON true
	WHERE asked.claim_id = ANY(@ids) AND asked.tenant = @tenant AND asked.project = @project`

func (r reader) PossibleRepeats(ctx context.Context, ids []memory.ID) ([]memory.ID, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return store.All(ctx, r.q, pgx.RowTo[memory.ID], selectPossibleRepeats, r.args(pgx.NamedArgs{"ids": numbers(ids), "limit": maxRepeats}))
}

// selectDisputedRepeats works out the text's digest as the column text_digest does.
const selectDisputedRepeats = `
	SELECT candidate.claim_id FROM (
		(SELECT claim_id FROM claim_states
		WHERE match_key = nullif(@match_key, '') AND tenant = @tenant AND project = @project AND state IN ('active', 'disputed')
		LIMIT @limit)
		UNION
		(SELECT claim_id FROM claim_contents
		WHERE text_digest = md5(rtrim(regexp_replace(lower(@text::text), '\s+', ' ', 'g'), '.! ')) AND tenant = @tenant AND project = @project
		LIMIT @limit)
	) candidate
	JOIN LATERAL (
		SELECT 1 FROM conflict_members m
		JOIN LATERAL (
			SELECT k.detector FROM conflicts k WHERE k.tenant = @tenant AND k.project = @project AND k.id = m.conflict_id LIMIT 1
		) k ON k.detector = 'disputed_by_agent'
		JOIN LATERAL (
			SELECT s.state FROM conflict_states s WHERE s.tenant = @tenant AND s.project = @project AND s.conflict_id = m.conflict_id LIMIT 1
		) s ON s.state = 'open'
		WHERE m.claim_id = candidate.claim_id AND m.tenant = @tenant AND m.project = @project AND m.left_revision IS NULL LIMIT 1
	) disputed ON true`

func (r reader) DisputedRepeats(ctx context.Context, key memory.Key, text string) ([]memory.ID, error) {
	return store.All(ctx, r.q, pgx.RowTo[memory.ID], selectDisputedRepeats,
		r.args(pgx.NamedArgs{"match_key": key.Matched().String(), "text": text, "limit": maxRepeats}))
}

const selectRulings = `
	SELECT v.conflict_id, v.actor, v.changed_at, coalesce(w.reason, ''), v.claim_id, ''
	FROM (
		-- The members of the key's conflicts,
		(SELECT m.claim_id FROM conflicts k
		JOIN conflict_members m ON m.conflict_id = k.id AND m.tenant = @tenant AND m.project = @project
		WHERE k.tenant = @tenant AND k.project = @project AND k.match_key = (
			SELECT nullif(match_key, '') FROM claim_states WHERE claim_id = @id AND tenant = @tenant AND project = @project)
		ORDER BY m.joined_revision DESC LIMIT @limit)
		UNION -- the claims with the same text,
		(SELECT claim_id FROM claim_contents WHERE tenant = @tenant AND project = @project AND text_digest = (
			SELECT text_digest FROM claim_contents WHERE claim_id = @id AND tenant = @tenant AND project = @project)
		LIMIT @limit)
		UNION -- and those that the caller names.
		SELECT claim_id FROM unnest(@others::int8[]) AS named (claim_id)
	) candidate
	JOIN LATERAL (
		SELECT * FROM claim_versions v
		WHERE v.claim_id = candidate.claim_id AND v.tenant = @tenant AND v.project = @project
			AND v.state = 'retracted' AND v.conflict_id <> 0 LIMIT 1
	) v ON true
	LEFT JOIN LATERAL (
		SELECT w.reason FROM claim_reasons w
		WHERE w.claim_id = v.claim_id AND w.tenant = @tenant AND w.project = @project AND w.revision = v.revision LIMIT 1
	) w ON true
	ORDER BY v.changed_at DESC LIMIT 50`

func (r reader) Rulings(ctx context.Context, id memory.ID, others []memory.ID) ([]memory.Ruling, error) {
	return store.All(ctx, r.q, pgx.RowToStructByPos[memory.Ruling], selectRulings,
		r.args(pgx.NamedArgs{"id": int64(id), "others": numbers(others), "limit": maxRepeats}))
}
