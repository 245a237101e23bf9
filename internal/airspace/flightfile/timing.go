package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
)

// pace is how fast a leg is flown. A zero field takes the default.
type pace struct {
	groundMPS, climbMPS, descentMPS float64
}

// The vertical speeds are autopilot parameters, which no mission file carries. These are typical defaults.
const (
	defaultClimbMPS   = 2.5
	defaultDescentMPS = 1.5
)

// maxLegS only keeps the arithmetic from overflowing: the planner has its own, lower caps.
const maxLegS = 24 * 60 * 60

func (r route) keepsItsTimes(options Options) bool {
	return options.SpeedMPS == 0 && lacking(r.stops, isUntimed) == ""
}

func isUntimed(s stop) bool {
	return s.at.IsZero()
}

func (r route) timeNeeds(options Options) []Need {
	if options.SpeedMPS > 0 || r.keepsItsTimes(options) {
		return nil
	}
	for i, s := range r.stops[1:] {
		if s.pace.groundMPS == 0 && s.Point != r.stops[i].Point {
			cause := "the file has no times, and no speed for the leg to " + s.item
			if item := lacking(r.stops, isUntimed); item != "the file" {
				cause = item + " has no time"
			}
			return []Need{{Option: "speed", Cause: cause}}
		}
	}
	return nil
}

// schedule turns the stops into waypoints whose times rise strictly.
func (r *route) schedule(options Options) ([]Waypoint, error) {
	ownTimes := r.keepsItsTimes(options)
	if options.SpeedMPS > 0 && !isUntimed(r.stops[0]) {
		r.note("the file's times are replaced by those of flying at %g m/s", options.SpeedMPS)
	}
	clock := r.filedDeparture(options)
	if clock.IsZero() {
		clock = options.Now.Add(time.Minute).Truncate(time.Second).UTC()
		r.note("the file has no departure time, so the flight leaves in a minute; give --depart to choose")
	}
	waypoints := []Waypoint{r.stops[0].waypoint(clock)}
	stayOrMove := func(to stop, seconds float64) error {
		if !(seconds >= 0 && seconds <= maxLegS) {
			return fmt.Errorf("%s: a leg or hold of %.0f s cannot be flown", to.item, seconds)
		}
		if span := time.Duration(math.Round(seconds*1000)) * time.Millisecond; span > 0 {
			clock = clock.Add(span)
			waypoints = append(waypoints, to.waypoint(clock))
		}
		return nil
	}

	for i, to := range r.stops {
		from := r.stops[max(i-1, 0)]
		legS, holdS := nominalLegS(from, to, options.SpeedMPS), to.holdS
		if ownTimes {
			legS = to.at.Sub(from.at).Seconds() - from.holdS
			if i > 0 && (legS < 0 || legS < 0.001 && !from.isWhere(to)) {
				return nil, fmt.Errorf("%s: its time is not after that of %s; correct it, or give --speed", to.item, from.item)
			}
		}
		if i == 0 {
			legS = 0
		}
		if err := cmp.Or(stayOrMove(to, legS), stayOrMove(to, holdS)); err != nil {
			return nil, err
		}
	}
	if len(waypoints) < 2 {
		return nil, errors.New("the route has only one point and no hold, so there is nothing to fly")
	}
	return waypoints, nil
}

// filedDeparture is zero if there is none.
func (r route) filedDeparture(options Options) time.Time {
	// Times that count from the departure are read as if it were the Unix epoch.
	if inFile := r.stops[0].at; options.Depart.IsZero() && inFile.Year() > 1970 {
		return inFile.UTC()
	}
	return options.Depart.UTC()
}

// nominalLegS is the time of a straight leg: that of its slower part, horizontal or vertical.
func nominalLegS(from, to stop, defaultSpeedMPS float64) float64 {
	if from.isWhere(to) && !isUntimed(from) && to.at.After(from.at) {
		// A hover stays a hover at any speed.
		return to.at.Sub(from.at).Seconds()
	}
	climbM := *to.altM - *from.altM
	verticalS := max(climbM/cmp.Or(to.pace.climbMPS, defaultClimbMPS), -climbM/cmp.Or(to.pace.descentMPS, defaultDescentMPS))
	if from.Point == to.Point {
		return verticalS
	}
	return max(verticalS, distanceM(from.Point, to.Point)/cmp.Or(to.pace.groundMPS, defaultSpeedMPS))
}

func (s stop) isWhere(other stop) bool {
	return s.Point == other.Point && *s.altM == *other.altM
}

func (s stop) waypoint(at time.Time) Waypoint {
	return Waypoint{Lat: s.Lat, Lon: s.Lon, AltM: *s.altM, Time: at}
}
