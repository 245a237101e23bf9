package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/server/router"
)

func (s *Services) exportRoute(ctx context.Context, c *router.Call) error {
	route, err := s.Airspace.StoredRoute(ctx, c.Caller, c.ID())
	switch {
	case err != nil:
		return err
	case len(route.Trajectory) == 0:
		return fault.New(fault.Conflict, "no_trajectory", "the route reserves volumes, so it has no trajectory to export")
	case route.ReceiptID == "" || route.State == airspace.Cancelled || route.State == airspace.Preempted:
		// A file outlives the reply, and nothing in it would tell the vehicle that its path is not reserved.
		return fault.New(fault.Conflict, "not_committed", "the route is %s, so its path is not reserved; only a committed trajectory is exported", route.State)
	}
	booking, err := s.bookingOf(ctx, c, route)
	if err != nil {
		return err
	}
	ground := s.Airspace.Ground(ctx, c.Caller)
	booking.Options.Ground = ground.HeightM
	file, err := flightfile.Export(booking, c.Query("format"))
	switch {
	case ground.Err() != nil:
		return ground.Err()
	case errors.Is(err, flightfile.ErrUnknownExportFormat):
		return fault.Field("format", "%v", err)
	case err != nil:
		return fault.New(fault.Conflict, "not_exportable", "%v", err)
	}
	c.Writer.Header().Set("Content-Type", file.MediaType)
	c.Writer.Header().Set("Content-Disposition", `attachment; filename="`+route.RouteID+file.Extension+`"`)
	_, err = c.Writer.Write(file.Content)
	return err
}

// bookingOf joins a route to the file that it was planned from. Only its own project gets that file:
// an admin or an auditor of another gets the bare line.
func (s *Services) bookingOf(ctx context.Context, c *router.Call, route airspace.Route) (flightfile.Booking, error) {
	booking := route.Booking(route.Trajectory, route.Volumes, route.DivertedAt)
	booking.Name, booking.Changes = cmp.Or(route.Label, route.RouteID), route.Changes
	booking.Extended, booking.InFlight = !route.ExtendedAt.IsZero(), route.State == airspace.Active
	if route.SourceName == "" || len(route.Filed) == 0 || route.Project != c.Caller.Project {
		return booking, nil
	}
	source, err := s.Airspace.Source(ctx, c.Caller, route.RouteID)
	if err != nil {
		return booking, err
	}
	booking.File, booking.FiledDeparture = source.Content, route.Filed[0].Time
	if len(source.Settings) > 0 && json.Unmarshal(source.Settings, &booking.Options) != nil {
		return booking, fault.New(fault.Conflict, "not_exportable", "the route's source.settings are not those that POST /v1/files/read gave")
	}
	return booking, nil
}
