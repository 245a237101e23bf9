// Package conformance compares where a vehicle says that it is with what it booked, and works out
// where one that has strayed may soon be. It is pure.
package conformance

import (
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const (
	// A flight has strayed once all its positions, two at least, have been off its booking for this
	// long. It is a little under a second, so that two positions a second apart always do.
	strayAfter = 900 * time.Millisecond
	// It is back once they have all been on it for this long.
	backAfter = 5 * time.Second
)

// Position is where a vehicle was, and when.
type Position struct {
	Lat  float64   `json:"lat"`
	Lon  float64   `json:"lon"`
	AltM float64   `json:"alt_m"`
	Time time.Time `json:"time"`
}

// UnmarshalJSON requires every field, since a forgotten one would place the vehicle at zero.
func (p *Position) UnmarshalJSON(data []byte) error {
	type plain Position
	return wire.DecodeRequiring(data, (*plain)(p), "lat", "lon", "alt_m", "time")
}

// Waypoint is the same place and time.
func (p Position) Waypoint() flight.Waypoint {
	return flight.Waypoint{Lat: p.Lat, Lon: p.Lon, AltM: p.AltM, Time: p.Time}
}

// Fix is a position that has been judged. Its height is W84.
type Fix struct {
	Lat       float64   `json:"lat"`
	Lon       float64   `json:"lon"`
	AltM      float64   `json:"alt_m"`
	Time      time.Time `json:"time"`
	OnBooking bool      `json:"on_booking"`
}

// Point rounds the fix for the geometry.
func (f Fix) Point() geometry.Point {
	return flight.Waypoint{Lat: f.Lat, Lon: f.Lon, AltM: f.AltM, Time: f.Time}.Point()
}

// Covers reports whether a booking has its vehicle at a point. Beyond its own allowances and time
// uncertainty it gets half of each separation minimum, so two vehicles that conform never meet.
func Covers(booked flight.Flight, p policy.Policy, at geometry.Point) bool {
	within := geometry.Minima{TimeMS: booked.UncertaintyMS}
	here := geometry.Path{at, at}
	// A route of volumes alone includes its own margins.
	if booked.Path != nil {
		within.HorizontalMM, within.VerticalMM = geometry.Millimetres(p.HorizontalSeparationM/2), geometry.Millimetres(p.VerticalSeparationM/2)
		if here.Overlaps(booked.Path, within) {
			return true
		}
	}
	return slices.ContainsFunc(booked.Prisms, func(prism geometry.Prism) bool {
		_, inside := prism.Approach(here, within)
		return inside
	})
}

// Straying says whether a flight is off its booking, given whether it was and its recent fixes in
// rising time. One fix alone changes nothing.
func Straying(was bool, recent []Fix) bool {
	if len(recent) == 0 {
		return was
	}
	last := recent[len(recent)-1]
	var alikeFor time.Duration
	for _, fix := range slices.Backward(recent) {
		if fix.OnBooking != last.OnBooking {
			break
		}
		alikeFor = last.Time.Sub(fix.Time)
	}
	if last.OnBooking {
		return was && alikeFor < backAfter
	}
	return was || alikeFor >= strayAfter
}
