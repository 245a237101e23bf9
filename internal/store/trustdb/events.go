package trustdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
)

// These read a database of any release.

// Events returns every tenant's events of some types, oldest first and without their facts.
func (s Store) Events(ctx context.Context, types ...string) ([]event.Event, error) {
	scan := func(row pgx.CollectableRow) (e event.Event, err error) {
		err = row.Scan(&e.ID, &e.Tenant, &e.Project, &e.Agent, &e.Audience, &e.Type, &e.SubjectID, &e.OccurredAt)
		return e, err
	}
	return store.All(ctx, s.DB, scan, `SELECT id, tenant, project, agent, audience, type, subject_id, occurred_at
		FROM outbox WHERE type = ANY($1) ORDER BY occurred_at, id`, types)
}

// FoundedAt returns when the first tenant was made, which tells an instance and its copies from any other.
func (s Store) FoundedAt(ctx context.Context) (time.Time, error) {
	at, _, err := store.One(ctx, s.DB, pgx.RowTo[time.Time], `SELECT created_at FROM tenants ORDER BY created_at LIMIT 1`)
	return at, err
}

// ProjectIdentity tells a project from any other, even from one that has had its name.
type ProjectIdentity struct {
	Tenant, Name  string
	CreatedMicros int64
}

// AllProjects returns every tenant's projects.
func (s Store) AllProjects(ctx context.Context) ([]ProjectIdentity, error) {
	scan := func(row pgx.CollectableRow) (p ProjectIdentity, err error) {
		var createdAt time.Time
		err = row.Scan(&p.Tenant, &p.Name, &createdAt)
		p.CreatedMicros = createdAt.UnixMicro()
		return p, err
	}
	return store.All(ctx, s.DB, scan, `SELECT tenant, name, created_at FROM projects ORDER BY tenant, name`)
}
