package airspacedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/store"
)

func (w writer) PutSource(tenant, project, routeID string, source airspace.Source) {
	w.Write(`INSERT INTO route_sources (tenant, project, route_id, name, format, content, settings) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		tenant, project, routeID, source.Name, source.Format, source.Content, string(source.Settings))
}

func (r reader) Source(ctx context.Context, tenant, project, routeID string) (*airspace.Source, error) {
	scan := func(row pgx.CollectableRow) (source airspace.Source, err error) {
		err = row.Scan(&source.Name, &source.Format, &source.Content, (*[]byte)(&source.Settings))
		return source, err
	}
	return store.Optional(store.One(ctx, r.q, scan,
		`SELECT name, format, content, nullif(settings, '') FROM route_sources WHERE tenant = $1 AND project = $2 AND route_id = $3`,
		tenant, project, routeID))
}
