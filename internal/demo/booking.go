package demo

import (
	"context"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/demo/broker"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

const codeNoSafeRoute = "no_safe_route"

// Booking is a committed route, and how its request got through.
type Booking struct {
	Broker    string         `json:"broker"`
	RefusedBy []string       `json:"refused_by" doc:"The failed brokers that were tried first."`
	Route     airspace.Route `json:"route" doc:"As it was when committed."`
}

func (s *service) dispatcher(operator string) client.Client {
	return s.as(operator, "dispatcher", scope.Read, scope.Fly)
}

// book plans and commits a flight through the first broker that takes it, as an operator's software would.
func book(ctx context.Context, operator client.Client, vehicle flight.Vehicle, waypoints []flight.Waypoint, useMemory bool) (booking Booking, err error) {
	request := airspace.PlanRequest{
		Label: vehicle.ID + " (invented)", Vehicle: vehicle, Region: broker.HomeRegion, Weather: wind, GroundAltM: new(groundAltM),
		TimeUncertaintyS: new(1.0), // the invented vehicles keep perfect time
		Shape:            airspace.Shape{AltitudeReference: "W84", Waypoints: waypoints},
		UseMemory:        &useMemory, Commit: true,
	}
	for _, booking.Broker = range broker.RegionNames {
		booking.Route, err = client.Post[airspace.Route](ctx, operator, "/v1/routes/plan?broker="+booking.Broker, request)
		if client.ProblemOf(err).Code != broker.CodeUnavailable {
			break
		}
		booking.RefusedBy = append(booking.RefusedBy, booking.Broker)
	}
	return booking, err
}
