package schema

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
)

// Advisory lock ids: arbitrary, but fixed for good.
const (
	migrationLock int64 = 0x666c656574_01
	provisionLock int64 = 0x666c656574_02
)

// exclusively runs work while no other process holds lock. The connection is
// its own, and closing it releases the lock and rolls back what was left open.
func exclusively(ctx context.Context, db *store.DB, lock int64, work func(*pgx.Conn) error) error {
	pooled, err := db.Pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	conn := pooled.Hijack()
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, lock); err != nil {
		return fmt.Errorf("wait for another migrator: %w", err)
	}
	return work(conn)
}
