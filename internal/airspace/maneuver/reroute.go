package maneuver

import (
	"cmp"
	"slices"

	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// straightDeg is the most that a line may bend, sideways or in height, without having a corner.
const straightDeg = 5

// Corners gives the ends and the corners of each cruise. A bypass runs from one of them to a later one.
func Corners(filed Route, c rules.Case) (cruises [][]geometry.Point) {
	r := route{Route: filed, path: flight.PathThrough(filed.Waypoints)}
	for _, cruise := range r.cruises() {
		cruise = r.aboveFloor(c, cruise, 0)
		path := r.between(cruise.FromMS, cruise.ToMS)
		corners, course := []geometry.Point{path[0]}, courseOf(path[0], path[1])
		for i := 1; i < len(path)-1; i++ {
			if next := courseOf(path[i], path[i+1]); next.Angle(course).Degrees() > straightDeg {
				corners, course = append(corners, path[i]), next
			}
		}
		cruises = append(cruises, append(corners, path[len(path)-1]))
	}
	return cruises
}

// aboveFloor trims the ends of a cruise, such as a sloping climb-out, until it could lose some height and
// still be above the policy's floor. A cruise that is low throughout is left whole.
func (r route) aboveFloor(c rules.Case, cruise rules.Window, lossM float64) rules.Window {
	isLow := func(atMS int64) bool {
		at := r.path.At(atMS)
		ground := c.GroundAlong(at.Ground, at.Ground, at.HorizontalAllowanceMM)
		return ground.Complete && at.HeightMM-at.VerticalAllowanceMM-ground.HighMM < geometry.Millimetres(c.Policy.ManeuverFloorM+lossM)
	}
	const steps = 50
	high, stepMS := cruise, (cruise.ToMS-cruise.FromMS)/steps+1
	for high.FromMS < high.ToMS && isLow(high.FromMS) {
		high.FromMS += stepMS
	}
	for high.FromMS < high.ToMS && isLow(high.ToMS) {
		high.ToMS -= stepMS
	}
	if high.FromMS >= high.ToMS {
		return cruise
	}
	return high
}

// between gives the filed points in an interval, each once.
func (r route) between(fromMS, toMS int64) geometry.Path {
	return slices.Compact(r.path.Between(fromMS, toMS))
}

func courseOf(from, to geometry.Point) r3.Vector {
	_, _, up := from.Ground.Axes()
	return from.Ground.To(to.Ground).Add(up.Mul(float64(to.HeightMM - from.HeightMM)))
}

// Reroute flies a route along some bypasses, and with its cruises higher or lower. A bypass has no
// heights, and the time of each of its points is the instant of the filed line that the point stands for.
// The case is the filed route's.
func Reroute(filed Route, c rules.Case, bypasses []geometry.Path, climbM float64) Placement {
	r := route{Route: filed, path: flight.PathThrough(filed.Waypoints), policy: c.Policy}
	lifts := r.lifts(c, climbM)
	var cuts []int64
	for _, lift := range lifts {
		cuts = append(cuts, lift.cornersMS()...)
	}
	for _, corner := range slices.Concat(bypasses...) {
		cuts = append(cuts, corner.TimeMS)
	}
	before := slices.DeleteFunc(r.stepsWith(cuts...), func(s step) bool {
		return slices.ContainsFunc(lifts, func(l lift) bool { return l.skips(s.filedMS-1, s.filedMS+1) })
	})

	after := slices.Clone(before)
	for i := range after {
		s := &after[i]
		for _, lift := range lifts {
			out, back := lift.ramps(s.filedMS)
			s.AltM = flight.Round(s.AltM+(out-back)*climbM, 3)
		}
		for _, bypass := range bypasses {
			if bypass.StartMS() < s.filedMS && s.filedMS < bypass.EndMS() {
				moved := flight.WaypointAt(bypass.At(s.filedMS))
				s.Lat, s.Lon = moved.Lat, moved.Lon
			}
		}
	}
	r.retime(c, before, after, lifts)
	placed := r.placement(policy.Maneuver{}, after, changesBetween(before, after))
	// Where a climb was cut short, two steps have become one.
	placed.Waypoints = slices.CompactFunc(placed.Waypoints, func(a, b flight.Waypoint) bool { return a.Time.Equal(b.Time) })
	return placed
}

// lift moves one cruise up or down. A lower cruise needs no ramp beside an upright take-off or landing,
// which is cut short instead.
type lift struct {
	excursion
	cutsClimb, cutsDescent bool
}

// skips reports whether a stretch of the filed line is left out.
func (l lift) skips(fromMS, toMS int64) bool {
	return l.cutsClimb && l.leaveMS <= fromMS && toMS <= l.leaveMS+l.outMS ||
		l.cutsDescent && l.rejoinMS-l.backMS <= fromMS && toMS <= l.rejoinMS
}

// lifts plans one for each cruise that has room for its ramps.
func (r route) lifts(c rules.Case, climbM float64) (lifts []lift) {
	if climbM == 0 {
		return nil
	}
	// A vehicle with no profile is known to manage only the rates that it filed.
	r.Vehicle.ClimbRateMPS = cmp.Or(r.Vehicle.ClimbRateMPS, r.uprightMPS(1))
	r.Vehicle.DescentRateMPS = cmp.Or(r.Vehicle.DescentRateMPS, r.uprightMPS(-1))
	for _, cruise := range r.cruises() {
		if climbM < 0 {
			cruise = r.aboveFloor(c, cruise, -climbM)
		}
		legs := r.between(cruise.FromMS, cruise.ToMS)
		l := lift{excursion: excursion{leaveMS: cruise.FromMS, rejoinMS: cruise.ToMS, outMS: r.rampMS(climbM, 0, legs), backMS: r.rampMS(-climbM, 0, legs)}}

		rising := r.between(r.path.StartMS(), cruise.FromMS)
		slices.Reverse(rising)
		if atMS, found := r.below(rising, -climbM); found {
			l.leaveMS, l.outMS, l.cutsClimb = atMS, cruise.FromMS-atMS, true
		}
		if atMS, found := r.below(r.between(cruise.ToMS, r.path.EndMS()), -climbM); found {
			l.rejoinMS, l.backMS, l.cutsDescent = atMS, atMS-cruise.ToMS, true
		}
		if l.outMS+l.backMS < l.rejoinMS-l.leaveMS {
			lifts = append(lifts, l)
		}
	}
	return lifts
}

// below follows upright legs down from the first of some points, and gives the instant at which they are
// some way below it.
func (r route) below(points []geometry.Point, depthM float64) (atMS int64, found bool) {
	wantedMM := points[0].HeightMM - geometry.Millimetres(depthM)
	for i := 1; i < len(points) && depthM > 0; i++ {
		high, low := points[i-1], points[i]
		if !isUpright(high, low) || low.HeightMM >= high.HeightMM || r.inVolumeDuring(min(high.TimeMS, low.TimeMS), max(high.TimeMS, low.TimeMS)) {
			break
		}
		if low.HeightMM < wantedMM {
			return high.TimeMS + (low.TimeMS-high.TimeMS)*(high.HeightMM-wantedMM)/(high.HeightMM-low.HeightMM), true
		}
	}
	return 0, false
}

func isUpright(from, to geometry.Point) bool {
	const roundingMM = 10
	return from.Ground.DistanceMM(to.Ground) <= roundingMM
}

// uprightMPS is the fastest that the route goes straight up, or with a sign of -1 straight down.
func (r route) uprightMPS(sign float64) (fastest float64) {
	for i, to := range r.path[1:] {
		if from := r.path[i]; isUpright(from, to) {
			fastest = max(fastest, sign*float64(to.HeightMM-from.HeightMM)/float64(to.TimeMS-from.TimeMS))
		}
	}
	return fastest
}

// changesBetween lists the steps at which the offset from the filed line starts to change at another rate.
func changesBetween(before, after []step) (changes []flight.Change) {
	offsetM := func(i int) r3.Vector {
		east, north, _ := before[i].Point().Ground.Axes()
		sideM := before[i].Point().Ground.To(after[i].Point().Ground).Mul(0.001)
		return r3.Vector{X: sideM.Dot(east), Y: sideM.Dot(north), Z: after[i].AltM - before[i].AltM}
	}
	// driftMPS is how fast the offset changes on the leg that ends at a step.
	driftMPS := func(i int) r3.Vector {
		if i == 0 || i == len(after) {
			return r3.Vector{}
		}
		return offsetM(i).Sub(offsetM(i - 1)).Mul(1000 / float64(after[i].filedMS-after[i-1].filedMS))
	}
	const roundingMPS = 0.002
	for i, s := range after {
		if driftMPS(i+1).Sub(driftMPS(i)).Norm() > roundingMPS {
			change, offset := s.change(), offsetM(i)
			change.EastM, change.NorthM, change.UpM = toMillimetre(offset.X), toMillimetre(offset.Y), toMillimetre(offset.Z)
			changes = append(changes, change)
		}
	}
	return changes
}

func toMillimetre(metres float64) float64 {
	return flight.Round(metres, 3) + 0 // adding zero turns a negative zero into a plain one
}
