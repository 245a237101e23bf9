package schema

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/migrations"
)

// Region is one of the places that hold the database.
type Region struct {
	Name string
	// Zones counts those in which the cluster has nodes.
	Zones int64
}

// Placement is what the engine tells of where its data is kept.
type Placement struct {
	// Regions is empty for a database in one place.
	Regions []Region
	// SurvivalGoal is "zone" or "region" where there are regions.
	SurvivalGoal string
	// LastBackup is nil where the engine does not tell. On PostgreSQL it is the last archived WAL file.
	LastBackup *time.Time
	// BackupFailing says that the latest attempt failed.
	BackupFailing bool
}

// ReadPlacement asks the engine. Its CockroachDB half has not run on a cluster.
func ReadPlacement(ctx context.Context, db *store.DB) (placement Placement, err error) {
	if db.Engine == store.Postgres {
		err = db.Pool.QueryRow(ctx, `SELECT last_archived_time, coalesce(last_failed_time > coalesce(last_archived_time, '-infinity'), false)
			FROM pg_stat_archiver`).Scan(&placement.LastBackup, &placement.BackupFailing)
		return placement, err
	}
	placement.Regions, err = store.All(ctx, db, pgx.RowToStructByPos[Region],
		`SELECT region, coalesce(array_length(zones, 1), 0) FROM [SHOW REGIONS FROM DATABASE] ORDER BY region`)
	if err != nil {
		return placement, err
	}
	err = db.Pool.QueryRow(ctx, `SELECT coalesce((SELECT survival_goal FROM [SHOW SURVIVAL GOAL FROM DATABASE]), ''),
		(SELECT max(finished) FROM [SHOW JOBS] WHERE job_type = 'BACKUP' AND status = 'succeeded')`).
		Scan(&placement.SurvivalGoal, &placement.LastBackup)
	return placement, err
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
