// Package geometry decides whether two things in the sky keep apart, and which cells and time
// slots they touch.
//
// Lengths are whole millimetres and times whole Unix milliseconds. A position is the Earth-centred
// coordinates of the ground beneath it plus a separate height, so the antimeridian and the poles
// are not special. Callers store these rounded numbers: a verdict then replays on any machine.
package geometry

import (
	"math"

	"github.com/golang/geo/r3"
	"github.com/golang/geo/s2"
)

// The WGS 84 ellipsoid.
const (
	equatorRadiusMM = 6_378_137_000.0
	eccentricity2   = 6.69437999014e-3
	// polarRadiusMM is the least radius, so an angle derived from it errs on the large side.
	polarRadiusMM = 6_356_752_314.0
)

// Ground is a point on the WGS 84 ellipsoid, in Earth-centred millimetres.
type Ground [3]int64

// Millimetres rounds a length in metres.
func Millimetres(metres float64) int64 {
	return int64(math.Round(metres * 1000))
}

// Metres converts a length in millimetres.
func Metres(millimetres int64) float64 {
	return float64(millimetres) / 1000
}

// GroundAt places a latitude and longitude, in degrees.
func GroundAt(latDeg, lonDeg float64) Ground {
	sinLat, cosLat := math.Sincos(latDeg * math.Pi / 180)
	sinLon, cosLon := math.Sincos(lonDeg * math.Pi / 180)
	normal := equatorRadiusMM / math.Sqrt(1-eccentricity2*sinLat*sinLat)
	return rounded(r3.Vector{
		X: normal * cosLat * cosLon,
		Y: normal * cosLat * sinLon,
		Z: normal * (1 - eccentricity2) * sinLat,
	})
}

// LatLon gives the point in degrees.
func (g Ground) LatLon() (latDeg, lonDeg float64) {
	v := g.vector()
	lat := math.Atan2(v.Z, (1-eccentricity2)*math.Hypot(v.X, v.Y))
	return lat * 180 / math.Pi, math.Atan2(v.Y, v.X) * 180 / math.Pi
}

// To is the straight line from g to other, in millimetres.
func (g Ground) To(other Ground) r3.Vector {
	return other.vector().Sub(g.vector())
}

// DistanceMM is the length of the straight line to other.
func (g Ground) DistanceMM(other Ground) float64 {
	return g.To(other).Norm()
}

// Moved is the ground beneath the point that lies offset away.
func (g Ground) Moved(offset r3.Vector) Ground {
	v := g.vector().Add(offset)
	radius := math.Sqrt(v.X*v.X + v.Y*v.Y + v.Z*v.Z/(1-eccentricity2))
	return rounded(v.Mul(equatorRadiusMM / radius))
}

// along is the ground at a share of the way to other, measured over the curve of the Earth. A share
// of the straight line would be hundreds of metres off on the longest legs.
func (g Ground) along(other Ground, share float64) Ground {
	return Ground{}.Moved(s2.Interpolate(share, g.direction(), other.direction()).Vector)
}

// Axes gives the unit vectors that point east, north and up from g.
func (g Ground) Axes() (east, north, up r3.Vector) {
	v := g.vector()
	up = r3.Vector{X: v.X, Y: v.Y, Z: v.Z / (1 - eccentricity2)}.Normalize()
	sinLon, cosLon := math.Sincos(math.Atan2(v.Y, v.X))
	east = r3.Vector{X: -sinLon, Y: cosLon}
	return east, up.Cross(east), up
}

func (g Ground) vector() r3.Vector {
	return r3.Vector{X: float64(g[0]), Y: float64(g[1]), Z: float64(g[2])}
}

// direction is where the point lies as seen from the Earth's centre, which is what S2 works with.
func (g Ground) direction() s2.Point {
	return s2.Point{Vector: g.vector().Normalize()}
}

func rounded(v r3.Vector) Ground {
	return Ground{int64(math.Round(v.X)), int64(math.Round(v.Y)), int64(math.Round(v.Z))}
}
