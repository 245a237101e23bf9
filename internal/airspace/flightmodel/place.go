package flightmodel

import (
	"math"

	"github.com/golang/geo/r2"
	"github.com/twpayne/go-geom"
	"github.com/twpayne/go-geom/xy"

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
	const corners = 8
	origin := places[0]
	var coordinates []float64
	for _, place := range places {
		centre := origin.to(place)
		for i := range corners {
			corner := centre.Add(bearing(360 * float64(i) / corners).Mul(marginM / math.Cos(math.Pi/corners)))
			// Whole decimetres keep the corners of the outline apart.
			coordinates = append(coordinates, math.Round(corner.X*10), math.Round(corner.Y*10))
		}
	}
	closed := xy.ConvexHullFlat(geom.XY, coordinates).FlatCoords()
	outline := make([]Place, len(closed)/2-1)
	for i := range outline {
		outline[i] = origin.moved(r2.Point{X: closed[2*i] / 10, Y: closed[2*i+1] / 10})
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
