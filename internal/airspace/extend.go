package airspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// ExtendRequest adds waypoints or volumes to the end of a booking. Waypoints that the route already
// has may be repeated at the start. What is left out stays as it was filed.
type ExtendRequest struct {
	Shape
	TimeUncertaintyS *float64 `json:"time_uncertainty_s,omitzero" doc:"Raises the whole route's. A lower one changes nothing."`
	Weather          *Weather `json:"weather,omitzero"`
	AllowManeuvers   *bool    `json:"allow_maneuvers,omitzero"`
	UseMemory        *bool    `json:"use_memory,omitzero"`
}

// Extend lengthens a committed or active route. All that is still to be flown is proved again and
// gets a receipt of its own, while maneuvers touch only the new part. If it fails, the booking stands.
func (s *Service) Extend(ctx context.Context, caller scope.Caller, key, routeID string, request ExtendRequest) (Route, error) {
	call, err := admit(caller, scope.Fly, key, "routes.extend", routeID, request)
	if err != nil {
		return Route{}, err
	}
	propose := func(sky Reader) (proposal, error) {
		booked, err := s.ownRoute(ctx, sky, caller, routeID, "extend", Committed, Active)
		if err != nil {
			return proposal{}, err
		}
		if booked.Route.Overdue {
			// An extension would free the path that the vehicle may still be anywhere on.
			return proposal{}, fault.New(fault.Conflict, "wrong_state",
				"cannot extend a flight that is overdue; it blocks its whole path until it is completed, so complete it once the vehicle has landed").
				With("state", Active)
		}
		p, err := request.proposal(booked)
		p.terms.EnergyPct, p.terms.ProvedFrom = booked.EnergyPct, s.Now()
		return p, err
	}
	return once.Do(ctx, s.Store, call, func() (Route, error) { return s.settle(ctx, caller, call, propose, true) })
}

func (r ExtendRequest) proposal(booked RouteRecord) (proposal, error) {
	filing, flown := booked.Route.Filing, booked.Route.Trajectory
	filing.Weather = valueOr(r.Weather, filing.Weather)
	filing.AllowManeuvers = valueOr(r.AllowManeuvers, filing.AllowManeuvers)
	filing.UseMemory = valueOr(r.UseMemory, filing.UseMemory)
	filing.TimeUncertaintyS = max(filing.TimeUncertaintyS, valueOr(r.TimeUncertaintyS, 0))
	if err := cmp.Or(filing.Weather.check(), checkUncertainty(r.TimeUncertaintyS)); err != nil {
		return proposal{}, err
	}
	if r.AltitudeReference == "" {
		r.AltitudeReference = "W84"
		if filing.GeoidOffsetM != nil {
			return proposal{}, fault.Field("altitude_reference", "is required, since the route was filed as AMSL and its trajectory is W84")
		}
	}
	if r.AltitudeReference == "AMSL" && filing.GeoidOffsetGiven {
		r.GeoidOffsetM = cmp.Or(r.GeoidOffsetM, filing.GeoidOffsetM)
	}
	added, err := r.placed()
	if err != nil {
		return proposal{}, err
	}
	if (len(added) == 0) != (len(flown) == 0) {
		return proposal{}, fault.Field("waypoints", "extend a route of waypoints, and volumes a route of volumes")
	}
	if len(added) == 0 {
		filing.Volumes = slices.Concat(filing.Volumes, r.Volumes)
		return volumeExtension(booked, filing, r.Volumes)
	}

	for len(added) > 0 && (hasWaypoint(flown, added[0]) || hasWaypoint(filing.Filed, added[0])) {
		added = added[1:]
	}
	end := flown[len(flown)-1]
	if len(added) == 0 || !added[0].Time.After(end.Time) {
		return proposal{}, fault.Field("waypoints", "must go on from the route's end at %s", end.Time.Format("2006-01-02T15:04:05.000Z"))
	}
	filing.Filed = slices.Concat(filing.Filed, added)
	if err := flight.CheckWaypoints(slices.Concat(flown, added)); err != nil {
		return proposal{}, err
	}
	return newProposal(booked, filing, flown[:len(flown)-1], slices.Concat([]flight.Waypoint{end}, added))
}

func volumeExtension(booked RouteRecord, filing Filing, added []flight.Volume) (proposal, error) {
	// Checked alone first, so that an error counts from the request's own first volume.
	prisms, err := flight.PrismsOf(added)
	if err != nil {
		return proposal{}, err
	}
	if (flight.Flight{Prisms: prisms}).StartMS() < booked.Flight.StartMS() {
		return proposal{}, fault.Field("volumes", "must not start before the route that they extend")
	}
	return newProposal(booked, filing, nil, nil)
}

func hasWaypoint(waypoints []flight.Waypoint, wanted flight.Waypoint) bool {
	i, found := slices.BinarySearchFunc(waypoints, wanted, func(a, b flight.Waypoint) int { return a.Time.Compare(b.Time) })
	return found && waypoints[i].Point() == wanted.Point()
}
