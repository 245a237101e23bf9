package searchdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
)

// ProjectModel is the model that a project records. PreviousModel is set while it is being moved.
type ProjectModel struct{ Tenant, Project, Model, PreviousModel string }

// ProjectModels lists every project that has been written to.
func ProjectModels(ctx context.Context, db *store.DB) ([]ProjectModel, error) {
	return store.All(ctx, db, pgx.RowToStructByPos[ProjectModel],
		`SELECT tenant, project, model, previous_model FROM search_models ORDER BY tenant, project`)
}
