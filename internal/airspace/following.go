package airspace

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/conformance"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// silentAfter is how long a position tells where a vehicle is now.
const silentAfter = 10 * time.Second

// Conformance says whether an active flight is where it booked.
type Conformance string

// A flight that falls silent is no longer known to conform, but one that had strayed stays nonconforming.
const (
	ConformanceUnknown Conformance = "unknown"
	Conforming         Conformance = "conforming"
	Nonconforming      Conformance = "nonconforming"
)

// Following is what an active flight's positions say of it.
type Following struct {
	Conformance  Conformance      `json:"conformance,omitempty" enum:"unknown,conforming,nonconforming"`
	Silent       bool             `json:"silent,omitzero" doc:"It has reported positions, but none from the last 10 s."`
	LastPosition *conformance.Fix `json:"last_position,omitzero"`
}

// Heard is the latest of a route's positions.
type Heard struct {
	Last conformance.Fix
	// OnBookingAt is when it was last on its booking, or zero if that was not in the minute before Last.
	OnBookingAt time.Time
}

// LiveFlight is a route in brief, for those who ask every second.
type LiveFlight struct {
	RouteID   string `json:"route_id"`
	Version   int64  `json:"version" doc:"The route's. Read the route again when it changes."`
	State     State  `json:"state" enum:"active,completed"`
	Overdue   bool   `json:"overdue"`
	Project   string `json:"project"`
	VehicleID string `json:"vehicle_id"`
	Following
}

// LiveFlightList is a page of active flights.
type LiveFlightList struct {
	Flights []LiveFlight `json:"flights"`
	Cursor  string       `json:"cursor,omitempty"`
}

// LiveFlights lists the active flights that the caller may see, each with its latest position.
func (s *Service) LiveFlights(ctx context.Context, caller scope.Caller, page Page) (list LiveFlightList, err error) {
	if err := caller.Require(scope.Read); err != nil {
		return list, err
	}
	now := s.Now()
	records, more, err := s.Store.Routes(ctx, caller.Tenant, RouteFilter{Project: visibleProject(caller), States: []State{Active}, Now: now}, page)
	if err != nil {
		return list, err
	}
	var routes []Route
	for _, record := range records {
		routes = append(routes, record.at(now).reply())
	}
	err = addPositions(ctx, s.Store, caller.Tenant, routes, now)
	for _, route := range routes {
		list.Flights = append(list.Flights, liveFlight(route))
	}
	list.Cursor = nextCursor(routes, more, func(r Route) string { return r.RouteID })
	return list, err
}

func liveFlight(r Route) LiveFlight {
	return LiveFlight{r.RouteID, r.Version, r.State, r.Overdue, r.Project, r.Vehicle.ID, r.Following}
}

// following is as much as a route's own record tells.
func (r RouteRecord) following() Following {
	if r.Straying() || (r.State == Active && r.Uncleared) {
		return Following{Conformance: Nonconforming}
	}
	return Following{Conformance: ConformanceUnknown}
}

// addPositions tells, of each active route, what its latest positions say.
func addPositions(ctx context.Context, from PositionReader, tenant string, routes []Route, now time.Time) error {
	var active []string
	for _, route := range routes {
		if route.State == Active {
			active = append(active, route.RouteID)
		}
	}
	if len(active) == 0 {
		return nil
	}
	all, err := from.Heard(ctx, tenant, active)
	for i, route := range routes {
		if heard, found := all[route.RouteID]; found {
			routes[i] = route.hearing(heard, now)
		}
	}
	return err
}

func (r Route) hearing(heard Heard, now time.Time) Route {
	if r.State != Active {
		return r
	}
	r.LastPosition, r.Silent = &heard.Last, now.Sub(heard.Last.Time) > silentAfter
	if r.Conformance == ConformanceUnknown && now.Sub(heard.OnBookingAt) <= silentAfter {
		r.Conformance = Conforming
	}
	return r
}
