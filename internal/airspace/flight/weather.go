package flight

import (
	"math"

	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const maxWindKn = 200

// MPSPerKnot converts knots to metres per second.
const MPSPerKnot = 1852.0 / 3600

// Weather is the wind on a route.
type Weather struct {
	WindKn      float64 `json:"wind_kn"`
	WindFromDeg float64 `json:"wind_from_deg"`
}

// Check says which field is wrong.
func (w Weather) Check() error {
	return wire.CheckRanges("weather.", wire.Between("wind_kn", w.WindKn, 0, maxWindKn), wire.Between("wind_from_deg", w.WindFromDeg, 0, 360))
}

// WindAt is the air's velocity over a place, in metres per second.
func (w Weather) WindAt(place geometry.Ground) r3.Vector {
	east, north, _ := place.Axes()
	sin, cos := math.Sincos(w.WindFromDeg * math.Pi / 180)
	return east.Mul(sin).Add(north.Mul(cos)).Mul(-w.WindKn * MPSPerKnot)
}

// GroundSpeedMPS is the speed that an airspeed makes along a course, which is a unit vector, in a wind.
func GroundSpeedMPS(airspeedMPS float64, course, wind r3.Vector) float64 {
	tailMPS := wind.Dot(course)
	return tailMPS + math.Sqrt(max(airspeedMPS*airspeedMPS-(wind.Norm2()-tailMPS*tailMPS), 0))
}
