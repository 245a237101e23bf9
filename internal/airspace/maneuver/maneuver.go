// Package maneuver bends a filed route around its obstructions into trajectories that its vehicle
// can fly. It only proposes: the rules decide whether one is safe.
package maneuver

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// marginsMS are how long before and after an obstruction a maneuver is complete, in the order
// tried. A tight one disturbs the route least; the last keeps the offset for as long as it can.
var marginsMS = []int64{1000, 10_000, flight.MaxDuration.Milliseconds()}

// defaultAccelerationMPS2 is ArduCopter's, which is the lower of the two open autopilots' defaults.
const defaultAccelerationMPS2 = 2.5

// Route is what a maneuver may change.
type Route struct {
	Waypoints []flight.Waypoint
	Volumes   []flight.Volume
	Vehicle   flight.Vehicle
}

// Placement is one way to fly a maneuver. It keeps both ends of the route in place.
type Placement struct {
	// Maneuver has the delay and the offset that this placement really has.
	policy.Maneuver
	Waypoints []flight.Waypoint
	// Volumes stay where they are, and are made as much later as the line is.
	Volumes []flight.Volume
	// Changes is empty if the route has no room for the maneuver.
	Changes []flight.Change
}

// Placements gives the ways to fly a maneuver around some obstructions, the least disturbing first.
func Placements(filed Route, m policy.Maneuver, p policy.Policy, obstructions []rules.Window) []Placement {
	r := route{Route: filed, path: flight.PathThrough(filed.Waypoints), policy: p}
	obstructions = slices.SortedFunc(slices.Values(obstructions), func(a, b rules.Window) int { return cmp.Compare(a.FromMS, b.FromMS) })

	if m.RightM != 0 && filed.Vehicle.CruisesOnWings() {
		m.RightM += math.Copysign(wingSwingM, m.RightM)
	}
	var placements []Placement
	for _, marginMS := range marginsMS {
		if m.ClimbM == 0 && m.RightM == 0 {
			placements = append(placements, r.hold(m, obstructions[0].FromMS-marginMS))
		} else {
			placements = append(placements, r.detour(m, r.excursions(m, obstructions, marginMS)))
		}
	}
	return slices.CompactFunc(placements, func(a, b Placement) bool { return slices.Equal(a.Waypoints, b.Waypoints) })
}

// Reach is how far from the filed route a placement may lie that the policy's limit on delay admits.
func Reach(p policy.Policy, vehicle flight.Vehicle) flight.Reach {
	const roundingM = 1
	var sideM float64
	for _, m := range p.Maneuvers {
		sideM = max(sideM, math.Abs(m.RightM))
	}
	if vehicle.CruisesOnWings() {
		sideM += 2 * wingSwingM
	}
	return flight.Reach{HorizontalM: p.ReachM() + sideM + roundingM, DelayMS: flight.Milliseconds(p.MaxDelayS) + 1}
}

type route struct {
	Route
	path   geometry.Path
	policy policy.Policy
}

// inVolumeDuring reports whether a volume applies at some time strictly between two.
func (r route) inVolumeDuring(fromMS, toMS int64) bool {
	return slices.ContainsFunc(r.Volumes, func(v flight.Volume) bool {
		return v.TimeStart.Value.UnixMilli() < toMS && v.TimeEnd.Value.UnixMilli() > fromMS
	})
}

// step is a waypoint of the new line, and the instant of the filed line that it stands for.
type step struct {
	flight.Waypoint
	filedMS int64
}

// stepsWith gives the filed waypoints, with one added on the line at each of the times that has none.
func (r route) stepsWith(timesMS ...int64) []step {
	var steps []step
	for _, waypoint := range r.Waypoints {
		steps = append(steps, step{waypoint, waypoint.Time.UnixMilli()})
	}
	for _, timeMS := range timesMS {
		if i, present := indexAt(steps, timeMS); !present {
			before, after := steps[i-1], steps[i]
			added := flight.WaypointAt(r.path.At(timeMS))
			added.HorizontalAllowanceM, added.VerticalAllowanceM = after.HorizontalAllowanceM, after.VerticalAllowanceM
			added.TimeUncertaintyS = max(before.TimeUncertaintyS, after.TimeUncertaintyS)
			if before.TimeUncertaintyS > 0 && after.TimeUncertaintyS > 0 {
				share := float64(timeMS-before.filedMS) / float64(after.filedMS-before.filedMS)
				added.TimeUncertaintyS = flight.Round(before.TimeUncertaintyS+share*(after.TimeUncertaintyS-before.TimeUncertaintyS), 3)
			}
			steps = slices.Insert(steps, i, step{added, timeMS})
		}
	}
	return steps
}

func indexAt(steps []step, filedMS int64) (int, bool) {
	return slices.BinarySearchFunc(steps, filedMS, func(s step, wanted int64) int { return cmp.Compare(s.filedMS, wanted) })
}

func (s step) change() flight.Change {
	return flight.Change{FiledTime: flight.Time(s.filedMS), Time: s.Time, Lat: s.Lat, Lon: s.Lon, AltM: s.AltM}
}

func (s step) delay() time.Duration {
	return s.Time.Sub(flight.Time(s.filedMS))
}

// placement finishes a new line. No maneuver adds delay while a volume applies, so each volume
// keeps its length and takes the delay that the line has by then.
func (r route) placement(m policy.Maneuver, steps []step, changes []flight.Change) Placement {
	m.DelayS = steps[len(steps)-1].delay().Seconds()
	placed := Placement{Maneuver: m, Changes: changes}
	for _, s := range steps {
		placed.Waypoints = append(placed.Waypoints, s.Waypoint)
	}
	for _, volume := range r.Volumes {
		if after, _ := indexAt(steps, volume.TimeStart.Value.UnixMilli()+1); after > 0 {
			delay := steps[after-1].delay()
			volume.TimeStart.Value, volume.TimeEnd.Value = volume.TimeStart.Value.Add(delay), volume.TimeEnd.Value.Add(delay)
		}
		placed.Volumes = append(placed.Volumes, volume)
	}
	return placed
}
