package trustdb

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
)

// These read a database of any release.

const eventsPerPage = 10_000

// EventsNotIn returns every tenant's events that another database lacks, oldest first and without their facts.
func (s Store) EventsNotIn(ctx context.Context, other Store) (events []event.Event, err error) {
	scan := func(row pgx.CollectableRow) (e event.Event, err error) {
		err = row.Scan(&e.ID, &e.Tenant, &e.Project, &e.Agent, &e.Audience, &e.Type, &e.SubjectID, &e.OccurredAt)
		return e, err
	}
	for after := uuid.Nil.String(); ; {
		ids, err := store.All(ctx, s.DB, pgx.RowTo[string], `SELECT id::text FROM outbox o WHERE id > $1 ORDER BY o.id LIMIT $2`, after, eventsPerPage)
		if err != nil || len(ids) == 0 {
			slices.SortStableFunc(events, func(a, b event.Event) int { return a.OccurredAt.Compare(b.OccurredAt) })
			return events, err
		}
		after = ids[len(ids)-1]
		lacking, err := store.All(ctx, other.DB, pgx.RowTo[string], `SELECT id::text FROM unnest($1::uuid[]) AS wanted (id)
			WHERE NOT EXISTS (SELECT 1 FROM outbox WHERE outbox.id = wanted.id)`, ids)
		if err != nil {
			return nil, err
		}
		page, err := store.All(ctx, s.DB, scan, `SELECT id, tenant, project, agent, audience, type, subject_id, occurred_at
			FROM outbox WHERE id = ANY($1::uuid[]) ORDER BY id`, lacking)
		if err != nil {
			return nil, err
		}
		events = append(events, page...)
	}
}

// HasReached reports whether the database has had another's latest event. Its ledger entry counts, in case its row is lost.
func (s Store) HasReached(ctx context.Context, other Store) (bool, error) {
	id, found, err := store.One(ctx, other.DB, pgx.RowTo[string], `SELECT id::text FROM outbox o ORDER BY occurred_at DESC, o.id DESC LIMIT 1`)
	if err != nil || !found {
		return true, err
	}
	has, _, err := store.One(ctx, s.DB, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT 1 FROM outbox WHERE id = $1) OR EXISTS (SELECT 1 FROM ledger_entries WHERE event_id = $1)`, id)
	return has, err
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
