package schema

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
)

func publishViews(ctx context.Context, migrator *store.DB, logins Logins) error {
	// Without the barrier, a query's own functions could be shown rows before the view's filter.
	barrier := "WITH (security_barrier)"
	if migrator.Engine == store.Cockroach {
		barrier = ""
	}
	publication := logins.role(grants.Publication)
	statements := []string{
		"CREATE SCHEMA IF NOT EXISTS " + grants.PublishedSchema,
		"GRANT USAGE ON SCHEMA " + grants.PublishedSchema + " TO " + publication,
	}
	for _, view := range grants.PublishedViews() {
		statements = append(statements, fmt.Sprintf("CREATE OR REPLACE VIEW %s.%s %s AS SELECT t.* FROM public.%[2]s t WHERE %[4]s",
			grants.PublishedSchema, view.Table, barrier, view.Where))
		if migrator.Engine == store.Postgres {
			// The engine rewrites a definition, so its own wording is kept for ChangedViews to compare with.
			statements = append(statements, fmt.Sprintf(
				`DO $$ BEGIN EXECUTE format('COMMENT ON VIEW %s.%s IS %%L', pg_get_viewdef('%[1]s.%[2]s'::regclass)); END $$`,
				grants.PublishedSchema, view.Table))
		}
	}
	return run(ctx, migrator.Pool, migrator.Engine, statements)
}

// ChangedViews names the published views that are missing or, on PostgreSQL, not as provisioning left them.
func ChangedViews(ctx context.Context, db *store.DB) (changed []string, err error) {
	query := `SELECT c.relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1`
	if db.Engine == store.Postgres {
		query += ` AND 'security_barrier=true' = ANY(c.reloptions) AND obj_description(c.oid, 'pg_class') = pg_get_viewdef(c.oid)`
	}
	intact, err := store.All(ctx, db, pgx.RowTo[string], query, grants.PublishedSchema)
	if err != nil {
		return nil, err
	}
	for _, view := range grants.PublishedViews() {
		if !slices.Contains(intact, view.Table) {
			changed = append(changed, grants.PublishedSchema+"."+view.Table)
		}
	}
	return changed, nil
}
