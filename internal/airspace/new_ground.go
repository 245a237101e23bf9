package airspace

import (
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// NewGround is the ground that an extension or a diversion may state.
type NewGround struct {
	GroundAltM    *float64 `json:"ground_alt_m,omitzero" doc:"In altitude_reference. It replaces the whole route's."`
	GroundAssumed bool     `json:"ground_assumed,omitzero" doc:"ground_alt_m is a guess, which counts only if the route has no ground."`
}

func checkGround(altM *float64) error {
	return wire.CheckRanges("", wire.BetweenIfGiven("ground_alt_m", altM, flight.LowestAltM, flight.HighestAltM))
}

// under gives the ground beneath a booking's new line, which was asked for with a shape.
func (g NewGround) under(line []flight.Waypoint, asked Shape, booked RouteRecord) *rules.Ground {
	if g.GroundAltM != nil && (!g.GroundAssumed || booked.Ground == nil) {
		asked.Waypoints = line
		ground := asked.ground(*g.GroundAltM)
		ground.Assumed = g.GroundAssumed
		return ground
	}
	if booked.Ground == nil || booked.GeoidOffsetM == nil || booked.GeoidOffsetGiven || len(booked.Filed) == 0 {
		return booked.Ground
	}
	// Ground that is level with the sea has another W84 height under each new waypoint.
	seaUnder := func(line []flight.Waypoint) Shape { return Shape{AltitudeReference: "AMSL", Waypoints: line} }
	ground := seaUnder(line).ground(booked.Ground.LowM - seaUnder(booked.Filed).ground(0).LowM)
	ground.Assumed = booked.Ground.Assumed
	return ground
}
