// Package track measures past flights against their plans, and learns from them what a class of
// vehicle achieves in wind and how far off schedule it runs. What it learns only ever slows a
// booking or widens it.
package track

import (
	"math"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

const (
	// settlingM is how far from either end of a leg a vehicle may still be changing speed.
	settlingM = 80
	// A speed is measured over at least steadyS, on a leg no steeper than steepestSlope.
	steadyS       = 8
	steepestSlope = 0.1
)

// Track is what one flight showed. It holds no place.
type Track struct {
	ID        string          `json:"id"`
	VehicleID string          `json:"vehicle_id"`
	Class     string          `json:"class"`
	FlownAt   time.Time       `json:"flown_at"`
	Weather   *flight.Weather `json:"weather,omitzero" doc:"The forecast that it was planned under."`
	Measures
}

// Measures compare a flight with its plan, from the moment that it set off.
type Measures struct {
	Ignored      string  `json:"ignored,omitempty" doc:"Why nothing is learned from it."`
	DurationS    float64 `json:"duration_s" doc:"How much of its plan it was seen to fly."`
	OffScheduleS float64 `json:"off_schedule_s" doc:"The furthest that it ran from its plan's times: late, or early if negative."`
	AirspeedMPS  float64 `json:"airspeed_mps,omitzero" doc:"What it achieved, going by the forecast, on the leg that asked for most."`
	Pace         float64 `json:"pace,omitzero" doc:"Its speed over the ground on that leg, as a share of the planned one."`
}

// Measure compares positions, in order of time, with the line that was planned. With no forecast, no
// airspeed can be told.
func Measure(planned geometry.Path, positions []geometry.Point, forecast *flight.Weather) (m Measures) {
	marks, err := follow(planned, positions)
	if err != nil {
		return Measures{Ignored: err.Error()}
	}
	// Leaving late is no trait of a class, and activation moves a booking to its real take-off.
	first := marks[0]
	for _, at := range marks {
		if offS := (at.flownS - first.flownS) - (at.plannedS - first.plannedS); math.Abs(offS) > math.Abs(m.OffScheduleS) {
			m.OffScheduleS = offS
		}
	}
	m.OffScheduleS, m.DurationS = flight.Round(m.OffScheduleS, 1)+0, math.Round(marks[len(marks)-1].plannedS-first.plannedS)
	if forecast == nil {
		return m
	}
	var mostAskedMPS float64
	for leg, pace := range paces(planned, marks) {
		velocity, wind := planned.VelocityAt(planned[leg+1].TimeMS), forecast.WindAt(planned[leg].Ground)
		if askedMPS := velocity.Sub(wind).Norm(); pace > 0 && askedMPS > mostAskedMPS {
			mostAskedMPS = askedMPS
			m.AirspeedMPS, m.Pace = flight.Round(velocity.Mul(pace).Sub(wind).Norm(), 2), flight.Round(pace, 3)
		}
	}
	return m
}

// paces gives the steady speed on each leg as a share of the planned one, or 0 where it cannot be told.
func paces(planned geometry.Path, marks []mark) []float64 {
	paces := make([]float64, len(planned)-1)
	var first *mark
	for i, at := range marks {
		from, to := planned[at.leg], planned[at.leg+1]
		lengthM := from.Ground.DistanceMM(to.Ground) / 1000
		isLevel := math.Abs(geometry.Metres(to.HeightMM-from.HeightMM)) <= steepestSlope*lengthM
		switch {
		case !isLevel || min(at.share, 1-at.share)*lengthM < settlingM:
		case first == nil || first.leg != at.leg:
			first = &marks[i]
		case at.flownS-first.flownS >= steadyS:
			paces[at.leg] = (at.plannedS - first.plannedS) / (at.flownS - first.flownS)
		}
	}
	return paces
}
