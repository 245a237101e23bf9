package schema

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/migrations"
)

// ReadPlacement asks the engine where its data is kept, and when it was last backed up.
func ReadPlacement(ctx context.Context, db *store.DB) (store.Placement, error) {
	return dialectOf(db.Engine).Placement(ctx, db)
}

// SpreadOverRegions applies the multi-region overlay. It has not run on a cluster.
func SpreadOverRegions(ctx context.Context, adminURL string, regions []string, homes map[string]string) error {
	notCockroach := errors.New("regions need a CockroachDB cluster in FLEETLINE_DATABASE_URL; leave --regions out for PostgreSQL")
	if adminURL == "" {
		return notCockroach
	}
	admin, err := store.Open(ctx, adminURL)
	if err != nil {
		return err
	}
	defer admin.Close()
	if admin.Engine != store.Cockroach {
		return notCockroach
	}
	overlay, err := migrations.Overlay(admin.Pool.Config().ConnConfig.Database, regions, homes)
	if err != nil {
		return err
	}
	return exclusively(ctx, admin, provisionLock, func(conn *pgx.Conn) error {
		if err := run(ctx, conn, admin.Engine, overlay.Statements()); err != nil {
			return fmt.Errorf("apply the regions overlay: %w", err)
		}
		return nil
	})
}
