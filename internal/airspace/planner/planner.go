// Package planner finds the departure, the cruise height and the way round zones with which a blocked
// flight lands soonest. It only proposes: the commit proves its choice again.
package planner

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// MaxWait bounds how much later a flight may offer to leave.
const MaxWait = time.Hour

const (
	// maxDetours bounds how often a way round some zones may turn out to meet another.
	maxDetours = 12
	// soonEnoughS is how late a flight may land before ways that crowd the sky more are tried: a bend
	// round traffic, and then a cruise between two levels.
	soonEnoughS = 180
)

// Flexibility is what an operator lets the planner change. Both ends of the route stay.
type Flexibility struct {
	DepartWithinS float64 `json:"depart_within_s,omitzero" doc:"How much later it may leave, up to 3,600."`
	Detour        bool    `json:"detour,omitzero" doc:"It may go round zones and traffic, leaving out any waypoints that lie in its way."`
	Heights       bool    `json:"heights,omitzero" doc:"It may cruise higher or lower, where the ground is known."`
}

// Check says which field is wrong.
func (f Flexibility) Check() error {
	return wire.CheckRanges("flexibility.", wire.Between("depart_within_s", f.DepartWithinS, 0, MaxWait.Seconds()))
}

// Adjustment is how a way differs from the filed route.
type Adjustment struct {
	DepartLaterS float64 `json:"depart_later_s"`
	ClimbM       float64 `json:"climb_m" doc:"How much higher it cruises. Negative is lower."`
	Detours      int     `json:"detours" doc:"How often it leaves the filed line to go round something."`
	LongerM      float64 `json:"longer_m" doc:"What the detours add to its length."`
	LandLaterS   float64 `json:"land_later_s" doc:"Negative if it lands sooner than filed."`
}

// Needs is the least flexibility that allows the adjustment.
func (a Adjustment) Needs() Flexibility {
	return Flexibility{DepartWithinS: a.DepartLaterS, Detour: a.Detours > 0, Heights: a.ClimbM != 0}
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
	// SpareM is how much further than the rules ask a detour keeps from what it goes round.
	SpareM float64
	// Look reads the sky around a flight that may be delayed. It gives nil if that is too much to read.
	Look func(f flight.Flight, delayMS int64) (*rules.Sky, error)
}

// Soonest finds the way that lands soonest, or nil if there is none. Landing before the filed time
// counts for nothing, so of the ways that are on time it takes the one that changes least.
func (s Search) Soonest(ctx context.Context, flexibility Flexibility) (best *Way, err error) {
	levels, between := []float64{0}, []float64(nil)
	if flexibility.Heights && s.Case.Flight.Path != nil {
		levels, between = s.climbs()
	}
	tries := []try{{climbsM: levels}}
	if flexibility.Detour && s.Case.Flight.Path != nil {
		for _, bend := range s.bends() {
			tries = append(tries, try{levels, bend})
		}
	}
	for _, t := range append(tries, try{climbsM: between}) {
		if err != nil || best != nil && best.LandLaterS <= soonEnoughS {
			break
		}
		best, err = s.better(ctx, best, t, flexibility)
	}
	return best, err
}

// try is one kind of way: some changes of height, the first of them none, and what to go round from the start.
type try struct {
	climbsM []float64
	around  detour
}

// better gives the soonest way of one kind, if that lands before the best so far.
func (s Search) better(ctx context.Context, best *Way, t try, flexibility Flexibility) (*Way, error) {
	mostMS, zones := flight.Milliseconds(flexibility.DepartWithinS), t.around
	var bypasses []geometry.Path
	for range maxDetours + 1 {
		if len(zones.areas) > 0 {
			if bypasses = zones.bypasses(ctx, s.Filed, s.Case); bypasses == nil {
				break
			}
		}
		shapes := s.shapes(bypasses, t.climbsM)
		if len(shapes) == 0 {
			break
		}
		sky, err := s.lookAround(shapes, mostMS)
		if err := cmp.Or(err, ctx.Err()); sky == nil || err != nil {
			return best, err
		}
		for _, shape := range shapes {
			shape.Sky = *sky
			best = cmp.Or(s.beat(best, shape, mostMS), best)
		}

		level := shapes[0].Case
		level.Sky = *sky
		if !flexibility.Detour || level.Flight.Path == nil || best != nil && best.LandLaterS <= 0 || !zones.learn(level, s.SpareM) {
			break
		}
	}
	return best, ctx.Err()
}

// shape is a way that has no departure of its own yet.
type shape struct {
	Way
	rules.Case
}

// shapes flies some bypasses at each of some heights.
func (s Search) shapes(bypasses []geometry.Path, climbsM []float64) (shapes []shape) {
	if s.Case.Flight.Path == nil && len(climbsM) > 0 {
		return []shape{{Way{Volumes: s.Filed.Volumes}, s.Case}}
	}
	for _, climbM := range climbsM {
		placed := maneuver.Reroute(s.Filed, s.Case, bypasses, climbM)
		prisms, err := flight.PrismsOf(placed.Volumes)
		c := s.Case
		c.Flight, c.Terms.Changes = flight.New(placed.Waypoints, prisms, float64(c.Flight.UncertaintyMS)/1000), placed.Changes
		if cmp.Or(err, flight.CheckWaypoints(placed.Waypoints), c.Flight.CheckSize()) != nil {
			break
		}
		shapes = append(shapes, shape{Case: c, Way: Way{
			Waypoints: placed.Waypoints, Volumes: placed.Volumes, Changes: placed.Changes,
			Adjustment: Adjustment{
				ClimbM: climbM, LandLaterS: placed.DelayS, Detours: len(bypasses),
				LongerM: math.Round((c.Flight.Path.LengthMM()-s.Case.Flight.Path.LengthMM())/1000) + 0,
			},
		}})
	}
	return shapes
}

// lookAround reads the sky once for shapes that differ only in height. A lower cruise is reached sooner.
func (s Search) lookAround(shapes []shape, delayMS int64) (*rules.Sky, error) {
	soonest := slices.MinFunc(shapes, func(a, b shape) int { return cmp.Compare(a.LandLaterS, b.LandLaterS) })
	gainMS := flight.Milliseconds(shapes[0].LandLaterS - soonest.LandLaterS)
	return s.Look(shapes[0].Flight.Delayed(-gainMS), gainMS+delayMS)
}

// beat gives a shape its first clear departure, or is nil if that lands no sooner than the best way so far.
func (s Search) beat(best *Way, shape shape, mostMS int64) *Way {
	leastMS := min(s.elapsedMS(), mostMS)
	if best != nil {
		if best.LandLaterS <= 0 {
			return nil
		}
		mostMS = min(mostMS, flight.Milliseconds(best.LandLaterS-shape.LandLaterS)-1)
	}
	// Most heights fail one of these, which are quick to ask.
	fails := func(rule rules.Rule) bool { return rules.JudgeOne(rule, shape.Case).Status == rules.Failed }
	if leastMS > mostMS || fails(rules.Ceiling) || fails(rules.ManeuverHeight) {
		return nil
	}
	delayMS, found := rules.FirstClearDelay(shape.Case, leastMS, mostMS)
	if !found {
		return nil
	}
	return new(shape.delayed(delayMS))
}

// elapsedMS is how long ago the filed departure was, in whole seconds. No shorter wait can still be flown.
func (s Search) elapsedMS() int64 {
	return max(s.Now.UnixMilli()-s.Case.Flight.StartMS()+999, 0) / 1000 * 1000
}

func (w Way) delayed(delayMS int64) Way {
	delay := time.Duration(delayMS) * time.Millisecond
	w.DepartLaterS, w.LandLaterS = delay.Seconds(), flight.Round(w.LandLaterS+delay.Seconds(), 3)
	return Way{w.Adjustment, flight.DelayedWaypoints(w.Waypoints, delay), flight.DelayedVolumes(w.Volumes, delay), flight.DelayedChanges(w.Changes, delay)}
}
