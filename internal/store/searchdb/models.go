package searchdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/store"
)

// ProjectModel is the model that a project records.
type ProjectModel struct{ Tenant, Project, Model string }

// ProjectModels lists every project that has been written to.
func ProjectModels(ctx context.Context, db *store.DB) ([]ProjectModel, error) {
	return store.All(ctx, db, pgx.RowToStructByPos[ProjectModel],
		`SELECT tenant, project, model FROM search_models ORDER BY tenant, project`)
}

// Models implements search.Store.
func (s Store) Models(ctx context.Context, caller scope.Caller) (models search.Models, err error) {
	var batch pgx.Batch
	queueModels(&batch, caller, &models)
	err = s.DB.Send(ctx, &batch)
	return models, err
}

func queueModels(batch *pgx.Batch, caller scope.Caller, into *search.Models) {
	queueEach(batch, []any{&into.Current, &into.Previous}, func() {},
		`SELECT model, previous_model FROM search_models WHERE tenant = $1 AND project = $2`, scoped(caller)...)
}

// SetFirstModel fails on the primary key if a claim has just started the project, and the edit then runs again.
func (c projectTx) SetFirstModel(model string) {
	c.Write(`INSERT INTO search_models (tenant, project, model, previous_model) VALUES ($1, $2, $3, '')`, scoped(c.caller, model)...)
}

func (c projectTx) SetModels(models search.Models) {
	c.Write(`UPDATE search_models SET model = $3, previous_model = $4 WHERE tenant = $1 AND project = $2`,
		scoped(c.caller, models.Current, models.Previous)...)
}
