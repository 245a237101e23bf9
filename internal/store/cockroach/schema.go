package cockroach

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
)

// Schema is this engine's part in building a database. Package schema documents its methods.
type Schema struct{}

// AtomicDDL is false: the engine commits before each DDL statement.
func (Schema) AtomicDDL() bool { return false }

// WithLock uses a lease, because the engine's advisory lock calls succeed without locking anything.
func (Schema) WithLock(ctx context.Context, db *store.DB, conn *pgx.Conn, lock int64, work func() error) error {
	return underLease(ctx, db, lock, leaseTerm, func(held context.Context) error {
		// Closing the connection is what stops work once the lease is lost.
		defer context.AfterFunc(held, func() { _ = conn.PgConn().Conn().Close() })()
		return work()
	})
}

// Prepare has nothing to do: vectors are built in, and the feed needs only its privilege on the outbox.
func (Schema) Prepare(context.Context, *pgx.Conn, string) error { return nil }

// Privileges adds the one that a changefeed needs.
func (Schema) Privileges() (onTables []string, forFeed string) {
	return []string{"SELECT", "INSERT", "UPDATE", "DELETE"}, "CHANGEFEED"
}

// CreateView has no security barrier to ask for.
func (Schema) CreateView(name, query string) []string {
	return []string{"CREATE OR REPLACE VIEW " + name + " AS " + query}
}

// SelectIntactViews can only tell that a view exists.
func (Schema) SelectIntactViews() string {
	return `SELECT c.relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1`
}

// DisconnectUser reaches the sessions on every node.
func (Schema) DisconnectUser() string {
	return `CANCEL SESSIONS IF EXISTS (SELECT session_id FROM [SHOW CLUSTER SESSIONS] WHERE user_name = $1)`
}

// Placement reads the database's regions, and its last backup job.
func (Schema) Placement(ctx context.Context, db *store.DB) (placement store.Placement, err error) {
	placement.Regions, err = store.All(ctx, db, pgx.RowToStructByPos[store.Region],
		`SELECT region, coalesce(array_length(zones, 1), 0) FROM [SHOW REGIONS FROM DATABASE] ORDER BY region`)
	if err != nil {
		return placement, err
	}
	err = db.Pool.QueryRow(ctx, `SELECT coalesce((SELECT survival_goal FROM [SHOW SURVIVAL GOAL FROM DATABASE]), ''),
		(SELECT max(finished) FROM [SHOW JOBS] WHERE job_type = 'BACKUP' AND status = 'succeeded')`).
		Scan(&placement.SurvivalGoal, &placement.LastBackup)
	return placement, err
}
