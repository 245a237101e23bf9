package conformance

import (
	"slices"
	"time"

	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

const (
	// lookAhead is how far along its course a stray vehicle blocks the sky.
	lookAhead = 30 * time.Second
	// The margins allow for an error in its position, and for a change of course between two reports.
	horizontalMarginMM, verticalMarginMM = 30_000, 15_000

	// A course comes from a few fixes, far enough apart that their noise does not pass for speed.
	courseFixes, courseStepMS = 5, 900
	// Speeds beyond these are jumps in the positions.
	maxSpeedMPS, maxClimbMPS = 80, 15
)

// Course is where a vehicle is at a time, and how it is moving.
type Course struct {
	at geometry.Point
	// velocity is over the ground. Metres a second are also millimetres a millisecond.
	velocity r3.Vector
	climbMPS float64
}

// CourseOf estimates a course from one or more fixes in rising time. It goes by medians, so that
// one wild fix does not move it.
func CourseOf(recent []Fix) Course {
	var points []geometry.Point // the latest first
	for _, fix := range slices.Backward(recent) {
		if n := len(points); n == 0 || (n < courseFixes && points[n-1].TimeMS-fix.Time.UnixMilli() >= courseStepMS) {
			points = append(points, fix.Point())
		}
	}
	latest := points[0]
	east, north, _ := latest.Ground.Axes()
	eastMM, eastMPS := trend(points, maxSpeedMPS, func(p geometry.Point) float64 { return latest.Ground.To(p.Ground).Dot(east) })
	northMM, northMPS := trend(points, maxSpeedMPS, func(p geometry.Point) float64 { return latest.Ground.To(p.Ground).Dot(north) })
	heightMM, climbMPS := trend(points, maxClimbMPS, func(p geometry.Point) float64 { return float64(p.HeightMM) })
	return Course{
		at:       geometry.Point{Ground: latest.Ground.Moved(east.Mul(eastMM).Add(north.Mul(northMM))), HeightMM: int64(heightMM), TimeMS: latest.TimeMS},
		velocity: east.Mul(eastMPS).Add(north.Mul(northMPS)), climbMPS: climbMPS,
	}
}

// trend gives one coordinate at the time of the first point, which is the latest, and its rate.
func trend(points []geometry.Point, maxMPS float64, coordinateMM func(geometry.Point) float64) (latestMM, rateMPS float64) {
	var rates, places []float64
	for i, earlier := range points[1:] {
		if rate := (coordinateMM(points[i]) - coordinateMM(earlier)) / float64(points[i].TimeMS-earlier.TimeMS); max(rate, -rate) <= maxMPS {
			rates = append(rates, rate)
		}
	}
	if len(rates) > 0 {
		rateMPS = median(rates)
	}
	if len(points) < 3 {
		return coordinateMM(points[0]), rateMPS
	}
	for _, point := range points[:3] {
		places = append(places, coordinateMM(point)+rateMPS*float64(points[0].TimeMS-point.TimeMS))
	}
	return median(places), rateMPS
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// until is the way from the vehicle's last known place to where it will be at a time.
func (c Course) until(t time.Time) geometry.Path {
	aheadMS := float64(t.UnixMilli() - c.at.TimeMS)
	return geometry.Path{c.at, {
		Ground: c.at.Ground.Moved(c.velocity.Mul(aheadMS)), HeightMM: c.at.HeightMM + int64(c.climbMPS*aheadMS), TimeMS: t.UnixMilli(),
	}}
}

// At is where the vehicle is at a time, if it has kept its course.
func (c Course) At(t time.Time) geometry.Point {
	return c.until(t)[1]
}

// Space is where the vehicle may soon be, whether it stops, turns or goes on: the circle that has
// its way ahead as a diameter. It lasts until end.
func (c Course) Space(now, end time.Time) geometry.Prism {
	way := c.until(now.Add(lookAhead))
	from, to := way[0], way[1]
	half := from.Ground.To(to.Ground).Mul(0.5)
	return geometry.Prism{
		Area:    geometry.Area{Centre: from.Ground.Moved(half), RadiusMM: int64(half.Norm()) + horizontalMarginMM},
		LowerMM: min(from.HeightMM, to.HeightMM) - verticalMarginMM, UpperMM: max(from.HeightMM, to.HeightMM) + verticalMarginMM,
		StartMS: from.TimeMS, EndMS: end.UnixMilli(),
	}
}

// StaysIn reports whether a space still has the first half of the way ahead.
func (c Course) StaysIn(space geometry.Prism) bool {
	return !slices.ContainsFunc(c.until(time.UnixMilli(c.at.TimeMS).Add(lookAhead/2)), func(p geometry.Point) bool {
		return p.Ground.DistanceMM(space.Area.Centre) > float64(space.Area.RadiusMM) || p.HeightMM < space.LowerMM || p.HeightMM > space.UpperMM
	})
}
