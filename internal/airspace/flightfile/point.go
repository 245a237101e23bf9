package flightfile

import "github.com/fleetline/fleetline/internal/airspace/zone"

// Point is a place on the ground, in degrees.
type Point = zone.Point

func distanceM(from, to Point) float64 {
	return from.Ground().DistanceMM(to.Ground()) / 1000
}
