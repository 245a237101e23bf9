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
	publication := logins.role(grants.Publication)
	statements := []string{
		"CREATE SCHEMA IF NOT EXISTS " + grants.PublishedSchema,
		"GRANT USAGE ON SCHEMA " + grants.PublishedSchema + " TO " + publication,
	}
	for _, view := range grants.PublishedViews() {
		query := fmt.Sprintf("SELECT t.* FROM public.%s t WHERE %s", view.Table, view.Where)
		statements = append(statements, dialectOf(migrator.Engine).CreateView(grants.PublishedSchema+"."+view.Table, query)...)
	}
	return run(ctx, migrator.Pool, migrator.Engine, statements)
}

// ChangedViews names the published views that are missing or, on PostgreSQL, not as provisioning left them.
func ChangedViews(ctx context.Context, db *store.DB) (changed []string, err error) {
	intact, err := store.All(ctx, db, pgx.RowTo[string], dialectOf(db.Engine).SelectIntactViews(), grants.PublishedSchema)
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
