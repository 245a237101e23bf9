// Package maneuver bends a filed route around its obstructions into trajectories that can be flown.
// It only proposes: the rules decide whether one is safe.
package maneuver

import (
	"cmp"
	"math"
	"slices"

	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// marginsMS are how long before and after an obstruction a maneuver is complete, in the order
// tried. A tight one disturbs the route least; the last keeps the offset from end to end.
var marginsMS = []int64{1000, 10_000, flight.MaxDuration.Milliseconds()}

// Placements gives the ways to fly a maneuver around some obstructions, the least disturbing first.
// Each keeps both ends of the route in place.
func Placements(filed []flight.Waypoint, m policy.Maneuver, p policy.Policy, obstructions []rules.Window) [][]flight.Waypoint {
	route := route{waypoints: filed, path: flight.PathThrough(filed)}
	obstructions = slices.SortedFunc(slices.Values(obstructions), func(a, b rules.Window) int { return cmp.Compare(a.FromMS, b.FromMS) })

	var placements [][]flight.Waypoint
	for _, marginMS := range marginsMS {
		if m.ClimbM == 0 && m.RightM == 0 {
			placements = append(placements, route.hover(obstructions[0].FromMS-marginMS, flight.Milliseconds(m.DelayS)))
		} else {
			placements = append(placements, route.detour(m, route.excursions(m, p, obstructions, marginMS)))
		}
	}
	return slices.CompactFunc(placements, slices.Equal)
}

type route struct {
	waypoints []flight.Waypoint
	path      geometry.Path
}

// withWaypointsAt adds waypoints on the route itself, at the times that have none.
func (r route) withWaypointsAt(timesMS ...int64) []flight.Waypoint {
	waypoints := slices.Clone(r.waypoints)
	for _, timeMS := range timesMS {
		added := flight.WaypointAt(r.path.At(timeMS))
		i, present := slices.BinarySearchFunc(waypoints, added, func(a, b flight.Waypoint) int { return a.Time.Compare(b.Time) })
		if !present {
			waypoints = slices.Insert(waypoints, i, added)
		}
	}
	return waypoints
}

// hover stops at one point, and then flies the rest as filed.
func (r route) hover(atMS, delayMS int64) []flight.Waypoint {
	atMS = max(atMS, r.path.StartMS())
	var flown []flight.Waypoint
	for _, waypoint := range r.withWaypointsAt(atMS) {
		filedMS := waypoint.Time.UnixMilli()
		if filedMS <= atMS {
			flown = append(flown, waypoint)
		}
		if filedMS >= atMS {
			waypoint.Time = flight.Time(filedMS + delayMS)
			flown = append(flown, waypoint)
		}
	}
	return flown
}

// excursion leaves the filed path over one ramp, keeps the full offset, and returns over another.
type excursion struct {
	leaveMS, rejoinMS, rampMS int64
	right                     r3.Vector
}

// ramps gives how much of the way out and of the way back is done at a time, each from 0 to 1.
func (e excursion) ramps(timeMS int64) (out, back float64) {
	share := func(sinceMS int64) float64 { return min(max(float64(timeMS-sinceMS)/float64(e.rampMS), 0), 1) }
	return share(e.leaveMS), share(e.rejoinMS - e.rampMS)
}

// excursions plans one for each obstruction, and joins those that leave no room between them.
func (r route) excursions(m policy.Maneuver, p policy.Policy, obstructions []rules.Window, marginMS int64) []excursion {
	startMS, endMS := r.path.StartMS(), r.path.EndMS()
	var planned []excursion
	for _, window := range obstructions {
		// On a route too short for two ramps they get steeper, and the rules then say so.
		rampMS := max(min(r.rampMS(m, p, window, marginMS), (endMS-startMS)/2), 1)
		next := excursion{
			leaveMS:  max(min(window.FromMS-marginMS-rampMS, endMS-2*rampMS), startMS),
			rejoinMS: min(max(window.ToMS+marginMS+rampMS, startMS+2*rampMS), endMS),
			rampMS:   rampMS,
			right:    r.rightAt((window.FromMS + window.ToMS) / 2),
		}
		for len(planned) > 0 && planned[len(planned)-1].rejoinMS >= next.leaveMS {
			last := planned[len(planned)-1]
			planned = planned[:len(planned)-1]
			next = excursion{
				leaveMS:  min(last.leaveMS, next.leaveMS),
				rejoinMS: max(last.rejoinMS, next.rejoinMS),
				rampMS:   max(last.rampMS, next.rampMS),
				right:    last.right,
			}
		}
		planned = append(planned, next)
	}
	return planned
}

// rampMS is how long reaching the offset takes within the limits of climb and speed, given what the
// filed route already uses of them where the ramps may lie.
func (r route) rampMS(m policy.Maneuver, p policy.Policy, window rules.Window, marginMS int64) (rampMS int64) {
	const spare = 0.98
	// Even if the route turns until the sidestep adds to its speed, the sum stays within the limit.
	sidestepMPS := max(spare*(p.MaxSpeedFactor-1)*r.path.TopSpeedMPS(), 0.1)
	// A longer ramp may reach a steeper filed leg, and then has to be longer still.
	for {
		reachMS := marginMS + 2*rampMS
		filedMPS := steepestClimbMPS(r.path.Between(window.FromMS-reachMS, window.ToMS+reachMS))
		climbMPS := max(spare*p.MaxClimbRateMPS-filedMPS, p.MaxClimbRateMPS/10)
		neededMS := flight.Milliseconds(max(math.Abs(m.ClimbM)/climbMPS, math.Abs(m.RightM)/sidestepMPS))
		if neededMS <= rampMS {
			return rampMS
		}
		rampMS = neededMS
	}
}

func steepestClimbMPS(path geometry.Path) (steepest float64) {
	for i, to := range path[1:] {
		steepest = max(steepest, math.Abs(float64(to.HeightMM-path[i].HeightMM))/float64(to.TimeMS-path[i].TimeMS))
	}
	return steepest
}

// rightAt points to the right of the track, or east during a hover.
func (r route) rightAt(timeMS int64) r3.Vector {
	east, _, up := r.path.At(timeMS).Ground.Axes()
	if velocity := r.path.VelocityAt(timeMS); velocity.Norm() > 0.01 {
		return velocity.Cross(up).Normalize()
	}
	return east
}

// detour flies the excursions, spreading the maneuver's delay evenly over their ramps.
func (r route) detour(m policy.Maneuver, excursions []excursion) []flight.Waypoint {
	var corners []int64
	for _, e := range excursions {
		corners = append(corners, e.leaveMS, e.leaveMS+e.rampMS, e.rejoinMS-e.rampMS, e.rejoinMS)
	}
	flown := r.withWaypointsAt(corners...)
	for i, waypoint := range flown {
		point := waypoint.Point()
		var offset, rampsDone float64
		var sidestep r3.Vector
		for _, e := range excursions {
			out, back := e.ramps(point.TimeMS)
			offset += out - back
			rampsDone += out + back
			sidestep = sidestep.Add(e.right.Mul((out - back) * m.RightM * 1000))
		}
		if sidestep != (r3.Vector{}) {
			point.Ground = point.Ground.Moved(sidestep)
			flown[i] = flight.WaypointAt(point)
		}
		flown[i].AltM = flight.Round(waypoint.AltM+offset*m.ClimbM, 3)
		flown[i].Time = flight.Time(point.TimeMS + flight.Milliseconds(m.DelayS*rampsDone/float64(2*len(excursions))))
	}
	return flown
}
