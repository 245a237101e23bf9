package geometry

import (
	"math"
	"slices"
	"sort"

	"github.com/golang/geo/r3"
)

// maxLegMM bounds a straight leg, which then sags at most 2 cm below the ellipsoid.
const maxLegMM = 1_000_000

// Point is where a vehicle is at an instant.
type Point struct {
	Ground   Ground `json:"ground_mm"`
	HeightMM int64  `json:"height_mm"`
	TimeMS   int64  `json:"time_ms"`
	// ExtraUncertaintyMS is how much earlier or later the vehicle may be here than its whole flight
	// allows for. It changes steadily along a leg.
	ExtraUncertaintyMS int64 `json:"extra_uncertainty_ms,omitzero"`
	// The allowances are how far the vehicle may be from the leg that ends here.
	HorizontalAllowanceMM int64 `json:"horizontal_allowance_mm,omitzero"`
	VerticalAllowanceMM   int64 `json:"vertical_allowance_mm,omitzero"`
}

// Path is two or more points in strictly rising time, joined by straight legs at steady speed.
// Only Between can yield a path of one instant, whose two points are then the same.
type Path []Point

// NewPath joins points, splitting long legs so that they follow the curve of the Earth.
func NewPath(points []Point) Path {
	path := Path{points[0]}
	for i, to := range points[1:] {
		from := points[i]
		pieces := int64(math.Ceil(from.Ground.DistanceMM(to.Ground) / maxLegMM))
		duration := to.TimeMS - from.TimeMS
		pieces = min(pieces, duration)
		for piece := int64(1); piece < pieces; piece++ {
			split := interpolate(from, to, from.TimeMS+duration*piece/pieces)
			split.Ground = from.Ground.along(to.Ground, float64(split.TimeMS-from.TimeMS)/float64(duration))
			path = append(path, split)
		}
		path = append(path, to)
	}
	return path
}

// StartMS is the time of the first point.
func (p Path) StartMS() int64 { return p[0].TimeMS }

// EndMS is the time of the last point.
func (p Path) EndMS() int64 { return p[len(p)-1].TimeMS }

// LengthMM is the distance covered over the ground.
func (p Path) LengthMM() float64 {
	length := 0.0
	for i := range len(p) - 1 {
		length += p[i].Ground.DistanceMM(p[i+1].Ground)
	}
	return length
}

// TopSpeedMPS is the speed over the ground on the fastest leg.
func (p Path) TopSpeedMPS() float64 {
	top := 0.0
	for i := range len(p) - 1 {
		top = max(top, p[i].Ground.DistanceMM(p[i+1].Ground)/float64(max(p[i+1].TimeMS-p[i].TimeMS, 1)))
	}
	return top
}

// MaxExtraUncertaintyMS is the greatest of any point.
func (p Path) MaxExtraUncertaintyMS() (greatest int64) {
	for _, point := range p {
		greatest = max(greatest, point.ExtraUncertaintyMS)
	}
	return greatest
}

// MaxHorizontalAllowanceMM is the greatest of any leg.
func (p Path) MaxHorizontalAllowanceMM() (greatest int64) {
	for _, point := range p {
		greatest = max(greatest, point.HorizontalAllowanceMM)
	}
	return greatest
}

// At is the position at a time, or the nearer end if the time lies outside the path.
func (p Path) At(timeMS int64) Point {
	timeMS = min(max(timeMS, p.StartMS()), p.EndMS())
	leg := p.legAt(timeMS)
	return interpolate(p[leg], p[leg+1], timeMS)
}

// VelocityAt is the velocity over the ground at a time, in metres per second.
func (p Path) VelocityAt(timeMS int64) r3.Vector {
	leg := p.legAt(timeMS)
	from, to := p[leg], p[leg+1]
	return from.Ground.To(to.Ground).Mul(1 / float64(max(to.TimeMS-from.TimeMS, 1)))
}

// Between is the part flown in a closed interval, or nil if there is none.
func (p Path) Between(fromMS, toMS int64) Path {
	fromMS, toMS = max(fromMS, p.StartMS()), min(toMS, p.EndMS())
	if fromMS > toMS {
		return nil
	}
	part := Path{p.At(fromMS)}
	for _, point := range p[p.legAt(fromMS)+1:] {
		if point.TimeMS >= toMS {
			break
		}
		part = append(part, point)
	}
	return append(part, p.At(toMS))
}

// LegsFrom drops the legs that were over before a time. Unlike Between, it rounds nothing.
func (p Path) LegsFrom(timeMS int64) Path {
	return p[p.legAt(timeMS):]
}

// Delayed is the same path flown later.
func (p Path) Delayed(delayMS int64) Path {
	delayed := slices.Clone(p)
	for i := range delayed {
		delayed[i].TimeMS += delayMS
	}
	return delayed
}

// extentStepMS is how closely Extent finds its answer.
const extentStepMS = 200

// Extent is the interval from the first to the last moment at which the path meets something,
// rounded outward. The test must hold for the whole path.
func (p Path) Extent(meets func(Path) bool) (fromMS, toMS int64) {
	start, end := p.StartMS(), p.EndMS()
	steps := int((end-start)/extentStepMS) + 1
	clearAtStart := sort.Search(steps, func(n int) bool {
		return meets(p.Between(start, start+int64(n+1)*extentStepMS))
	})
	clearAtEnd := sort.Search(steps, func(n int) bool {
		return meets(p.Between(end-int64(n+1)*extentStepMS, end))
	})
	fromMS, toMS = start+int64(clearAtStart)*extentStepMS, end-int64(clearAtEnd)*extentStepMS
	if fromMS > toMS {
		return start, end // the contact is so slight that none of the rounded parts has it
	}
	return fromMS, toMS
}

// legAt is the index of the first leg that has not ended before a time, or else of the last leg.
func (p Path) legAt(timeMS int64) int {
	return sort.Search(len(p)-2, func(leg int) bool { return p[leg+1].TimeMS >= timeMS })
}

func interpolate(from, to Point, timeMS int64) Point {
	if timeMS == to.TimeMS {
		return to
	}
	share := float64(timeMS-from.TimeMS) / float64(to.TimeMS-from.TimeMS)
	return Point{
		Ground:   rounded(from.Ground.vector().Add(from.Ground.To(to.Ground).Mul(share))),
		HeightMM: from.HeightMM + int64(math.Round(float64(to.HeightMM-from.HeightMM)*share)),
		TimeMS:   timeMS,

		ExtraUncertaintyMS:    from.ExtraUncertaintyMS + int64(math.Ceil(float64(to.ExtraUncertaintyMS-from.ExtraUncertaintyMS)*share)),
		HorizontalAllowanceMM: to.HorizontalAllowanceMM,
		VerticalAllowanceMM:   to.VerticalAllowanceMM,
	}
}
