package airspacedb

import (
	"context"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/store"
)

func (r reader) Vehicle(ctx context.Context, tenant, project, id string) (*airspace.VehicleProfile, error) {
	return store.Optional(store.One(ctx, r.q, store.RowToJSON[airspace.VehicleProfile],
		`SELECT profile FROM vehicles WHERE tenant = $1 AND project = $2 AND id = $3`, tenant, project, id))
}

func (r reader) Vehicles(ctx context.Context, tenant, project string, page airspace.Page) ([]airspace.VehicleProfile, bool, error) {
	return store.Page(ctx, r.q, page.Limit, store.RowToJSON[airspace.VehicleProfile],
		`SELECT profile FROM vehicles WHERE tenant = $1 AND project = $2 AND id > $3 ORDER BY id LIMIT $4`,
		tenant, project, page.Cursor, page.Limit)
}

func (w writer) PutVehicle(profile airspace.VehicleProfile, e event.Event) error {
	text, err := store.JSONText(profile)
	if err != nil {
		return err
	}
	w.Write(`INSERT INTO vehicles (tenant, project, id, profile) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, project, id) DO UPDATE SET profile = excluded.profile`, e.Tenant, e.Project, profile.ID, text)
	return w.Append(e)
}

func (w writer) DeleteVehicle(id string, e event.Event) error {
	w.Write(`DELETE FROM vehicles WHERE tenant = $1 AND project = $2 AND id = $3`, e.Tenant, e.Project, id)
	return w.Append(e)
}
