// Package schema builds the database: its logins, its tables and their grants.
package schema

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/migrations"
)

const createHistory = `CREATE TABLE IF NOT EXISTS schema_migrations (
	version    int8 PRIMARY KEY,
	name       text NOT NULL,
	additive   boolean NOT NULL,
	applied_at timestamptz NOT NULL DEFAULT now()
)`

type applied struct {
	Version  int
	Name     string
	Additive bool
}

// Migrate applies the pending migrations and returns their names. It is safe to
// run twice at once, and to run again after a crash.
func Migrate(ctx context.Context, db *store.DB) (names []string, err error) {
	known, err := migrations.For(string(db.Engine))
	if err != nil {
		return nil, err
	}
	err = exclusively(ctx, db, migrationLock, func(conn *pgx.Conn) error {
		if _, err := conn.Exec(ctx, createHistory); err != nil {
			return fmt.Errorf("create the migration history: %w", err)
		}
		history, err := readHistory(ctx, db)
		if err != nil {
			return err
		}
		pending, err := pendingAfter(history, known)
		if err != nil {
			return err
		}
		for _, migration := range pending {
			if err := apply(ctx, conn, db.Engine, migration); err != nil {
				return fmt.Errorf("apply migration %s: %w", migration.Name, err)
			}
			names = append(names, migration.Name)
		}
		return nil
	})
	return names, err
}

// Check returns the schema's version if this build can serve on it: all of its
// own migrations are applied, in an unbroken run, and any later ones are additive.
func Check(ctx context.Context, db *store.DB) (version int, err error) {
	known, err := migrations.For(string(db.Engine))
	if err != nil {
		return 0, err
	}
	history, err := readHistory(ctx, db)
	if err != nil {
		return 0, err
	}
	pending, err := pendingAfter(history, known)
	if err != nil {
		return 0, err
	}
	if len(pending) > 0 {
		return 0, mismatch("migration %s has not been applied; run `fleetline migrate`", pending[0].Name)
	}
	return history[len(history)-1].Version, nil
}

func readHistory(ctx context.Context, db *store.DB) ([]applied, error) {
	history, err := store.All(ctx, db, pgx.RowToStructByPos[applied],
		`SELECT version, name, additive FROM schema_migrations ORDER BY version`)
	if store.IsMissingTable(err) {
		return nil, nil
	}
	return history, err
}

func pendingAfter(history []applied, known []migrations.Migration) ([]migrations.Migration, error) {
	for i, step := range history {
		switch {
		case i < len(known) && step.Name != known[i].Name:
			return nil, mismatch("the migration history has %s where %s belongs; restore the database from a backup",
				step.Name, known[i].Name)
		case i >= len(known) && step.Version != history[i-1].Version+1:
			return nil, mismatch("the migration history has a gap before %s; restore the database from a backup", step.Name)
		case i >= len(known) && !step.Additive:
			return nil, mismatch("the database has migration %s, which this version cannot serve on; upgrade Fleetline", step.Name)
		}
	}
	return known[min(len(history), len(known)):], nil
}

func mismatch(format string, args ...any) error {
	return fault.New(fault.Unavailable, "schema_mismatch", format, args...)
}

func apply(ctx context.Context, conn *pgx.Conn, engine store.Engine, migration migrations.Migration) error {
	atomic := dialectOf(engine).AtomicDDL()
	statements := migration.Statements()
	if atomic {
		statements = slices.Insert(statements, 0, "BEGIN")
	}
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	_, err := conn.Exec(ctx, `INSERT INTO schema_migrations (version, name, additive) VALUES ($1, $2, $3)`,
		migration.Version, migration.Name, migration.Additive)
	if err == nil && atomic {
		_, err = conn.Exec(ctx, "COMMIT")
	}
	return err
}
