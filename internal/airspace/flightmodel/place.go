package flightmodel

import (
	"math"

	"github.com/golang/geo/r2"
	"github.com/golang/geo/s2"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// Place is a position on the ground, in degrees.
type Place struct {
	Lat, Lon float64
}

func (p Place) ground() geometry.Ground {
	return geometry.GroundAt(p.Lat, p.Lon)
}

func placeOf(ground geometry.Ground) Place {
	lat, lon := ground.LatLon()
	return Place{flight.Round(lat, 8), flight.Round(lon, 8)}
}

// DistanceM is the distance over the ground to another place.
func (p Place) DistanceM(other Place) float64 {
	return p.ground().DistanceMM(other.ground()) / 1000
}

// to gives the metres east (X) and north (Y) to another place.
func (p Place) to(other Place) r2.Point {
	east, north, _ := p.ground().Axes()
	line := p.ground().To(other.ground()).Mul(0.001)
	return r2.Point{X: line.Dot(east), Y: line.Dot(north)}
}

// moved is the place that lies some metres east (X) and north (Y).
func (p Place) moved(by r2.Point) Place {
	if by == (r2.Point{}) {
		return p
	}
	east, north, _ := p.ground().Axes()
	return placeOf(p.ground().Moved(east.Mul(by.X * 1000).Add(north.Mul(by.Y * 1000))))
}

// towards is the place a share of the way to another.
func (p Place) towards(other Place, share float64) Place {
	if p == other {
		return p
	}
	return placeOf(p.ground().Moved(p.ground().To(other.ground()).Mul(share)))
}

// bearing is the unit vector of a compass direction.
func bearing(degrees float64) r2.Point {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return r2.Point{X: sin, Y: cos}
}

// ring gives the corners of a polygon that encloses a circle.
func (p Place) ring(radiusM float64, corners int) []Place {
	places := make([]Place, corners)
	for i := range places {
		places[i] = p.moved(bearing(360 * float64(i) / float64(corners)).Mul(radiusM / math.Cos(math.Pi/float64(corners))))
	}
	return places
}

// hull gives a convex outline that encloses everything within marginM, which must be positive, of some places.
func hull(places []Place, marginM float64) []Place {
	query := s2.NewConvexHullQuery()
	for _, place := range places {
		for _, corner := range place.ring(marginM, 8) {
			query.AddPoint(s2.PointFromLatLng(s2.LatLngFromDegrees(corner.Lat, corner.Lon)))
		}
	}
	var outline []Place
	for _, vertex := range query.ConvexHull().Vertices() {
		at := s2.LatLngFromPoint(vertex)
		// Corners that all but coincide would not make a usable ring.
		const apartM = 0.1
		corner := Place{flight.Round(at.Lat.Degrees(), 8), flight.Round(at.Lng.Degrees(), 8)}
		if len(outline) == 0 || min(corner.DistanceM(outline[0]), corner.DistanceM(outline[len(outline)-1])) > apartM {
			outline = append(outline, corner)
		}
	}
	return outline
}

// span is the least and the most that a quantity can be.
type span struct {
	least, most float64
}

func exactly(value float64) span {
	return span{value, value}
}

func (s span) including(value float64) span {
	return span{min(s.least, value), max(s.most, value)}
}

func (s span) joined(other span) span {
	return s.including(other.least).including(other.most)
}

// widened allows for an error of a share either way.
func (s span) widened(share float64) span {
	return span{s.least * (1 - share), s.most * (1 + share)}
}

func (s span) width() float64 {
	return s.most - s.least
}

func (s span) middle() float64 {
	return (s.least + s.most) / 2
}

// secondsFor is how long a distance takes at a span of speeds.
func (s span) secondsFor(distanceM float64) span {
	return span{distanceM / s.most, distanceM / s.least}
}

func between(from, to, share float64) float64 {
	return from + (to-from)*share
}
