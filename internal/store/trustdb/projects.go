package trustdb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/trust"
)

// AddProject creates a project, and its tenant, if they are new.
func (s Store) AddProject(ctx context.Context, tenant, project string) error {
	return s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		return addProject(ctx, tx, tenant, project)
	})
}

func addProject(ctx context.Context, tx *store.Tx, tenant, project string) error {
	tx.Write(`INSERT INTO tenants (name, created_at) VALUES ($1, now()) ON CONFLICT (name) DO NOTHING`, tenant)
	tx.Write(`INSERT INTO projects (tenant, name, created_at) VALUES ($1, $2, now()) ON CONFLICT (tenant, name) DO NOTHING`,
		tenant, project)
	found, _, err := findProject(ctx, tx, tenant, project)
	if err != nil {
		return err
	}
	return found.CheckOpen()
}

// Tenants returns every tenant's name.
func (s Store) Tenants(ctx context.Context) ([]string, error) {
	return store.All(ctx, s.DB, pgx.RowTo[string], `SELECT name FROM tenants ORDER BY name`)
}

// HasProject reports whether the login can see a project. The publication login sees only published ones.
func (s Store) HasProject(ctx context.Context, tenant, project string) (bool, error) {
	_, found, err := store.One(ctx, s.DB, pgx.RowTo[string], `SELECT name FROM projects WHERE tenant = $1 AND name = $2`, tenant, project)
	return found, err
}

const selectProjects = `SELECT p.name, p.created_at, shown.project IS NOT NULL, p.deleted_at
	FROM projects p LEFT JOIN published_projects shown ON shown.tenant = p.tenant AND shown.project = p.name WHERE p.tenant = $1`

func findProject(ctx context.Context, q store.Querier, tenant, name string) (trust.Project, bool, error) {
	return store.One(ctx, q, pgx.RowToStructByPos[trust.Project], selectProjects+` AND p.name = $2`, tenant, name)
}

// Project implements trust.TenantStore.
func (s Store) Project(ctx context.Context, tenant, name string) (trust.Project, bool, error) {
	return findProject(ctx, s.DB, tenant, name)
}

// Projects implements trust.TenantStore.
func (s Store) Projects(ctx context.Context, tenant string) ([]trust.Project, error) {
	return store.All(ctx, s.DB, pgx.RowToStructByPos[trust.Project], selectProjects+` ORDER BY p.name`, tenant)
}

// SetPublished implements trust.TenantStore.
func (s Store) SetPublished(ctx context.Context, project string, published bool, changed event.Event) error {
	statement := `DELETE FROM published_projects WHERE tenant = $1 AND project = $2`
	if published {
		statement = `INSERT INTO published_projects (tenant, project) VALUES ($1, $2) ON CONFLICT (tenant, project) DO NOTHING`
	}
	return s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		if affected, err := store.Exec(ctx, tx, statement, changed.Tenant, project); err != nil || affected == 0 {
			return err
		}
		return tx.Append(changed)
	})
}
