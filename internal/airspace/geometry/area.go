package geometry

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/golang/geo/r3"
	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"
)

// MaxAreaRadiusMM keeps an area well inside a hemisphere, so that its inside is never in doubt.
const MaxAreaRadiusMM = 1_000_000_000

// Area is a piece of ground, boundary included: a circle, or a polygon inside that circle.
type Area struct {
	Centre   Ground `json:"centre_mm"`
	RadiusMM int64  `json:"radius_mm"`
	// Rings are an outline and then its holes, in either winding, with great-circle edges.
	Rings [][]Ground `json:"rings_mm,omitempty"`
}

// NewPolygon makes an area of an outline and its holes. A ring may repeat its first point at the end.
func NewPolygon(rings ...[]Ground) (Area, error) {
	var area Area
	for _, ring := range rings {
		ring = slices.Compact(slices.Clone(ring))
		if len(ring) > 1 && ring[0] == ring[len(ring)-1] {
			ring = ring[:len(ring)-1]
		}
		if len(ring) < 3 {
			return Area{}, errors.New("a ring needs three distinct vertices")
		}
		area.Rings = append(area.Rings, ring)
	}
	var sum r3.Vector
	for _, vertex := range area.Rings[0] {
		sum = sum.Add(vertex.vector())
	}
	area.Centre = Ground{}.Moved(sum)
	for _, vertex := range slices.Concat(area.Rings...) {
		reach := area.Centre.direction().Distance(vertex.direction())
		area.RadiusMM = max(area.RadiusMM, int64(reach.Radians()*equatorRadiusMM)+1)
	}
	if sum.Norm() == 0 || area.RadiusMM > MaxAreaRadiusMM {
		return Area{}, fmt.Errorf("the outline reaches more than %d km from its middle", MaxAreaRadiusMM/1_000_000)
	}
	return area, nil
}

// CheckSimple refuses a polygon with a ring that crosses or revisits itself.
func (a Area) CheckSimple() error {
	region := a.region()
	for r, ring := range region.rings {
		seen := make(map[Ground]int, len(ring))
		for i, vertex := range a.Rings[r] {
			if first, repeated := seen[vertex]; repeated {
				return fmt.Errorf("vertex %d repeats vertex %d", i, first)
			}
			seen[vertex] = i
		}
		if one, other, found := crossingEdges(ring, region.centre); found {
			return fmt.Errorf("the edge from vertex %d crosses the edge from vertex %d", min(one, other), max(one, other))
		}
	}
	return nil
}

// Intersects reports whether two areas share a point, to the millimetre.
func (a Area) Intersects(other Area) bool {
	return a.within(other, 0)
}

// Within gives a test of whether a straight line comes within a distance of the area.
func (a Area) Within(reachMM int64) func(from, to Ground) bool {
	region := a.region()
	return func(from, to Ground) bool {
		return region.distanceMM(from.direction(), to.direction(), reachMM) <= reachMM
	}
}

// within reports whether two areas are at most reachMM apart.
func (a Area) within(other Area, reachMM int64) bool {
	one, two := a.region(), other.region()
	if one.rings == nil {
		return two.distanceMM(one.centre, one.centre, a.RadiusMM+reachMM) <= a.RadiusMM+reachMM
	}
	if two.rings == nil {
		return other.within(a, reachMM)
	}
	if one.distanceMM(two.centre, two.centre, other.RadiusMM+reachMM) > other.RadiusMM+reachMM {
		return false
	}
	for _, ring := range one.rings {
		for i := range len(ring) - 1 {
			if two.distanceMM(ring[i], ring[i+1], reachMM) <= reachMM {
				return true
			}
		}
	}
	return one.contains(two.rings[0][0])
}

// FirstLegOutside gives the start of the first leg that, with its allowance, is not wholly in the area.
func (a Area) FirstLegOutside(path Path) (Point, bool) {
	region := a.region()
	for i := range len(path) - 1 {
		if !region.encloses(path[i].Ground.direction(), path[i+1].Ground.direction(), path[i+1].HorizontalAllowanceMM) {
			return path[i], true
		}
	}
	return Point{}, false
}

// Encloses reports whether another area lies wholly in this one, which must have no holes.
func (a Area) Encloses(other Area) bool {
	outer, inner := a.region(), other.region()
	if inner.rings == nil {
		return outer.encloses(inner.centre, inner.centre, other.RadiusMM)
	}
	for i, vertex := range inner.rings[0][1:] {
		if !outer.encloses(inner.rings[0][i], vertex, 0) {
			return false
		}
	}
	return true
}

// region is an area prepared for S2's predicates. Its rings are closed.
type region struct {
	centre s2.Point
	rings  [][]s2.Point
	// radiusMM is the area's own, and earthMM the Earth's at that place.
	radiusMM, earthMM float64
}

func (a Area) region() region {
	prepared := region{centre: a.Centre.direction(), radiusMM: float64(a.RadiusMM), earthMM: a.Centre.vector().Norm()}
	for _, ring := range a.Rings {
		closed := make([]s2.Point, len(ring)+1)
		for i := range closed {
			closed[i] = ring[i%len(ring)].direction()
		}
		prepared.rings = append(prepared.rings, closed)
	}
	return prepared
}

// distanceMM is how near the line from a to b comes to the region: zero if it touches. An answer
// above reachMM says only that the line is out of reach.
func (r region) distanceMM(a, b s2.Point, reachMM int64) int64 {
	fromCircle := s2.DistanceFromSegment(r.centre, a, b).Radians()*r.earthMM - r.radiusMM
	if r.rings == nil || int64(fromCircle) > reachMM {
		return int64(max(fromCircle, 0))
	}
	if r.contains(a) {
		return 0
	}
	return r.boundaryDistanceMM(a, b, reachMM)
}

// encloses reports whether the line from a to b is inside the region, with more than marginMM to spare.
func (r region) encloses(a, b s2.Point, marginMM int64) bool {
	if r.rings == nil {
		return max(r.centre.Distance(a), r.centre.Distance(b)).Radians()*r.earthMM+float64(marginMM) < r.radiusMM
	}
	return r.contains(a) && r.boundaryDistanceMM(a, b, marginMM) > marginMM
}

// boundaryDistanceMM is distanceMM to a polygon's edges, from either side of them.
func (r region) boundaryDistanceMM(a, b s2.Point, reachMM int64) int64 {
	// An edge is out of reach if one end is further from a than both lines and the reach together.
	near := a.Sub(b.Vector).Norm() + float64(reachMM+coverSlackMM)/polarRadiusMM
	least := s1.InfChordAngle()
	for _, ring := range r.rings {
		for i, vertex := range ring[1:] {
			if vertex.Sub(a.Vector).Norm() > near+vertex.Sub(ring[i].Vector).Norm() {
				continue
			}
			// So is a long edge whose great circle passes a that far away.
			if normal := ring[i].PointCross(vertex); math.Abs(normal.Dot(a.Vector)) > near*normal.Norm() {
				continue
			}
			if s2.CrossingSign(a, b, ring[i], vertex) != s2.DoNotCross {
				return 0
			}
			least, _ = s2.UpdateMinDistance(ring[i], a, b, least)
			least, _ = s2.UpdateMinDistance(vertex, a, b, least)
			least, _ = s2.UpdateMinDistance(a, ring[i], vertex, least)
			least, _ = s2.UpdateMinDistance(b, ring[i], vertex, least)
		}
	}
	if least.IsInfinity() {
		return math.MaxInt64
	}
	return int64(math.Floor(least.Angle().Radians() * r.earthMM))
}

// contains reports whether a point is inside the outline and in no hole. Counting the crossings on
// the way from a point known to be outside makes winding irrelevant.
func (r region) contains(point s2.Point) bool {
	outside := s2.Ortho(r.centre)
	for i, ring := range r.rings {
		inside := false
		crosser := s2.NewChainEdgeCrosser(outside, point, ring[0])
		for _, vertex := range ring[1:] {
			inside = inside != crosser.EdgeOrVertexChainCrossing(vertex)
		}
		if isOutline := i == 0; inside != isOutline {
			return false
		}
	}
	return true
}
