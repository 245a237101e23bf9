package memorydb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/searchdb"
)

func (w writer) EraseClaim(id memory.ID) {
	w.Write(`DELETE FROM claim_contents WHERE tenant = $1 AND project = $2 AND claim_id = $3`, w.scoped(int64(id))...)
	w.Write(`DELETE FROM claim_citations WHERE tenant = $1 AND project = $2 AND claim_id = $3`, w.scoped(int64(id))...)
	searchdb.EraseClaim(w.Tx, w.caller, int64(id))
}

const eraseReasons = `
	WITH its_conflicts AS (
		SELECT conflict_id FROM conflict_members WHERE claim_id = @id AND tenant = @tenant AND project = @project
	), quoting AS (
		-- Its own revisions,
		SELECT claim_id, revision FROM claim_versions WHERE claim_id = @id AND tenant = @tenant AND project = @project
		UNION -- the one that superseded its predecessor,
		SELECT claim_id, revision FROM claim_versions
		WHERE tenant = @tenant AND project = @project AND superseded_by = @id AND type = 'claim.superseded' AND claim_id = (
			SELECT supersedes FROM claim_versions WHERE claim_id = @id AND tenant = @tenant AND project = @project AND revision = 1)
		UNION -- and the retractions that resolved one of its conflicts.
		SELECT v.claim_id, v.revision FROM conflict_members m
		JOIN LATERAL (
			SELECT * FROM claim_versions v
			WHERE v.claim_id = m.claim_id AND v.tenant = @tenant AND v.project = @project
				AND v.conflict_id = m.conflict_id AND v.state = 'retracted' LIMIT 1
		) v ON true
		WHERE m.conflict_id IN (SELECT conflict_id FROM its_conflicts) AND m.tenant = @tenant AND m.project = @project
	), of_claims AS (
		DELETE FROM claim_reasons
		WHERE (claim_id, revision) IN (SELECT claim_id, revision FROM quoting) AND tenant = @tenant AND project = @project
		RETURNING claim_id
	), of_conflicts AS (
		DELETE FROM conflict_reasons
		WHERE conflict_id IN (SELECT conflict_id FROM its_conflicts) AND tenant = @tenant AND project = @project
		RETURNING conflict_id
	)
	SELECT c.id, c.private_to FROM of_claims e
	JOIN LATERAL (SELECT * FROM claims c WHERE c.id = e.claim_id AND c.tenant = @tenant AND c.project = @project LIMIT 1) c ON true
	UNION
	SELECT k.id, k.private_to FROM of_conflicts e
	JOIN LATERAL (SELECT * FROM conflicts k WHERE k.tenant = @tenant AND k.project = @project AND k.id = e.conflict_id LIMIT 1) k ON true`

func (w writer) EraseReasons(ctx context.Context, id memory.ID) ([]memory.Entity, error) {
	return store.All(ctx, w.Tx, pgx.RowToStructByPos[memory.Entity], eraseReasons, w.args(pgx.NamedArgs{"id": int64(id)}))
}

// selectEarlierVersions uses UNION, which also ends a loop that an edited import may hold.
const selectEarlierVersions = `
	WITH RECURSIVE versions (id) AS (
		SELECT @id::int8
		UNION
		SELECT v.supersedes FROM versions
		JOIN claim_versions v ON v.claim_id = versions.id AND v.tenant = @tenant AND v.project = @project AND v.revision = 1
		WHERE v.supersedes <> 0
	)
	SELECT id FROM versions WHERE id <> @id`

func (w writer) EarlierVersions(ctx context.Context, id memory.ID) ([]memory.ID, error) {
	return store.All(ctx, w.Tx, pgx.RowTo[memory.ID], selectEarlierVersions, w.args(pgx.NamedArgs{"id": int64(id)}))
}
