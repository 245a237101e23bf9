package track

import (
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// leastHeadwayMPS is the slowest that a leg is booked at, even in more wind than the class can hold.
const leastHeadwayMPS = 1

// Line is some waypoints of a flight, with what decides how a lesson applies to them.
type Line struct {
	Waypoints []flight.Waypoint
	Weather   flight.Weather
	// Departure is when the whole flight sets off, and UncertaintyS its least margin.
	Departure    time.Time
	UncertaintyS float64
	// FixedSpeeds is set if the vehicle cannot be told to fly slower. The line then keeps its times,
	// and its margins take in the delay.
	FixedSpeeds bool
}

// Learned is what a lesson did to a booking, and the tracks behind it.
type Learned struct {
	Class    string    `json:"class"`
	RetimedS float64   `json:"retimed_s" doc:"How much later it arrives, because legs into the wind are booked slower."`
	WidenedS float64   `json:"widened_s" doc:"The most that was added to a waypoint's time uncertainty."`
	Airspeed *Airspeed `json:"airspeed,omitzero"`
	Timing   *Timing   `json:"timing,omitzero"`
}

// Apply slows the legs that need more airspeed than the class can count on, and widens the margins
// that it runs outside. It makes no waypoint earlier or more certain. Learned is nil if nothing changes.
func (l Lesson) Apply(line Line) ([]flight.Waypoint, *Learned) {
	learned := Learned{Class: l.Class}
	timing := l.timingIn(line.Weather)
	waypoints := slices.Clone(line.Waypoints)
	var lateS float64
	for i, filed := range line.Waypoints {
		if i > 0 {
			lateS += l.Airspeed.lossS(line.Waypoints[i-1], filed, line.Weather)
		}
		offS := timing.marginS(filed.Time.Sub(line.Departure).Seconds() + lateS)
		filedS := max(filed.TimeUncertaintyS, line.UncertaintyS)
		if line.FixedSpeeds {
			offS = lateS + max(offS, filedS)
		} else {
			delay := time.Duration(flight.Milliseconds(lateS)) * time.Millisecond
			waypoints[i].Time, learned.RetimedS = filed.Time.Add(delay), delay.Seconds()
		}
		if offS > filedS {
			learned.Timing = timing
			waypoints[i].TimeUncertaintyS = min(flight.Round(offS, 3), flight.MaxWaypointUncertainty.Seconds())
			learned.WidenedS = max(learned.WidenedS, flight.Round(waypoints[i].TimeUncertaintyS-filedS, 3))
		}
	}
	if learned.RetimedS+learned.WidenedS == 0 {
		return line.Waypoints, nil
	}
	if lateS > 0 {
		learned.Airspeed = l.Airspeed
	}
	return waypoints, &learned
}

// lossS is how much longer than filed a leg takes at the sure airspeed.
func (a *Airspeed) lossS(from, to flight.Waypoint, forecast flight.Weather) float64 {
	if a == nil {
		return 0
	}
	start := from.Point().Ground
	way, wind := start.To(to.Point().Ground).Mul(1.0/1000), forecast.WindAt(start)
	speedMPS := flight.GroundSpeedMPS(a.SureMPS, way.Normalize(), wind)
	return max(way.Norm()/max(speedMPS, leastHeadwayMPS)-to.Time.Sub(from.Time).Seconds(), 0)
}

// timingIn gives the widest timing of a forecast's band and the calmer ones, or else the calmest there is.
func (l Lesson) timingIn(forecast flight.Weather) (widest *Timing) {
	for _, timing := range l.Timing {
		if widest == nil || timing.FromWindKn <= forecast.WindKn && timing.WithinS >= widest.WithinS {
			widest = &timing
		}
	}
	return widest
}

// marginS is how far off schedule the class may be, some time into a flight.
func (t *Timing) marginS(elapsedS float64) float64 {
	if t == nil {
		return 0
	}
	return t.WithinS * max(1, elapsedS/t.OverS)
}
