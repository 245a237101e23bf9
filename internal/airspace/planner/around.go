package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/golang/geo/r3"
	"github.com/twpayne/go-geom/xy"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

const (
	// slackMM is kept beyond the distance that a way needs, for the corners that a vehicle cuts.
	slackMM = 5000
	// maxTurningPoints bounds the search for one way round.
	maxTurningPoints = 128
)

// obstacle is an area to go round, and the places at which a way round it may turn.
type obstacle struct {
	isNear        func(from, to geometry.Ground) bool
	turningPoints []geometry.Ground
}

func newObstacle(area geometry.Area, distanceMM int64) obstacle {
	o := obstacle{isNear: area.Within(distanceMM)}
	if area.Rings == nil {
		east, _, _ := area.Centre.Axes()
		o.turningPoints = arc(area.Centre, east, 2*math.Pi, float64(area.RadiusMM+distanceMM+slackMM))
		return o
	}
	toleranceMM := float64(area.RadiusMM) / 100
	outline := simplified(area, toleranceMM)
	for i, vertex := range outline {
		_, _, up := vertex.Axes()
		in, out := outline[(i+len(outline)-1)%len(outline)].To(vertex), vertex.To(outline[(i+1)%len(outline)])
		// The outline runs anticlockwise, so it juts out where it turns left.
		if in.Cross(out).Dot(up) > 0 || len(outline) == 2 {
			o.turningPoints = append(o.turningPoints, arc(vertex, in.Cross(up).Normalize(), in.Angle(out).Radians(), toleranceMM+float64(distanceMM+slackMM))...)
		}
	}
	return o
}

// simplified gives a polygon's outline anticlockwise, without the vertices that hardly change it.
func simplified(area geometry.Area, toleranceMM float64) (outline []geometry.Ground) {
	east, north, up := area.Centre.Axes()
	ring := append(slices.Clone(area.Rings[0]), area.Rings[0][0])
	var flat []float64
	var winding float64
	for i, vertex := range ring {
		at := area.Centre.To(vertex)
		flat = append(flat, at.Dot(east), at.Dot(north))
		winding += area.Centre.To(ring[max(i-1, 0)]).Cross(at).Dot(up)
	}
	for _, kept := range xy.SimplifyFlatCoords(flat, toleranceMM, 2)[1:] {
		outline = append(outline, ring[kept])
	}
	if winding < 0 {
		slices.Reverse(outline)
	}
	return outline
}

// arc gives the corners of a line that stays just outside an arc, which runs anticlockwise from a direction.
func arc(centre geometry.Ground, from r3.Vector, sweepRad, radiusMM float64) (corners []geometry.Ground) {
	// Few corners are worth a way that bulges a little.
	bulgeMM := max(2*slackMM, radiusMM/25)
	count := math.Ceil(sweepRad / (2 * math.Acos(radiusMM/(radiusMM+bulgeMM))))
	_, _, up := centre.Axes()
	for n := 0.5; n < count; n++ {
		sin, cos := math.Sincos(sweepRad * n / count)
		corners = append(corners, centre.Moved(from.Mul(cos).Add(up.Cross(from).Mul(sin)).Mul(radiusMM/math.Cos(sweepRad/count/2))))
	}
	return corners
}

// shortestWay finds the shortest line between two places whose legs are all clear and which turns only
// at some points. It is an A* search, and gives nil if there is no such line.
func shortestWay(from, to geometry.Ground, turningPoints []geometry.Ground, isClear func(from, to geometry.Ground) bool) []geometry.Ground {
	type node struct {
		at     geometry.Ground
		behind *node
		wayMM  float64
	}
	viaMM := func(at geometry.Ground) float64 { return from.DistanceMM(at) + at.DistanceMM(to) }
	nearest := slices.SortedFunc(slices.Values(turningPoints), func(a, b geometry.Ground) int { return cmp.Compare(viaMM(a), viaMM(b)) })
	var open []*node
	for _, at := range append(nearest[:min(len(nearest), maxTurningPoints)], to) {
		open = append(open, &node{at: at, wayMM: math.Inf(1)})
	}

	here := &node{at: from}
	for here.at != to {
		for _, next := range open {
			if wayMM := here.wayMM + here.at.DistanceMM(next.at); wayMM < next.wayMM && isClear(here.at, next.at) {
				next.behind, next.wayMM = here, wayMM
			}
		}
		here = slices.MinFunc(open, func(a, b *node) int { return cmp.Compare(a.wayMM+a.at.DistanceMM(to), b.wayMM+b.at.DistanceMM(to)) })
		if here.behind == nil {
			return nil
		}
		open = slices.DeleteFunc(open, func(n *node) bool { return n == here })
	}
	var way []geometry.Ground
	for ; here != nil; here = here.behind {
		way = append(way, here.at)
	}
	slices.Reverse(way)
	return way
}
