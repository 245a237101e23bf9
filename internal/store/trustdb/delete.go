package trustdb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/trust"
)

const inProject = ` WHERE tenant = $1 AND project = $2`

// A committed route that is past its due time has expired, whether or not its row says so yet.
const selectHoldings = `SELECT $2::text,
	(SELECT count(*) FROM chunks` + inProject + `),
	(SELECT count(*) FROM claims` + inProject + `),
	(SELECT count(*) FROM conflicts` + inProject + `),
	(SELECT count(*) FROM api_keys` + inProject + `),
	(SELECT count(*) FROM routes` + inProject + `),
	(SELECT count(*) FROM episodes` + inProject + `),
	ARRAY(SELECT id FROM routes` + inProject + ` AND (state = 'active' OR (state = 'committed' AND due_at >= $3)) ORDER BY id),
	EXISTS (SELECT 1 FROM projects WHERE tenant = $1 AND name = $2)`

// Holdings implements trust.DeletionStore.
func (s Store) Holdings(ctx context.Context, tenant, project string, now time.Time) (trust.Holdings, error) {
	holdings, _, err := store.One(ctx, s.DB, pgx.RowToStructByPos[trust.Holdings], selectHoldings, tenant, project, now)
	return holdings, err
}

// RevokeProjectKeys implements trust.DeletionStore.
func (s Store) RevokeProjectKeys(ctx context.Context, tenant, project string, revoked func(keyID string) event.Event) (count int, err error) {
	err = s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		ids, err := store.All(ctx, tx, pgx.RowTo[string], `INSERT INTO key_revocations (key_id, revoked_at)
			SELECT id, now() FROM api_keys`+inProject+` ON CONFLICT (key_id) DO NOTHING RETURNING key_id::text`, tenant, project)
		if count = len(ids); err != nil {
			return err
		}
		for _, id := range ids {
			if err := tx.Append(revoked(id)); err != nil {
				return err
			}
		}
		return nil
	})
	return count, err
}

// DeleteProject implements trust.DeletionStore.
func (s Store) DeleteProject(ctx context.Context, deleted event.Event, check func(trust.Holdings) error) (holdings trust.Holdings, err error) {
	tenant, project := deleted.Tenant, deleted.SubjectID
	err = s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		holdings, _, err = store.One(ctx, tx, pgx.RowToStructByPos[trust.Holdings], selectHoldings, tenant, project, deleted.OccurredAt)
		if err != nil {
			return err
		}
		if err := check(holdings); err != nil {
			return err
		}
		// The audit excuses the rows of events up to this one's time, so a server whose clock is ahead must not fall outside it.
		deleted := deleted
		deleted.OccurredAt, _, err = store.One(ctx, tx, pgx.RowTo[time.Time],
			`SELECT greatest(max(occurred_at), $3) FROM outbox`+inProject, tenant, project, deleted.OccurredAt)
		if err != nil {
			return err
		}
		tx.Write(`DELETE FROM key_revocations WHERE key_id IN (SELECT id FROM api_keys`+inProject+`)`, tenant, project)
		for _, table := range slices.Concat(grants.MemoryTables(), []string{"api_keys", "published_projects", "sockets", "vehicles", "route_sources", "positions", "tracks", "lessons"}) {
			tx.Write(`DELETE FROM `+table+inProject, tenant, project)
		}
		// A saved reply's key starts with its project and a tab.
		tx.Write(`DELETE FROM idempotency_keys WHERE tenant = $1 AND strpos(key, $2) = 1`, tenant, project+"\t")
		if holdings.HasFlown() {
			tx.Write(`UPDATE projects SET deleted_at = $3 WHERE tenant = $1 AND name = $2`, tenant, project, deleted.OccurredAt)
		} else {
			tx.Write(`DELETE FROM projects WHERE tenant = $1 AND name = $2`, tenant, project)
		}
		deleted.Facts = map[string]any{
			"chunks": holdings.Chunks, "claims": holdings.Claims, "conflicts": holdings.Conflicts, "keys": holdings.Keys,
			"routes_kept": holdings.Routes, "episodes_kept": holdings.Episodes,
		}
		return tx.Append(deleted)
	})
	return holdings, err
}
