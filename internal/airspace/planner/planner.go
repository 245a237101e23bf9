// Package planner finds the departure, the cruise height and the way round zones with which a blocked
// flight lands soonest. It only proposes: the commit proves its choice again.
package planner

import (
	"cmp"
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// MaxWait bounds how much later a flight may offer to leave.
const MaxWait = time.Hour

// Flexibility is what an operator lets the planner change. Both ends of the route stay.
type Flexibility struct {
	DepartWithinS float64 `json:"depart_within_s,omitzero" doc:"How much later it may leave, up to 3,600."`
}

// Check says which field is wrong.
func (f Flexibility) Check() error {
	return wire.CheckRanges("flexibility.", wire.Between("depart_within_s", f.DepartWithinS, 0, MaxWait.Seconds()))
}

// Adjustment is how a way differs from the filed route.
type Adjustment struct {
	DepartLaterS float64 `json:"depart_later_s"`
	LandLaterS   float64 `json:"land_later_s" doc:"Negative if it lands sooner than filed."`
}

// Way is a route that passed every rule when it was found.
type Way struct {
	Adjustment
	Waypoints []flight.Waypoint
	Volumes   []flight.Volume
	Changes   []flight.Change
}

// Search is a flight that needs a way.
type Search struct {
	Filed maneuver.Route
	// Case is the filed flight's.
	Case rules.Case
	Now  time.Time
	// Look reads the sky around a flight that may be delayed. It gives nil if that is too much to read.
	Look func(f flight.Flight, delayMS int64) (*rules.Sky, error)
}

// Soonest finds the way that lands soonest, or nil if there is none.
func (s Search) Soonest(ctx context.Context, flexibility Flexibility) (*Way, error) {
	mostMS := flight.Milliseconds(flexibility.DepartWithinS)
	sky, err := s.Look(s.Case.Flight, mostMS)
	if err := cmp.Or(err, ctx.Err()); sky == nil || err != nil {
		return nil, err
	}
	c := s.Case
	c.Sky = *sky
	delayMS, found := rules.FirstClearDelay(c, min(s.elapsedMS(), mostMS), mostMS)
	if !found {
		return nil, nil
	}
	return new(Way{Waypoints: s.Filed.Waypoints, Volumes: s.Filed.Volumes}.delayed(delayMS)), nil
}

// elapsedMS is how long ago the filed departure was, in whole seconds. No shorter wait can still be flown.
func (s Search) elapsedMS() int64 {
	return max(s.Now.UnixMilli()-s.Case.Flight.StartMS()+999, 0) / 1000 * 1000
}

func (w Way) delayed(delayMS int64) Way {
	delay := time.Duration(delayMS) * time.Millisecond
	later := Way{Adjustment: w.Adjustment}
	later.DepartLaterS, later.LandLaterS = delay.Seconds(), flight.Round(w.LandLaterS+delay.Seconds(), 3)
	for _, waypoint := range w.Waypoints {
		waypoint.Time = waypoint.Time.Add(delay)
		later.Waypoints = append(later.Waypoints, waypoint)
	}
	for _, volume := range w.Volumes {
		volume.TimeStart.Value, volume.TimeEnd.Value = volume.TimeStart.Value.Add(delay), volume.TimeEnd.Value.Add(delay)
		later.Volumes = append(later.Volumes, volume)
	}
	for _, change := range w.Changes {
		change.Time = change.Time.Add(delay)
		later.Changes = append(later.Changes, change)
	}
	return later
}
