package airspacedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/store"
)

// Booking is a route that others must keep clear of.
type Booking struct {
	Tenant    string         `json:"tenant"`
	Project   string         `json:"project"`
	RouteID   string         `json:"route_id"`
	VehicleID string         `json:"vehicle_id"`
	State     airspace.State `json:"state"`
	EndsAt    time.Time      `json:"ends_at"`
	Flight    flight.Flight  `json:"-"`
}

// Bookings returns every tenant's live routes, the first to end first. It reads a database of any release.
func (s Store) Bookings(ctx context.Context, now time.Time) ([]Booking, error) {
	scan := func(row pgx.CollectableRow) (b Booking, err error) {
		err = row.Scan(&b.Tenant, &b.Project, &b.RouteID, &b.VehicleID, &b.State, &b.EndsAt, &b.Flight)
		return b, err
	}
	return store.All(ctx, s.db, scan, `
		SELECT tenant, project, id, neighbour::jsonb ->> 'vehicle_id', state, due_at, neighbour::jsonb -> 'flight' FROM routes
		WHERE state = 'active' OR (state = 'committed' AND due_at >= $1) ORDER BY due_at, id`, now)
}
