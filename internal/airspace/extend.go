package airspace

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// ExtendRequest adds waypoints, volumes or both to the end of a booking. Waypoints that the route already
// has may be repeated at the start. What is left out stays as it was filed.
type ExtendRequest struct {
	Shape
	NewGround
	TimeUncertaintyS *float64        `json:"time_uncertainty_s,omitzero" doc:"Raises the whole route's. A lower one changes nothing."`
	Weather          *flight.Weather `json:"weather,omitzero"`
	AllowManeuvers   *bool           `json:"allow_maneuvers,omitzero"`
	UseMemory        *bool           `json:"use_memory,omitzero"`
}

// Extend lengthens a committed or active route. All that is still to be flown is proved again and
// gets a receipt of its own, while maneuvers touch only the new part. If it fails, the booking stands.
func (s *Service) Extend(ctx context.Context, caller scope.Caller, key, routeID string, request ExtendRequest) (Route, error) {
	call, err := beginWrite(caller, scope.Fly, key, "routes.extend", routeID, request)
	if err != nil {
		return Route{}, err
	}
	propose := func(from RouteReader) (proposal, error) {
		booked, err := s.ownRoute(ctx, from, caller, routeID, "extend", Committed, Active)
		if err != nil {
			return proposal{}, err
		}
		if booked.Overdue {
			// An extension would free the path that the vehicle may still be anywhere on.
			return proposal{}, fault.New(fault.Conflict, "wrong_state",
				"cannot extend a flight that is overdue; it blocks its whole path until it is completed, so divert it from where it is, or complete it once it has landed").
				With("state", Active)
		}
		return request.proposal(booked, s.Now())
	}
	return s.onceForRoute(ctx, call, func() (RouteRecord, error) { return s.decideAndStore(ctx, caller, call, propose, true) })
}

func (r ExtendRequest) proposal(booked RouteRecord, now time.Time) (proposal, error) {
	filing := booked.Filing
	filing.Weather = valueOr(r.Weather, filing.Weather)
	filing.AllowManeuvers = valueOr(r.AllowManeuvers, filing.AllowManeuvers)
	filing.UseMemory = valueOr(r.UseMemory, filing.UseMemory)
	filing.TimeUncertaintyS = max(filing.TimeUncertaintyS, valueOr(r.TimeUncertaintyS, 0))
	if err := cmp.Or(filing.Weather.Check(), checkGround(r.GroundAltM), checkUncertainty(r.TimeUncertaintyS)); err != nil {
		return proposal{}, err
	}
	added, err := r.added(booked)
	if err != nil {
		return proposal{}, err
	}
	if len(added.waypoints) > 0 {
		booked.ExtendedAt = now
	}
	filing.Filed, filing.FiledVolumes = slices.Concat(filing.Filed, added.waypoints), slices.Concat(filing.FiledVolumes, added.volumes)
	filing.Ground = r.under(filing.Filed, r.inheritingFrom(booked), booked)

	p := proposal{base: booked, filing: filing, fixed: space{booked.Trajectory, booked.Volumes}, open: added}
	p.terms.EnergyPct, p.terms.ProvedFrom = booked.EnergyPct, now
	if last := len(booked.Trajectory) - 1; last >= 0 && len(added.waypoints) > 0 {
		// The new legs start at the line's end, where the vehicle stays until its last volume is over.
		end := booked.Trajectory[last]
		if end.Time.UnixMilli() == booked.Flight.EndMS() {
			p.fixed.waypoints = booked.Trajectory[:last]
		}
		end.Time = flight.Time(booked.Flight.EndMS())
		p.open.waypoints = slices.Concat([]flight.Waypoint{end}, added.waypoints)
	}
	if err := flight.CheckWaypoints(p.fixed.then(p.open).waypoints); err != nil {
		return proposal{}, err
	}
	return p.placed()
}

// added checks the request's shape, and gives what is new in it.
func (r ExtendRequest) added(booked RouteRecord) (added space, err error) {
	if r.AltitudeReference == "" {
		r.AltitudeReference = "W84"
		if booked.GeoidOffsetM != nil && len(r.Waypoints) > 0 {
			return added, fault.Field("altitude_reference", "is required, since the route was filed as AMSL and its trajectory is W84")
		}
	}
	if added.waypoints, err = r.inheritingFrom(booked).placed(); err != nil {
		return added, err
	}
	// Checked alone, so that an error counts from the request's own first volume.
	prisms, err := flight.PrismsOf(r.Volumes)
	if err != nil {
		return added, err
	}
	if (flight.Flight{Prisms: prisms}).StartMS() < booked.Flight.StartMS() {
		return added, fault.Field("volumes", "must not start before the route that they extend")
	}
	added.volumes = r.Volumes
	if len(added.waypoints) > 0 {
		added.waypoints, err = waypointsAfter(booked, added.waypoints)
	}
	return added, err
}

// waypointsAfter drops the waypoints that a booking already has. The rest are no more certain in
// time than its end.
func waypointsAfter(booked RouteRecord, waypoints []flight.Waypoint) ([]flight.Waypoint, error) {
	for len(waypoints) > 0 && (hasWaypoint(booked.Trajectory, waypoints[0]) || hasWaypoint(booked.Filed, waypoints[0])) {
		waypoints = waypoints[1:]
	}
	if end := flight.Time(booked.Flight.EndMS()); len(waypoints) == 0 || !waypoints[0].Time.After(end) {
		return nil, fault.Field("waypoints", "must go on from the route's end at %s: the first that the route does not have must be later than that", end.Format("2006-01-02T15:04:05.000Z"))
	}
	if len(booked.Trajectory) == 0 {
		if len(waypoints) == 1 {
			return nil, errOneWaypoint
		}
		return waypoints, nil
	}
	noMoreCertainThan(booked.Trajectory[len(booked.Trajectory)-1], waypoints)
	return waypoints, nil
}

func noMoreCertainThan(earlier flight.Waypoint, waypoints []flight.Waypoint) {
	for i, waypoint := range waypoints {
		waypoints[i].TimeUncertaintyS = max(waypoint.TimeUncertaintyS, earlier.TimeUncertaintyS)
	}
}

// inheritingFrom converts AMSL heights as a booking's were.
func (s Shape) inheritingFrom(booked RouteRecord) Shape {
	if s.AltitudeReference == "AMSL" && booked.GeoidOffsetGiven {
		s.GeoidOffsetM = cmp.Or(s.GeoidOffsetM, booked.GeoidOffsetM)
	}
	return s
}

func hasWaypoint(waypoints []flight.Waypoint, wanted flight.Waypoint) bool {
	i, found := slices.BinarySearchFunc(waypoints, wanted, func(a, b flight.Waypoint) int { return a.Time.Compare(b.Time) })
	return found && waypoints[i].Point().Ground == wanted.Point().Ground && waypoints[i].Point().HeightMM == wanted.Point().HeightMM
}
