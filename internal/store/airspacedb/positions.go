package airspacedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/conformance"
	"github.com/fleetline/fleetline/internal/store"
)

const selectHeard = `
	SELECT wanted.id, latest.*, (
		SELECT time FROM positions
		WHERE tenant = $1 AND route_id = wanted.id AND time >= latest.time - interval '1 minute' AND on_booking
		ORDER BY time DESC LIMIT 1)
	FROM unnest($2::text[]) AS wanted (id), LATERAL (
		SELECT lat, lon, alt_m, time, on_booking FROM positions
		WHERE tenant = $1 AND route_id = wanted.id ORDER BY time DESC LIMIT 1) latest`

func queueHeard(batch *pgx.Batch, tenant string, routeIDs []string) map[string]airspace.Heard {
	all := map[string]airspace.Heard{}
	batch.Queue(selectHeard, tenant, routeIDs).Query(func(rows pgx.Rows) error {
		var routeID string
		var last conformance.Fix
		var onBookingAt *time.Time
		_, err := pgx.ForEachRow(rows, []any{&routeID, &last.Lat, &last.Lon, &last.AltM, &last.Time, &last.OnBooking, &onBookingAt}, func() error {
			heard := airspace.Heard{Last: last}
			if onBookingAt != nil {
				heard.OnBookingAt = *onBookingAt
			}
			all[routeID] = heard
			return nil
		})
		return err
	})
	return all
}

func (r reader) Heard(ctx context.Context, tenant string, routeIDs []string) (map[string]airspace.Heard, error) {
	var batch pgx.Batch
	all := queueHeard(&batch, tenant, routeIDs)
	return all, r.q.Send(ctx, &batch)
}

func (r reader) Positions(ctx context.Context, tenant, routeID string, after time.Time, limit int) ([]conformance.Fix, error) {
	return store.All(ctx, r.q, pgx.RowToStructByPos[conformance.Fix], `
		SELECT lat, lon, alt_m, time, on_booking FROM positions
		WHERE tenant = $1 AND route_id = $2 AND time > $3 ORDER BY time LIMIT $4`, tenant, routeID, after, limit)
}

// AddPositions implements airspace.Store.
func (s Store) AddPositions(ctx context.Context, tenant string, route airspace.RouteRecord, fixes []conformance.Fix) (airspace.Heard, error) {
	var lats, lons, altsM []float64
	var times []time.Time
	var onBooking []bool
	for _, fix := range fixes {
		lats, lons, altsM = append(lats, fix.Lat), append(lons, fix.Lon), append(altsM, fix.AltM)
		times, onBooking = append(times, fix.Time), append(onBooking, fix.OnBooking)
	}
	var batch pgx.Batch
	// In order of time, so that two reports with the same positions cannot deadlock.
	batch.Queue(`INSERT INTO positions (tenant, project, route_id, time, lat, lon, alt_m, on_booking)
		SELECT $1, $2, $3, * FROM unnest($4::timestamptz[], $5::float8[], $6::float8[], $7::float8[], $8::bool[]) ORDER BY 4
		ON CONFLICT (tenant, route_id, time) DO NOTHING`, tenant, route.Project, route.ID, times, lats, lons, altsM, onBooking)
	all := queueHeard(&batch, tenant, []string{route.ID})
	err := s.db.Send(ctx, &batch)
	return all[route.ID], err
}

// PrunePositions implements airspace.Store.
func (s Store) PrunePositions(ctx context.Context, tenant string, before time.Time, limit int) (int64, error) {
	return store.Exec(ctx, s.db, `
		DELETE FROM positions WHERE tenant = $1 AND time <= (
			SELECT max(time) FROM (SELECT time FROM positions WHERE tenant = $1 AND time < $2 ORDER BY time LIMIT $3) oldest)`,
		tenant, before, limit)
}
