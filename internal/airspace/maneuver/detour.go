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

const (
	// overshootM sets how sharp a detour's corners may be: it is how far a steady turn would run past one.
	overshootM = 5
	// A wing starts to turn up to wingLeadMS before a corner and takes time to roll, so it may be
	// wingSwingM off a bypass. That is booked as an allowance, and the bypass is as much wider.
	wingSwingM = 25
	wingLeadMS = 5000
	// defaultTurnMPS2 is the sideways acceleration of a wing that banks by 25°.
	defaultTurnMPS2 = 4.5
	// slowestCruiseMPS tells a leg that goes somewhere from a hover, a take-off or a landing.
	slowestCruiseMPS = 0.1
	// spare keeps rounding from taking a ramp over a limit.
	spare = 0.98
)

// excursion leaves the filed line over one ramp, keeps the full offset, and returns over another.
// Its times are the filed line's.
type excursion struct {
	leaveMS, rejoinMS int64
	outMS, backMS     int64
	right             r3.Vector
}

func (e excursion) cornersMS() []int64 {
	return slices.Compact([]int64{e.leaveMS, e.leaveMS + e.outMS, e.rejoinMS - e.backMS, e.rejoinMS})
}

// ramps gives how much of the way out and of the way back is done at a time, each from 0 to 1.
func (e excursion) ramps(timeMS int64) (out, back float64) {
	share := func(sinceMS, rampMS int64) float64 { return min(max(float64(timeMS-sinceMS)/float64(rampMS), 0), 1) }
	return share(e.leaveMS, e.outMS), share(e.rejoinMS-e.backMS, e.backMS)
}

// cruises lists the stretches that a detour may move. Where the vehicle stands still, goes straight
// up or down, or is in a volume, it is doing its job in that very place.
func (r route) cruises() (stretches []rules.Window) {
	var cuts []int64
	for _, volume := range r.Volumes {
		cuts = append(cuts, r.path.At(volume.TimeStart.Value.UnixMilli()).TimeMS, r.path.At(volume.TimeEnd.Value.UnixMilli()).TimeMS)
	}
	steps := r.stepsWith(cuts...)
	for i, to := range steps[1:] {
		from := steps[i]
		if speedMPS(from.Point(), to.Point()) < slowestCruiseMPS || r.inVolumeDuring(from.filedMS, to.filedMS) {
			continue
		}
		if last := len(stretches) - 1; last >= 0 && stretches[last].ToMS == from.filedMS {
			stretches[last].ToMS = to.filedMS
		} else {
			stretches = append(stretches, rules.Window{FromMS: from.filedMS, ToMS: to.filedMS})
		}
	}
	return stretches
}

// excursions plans one for each obstruction in each cruise that is long enough, and joins those that
// leave no room between them.
func (r route) excursions(m policy.Maneuver, obstructions []rules.Window, marginMS int64) (planned []excursion) {
	for _, cruise := range r.cruises() {
		for _, window := range obstructions {
			window = rules.Window{FromMS: max(window.FromMS, cruise.FromMS), ToMS: min(window.ToMS, cruise.ToMS)}
			if window.FromMS > window.ToMS {
				continue
			}
			next, fits := r.excursionAround(m, window, cruise, marginMS)
			if !fits {
				continue
			}
			for len(planned) > 0 && planned[len(planned)-1].rejoinMS >= next.leaveMS {
				planned, next = planned[:len(planned)-1], joined(planned[len(planned)-1], next)
			}
			planned = append(planned, next)
		}
	}
	return planned
}

func joined(first, second excursion) excursion {
	both := first
	if second.leaveMS < first.leaveMS {
		both.leaveMS, both.outMS = second.leaveMS, second.outMS
	}
	if second.rejoinMS > first.rejoinMS {
		both.rejoinMS, both.backMS = second.rejoinMS, second.backMS
	}
	both.backMS = min(both.backMS, both.rejoinMS-both.leaveMS-both.outMS)
	return both
}

func (r route) excursionAround(m policy.Maneuver, window, cruise rules.Window, marginMS int64) (e excursion, fits bool) {
	// Longer ramps may reach a steeper or slower filed leg, and then have to be longer still.
	for {
		reachMS := marginMS + e.outMS + e.backMS
		nearby := r.path.Between(max(window.FromMS-reachMS, cruise.FromMS), min(window.ToMS+reachMS, cruise.ToMS))
		outMS, backMS := r.rampMS(m.ClimbM, m.RightM, nearby), r.rampMS(-m.ClimbM, m.RightM, nearby)
		if outMS <= e.outMS && backMS <= e.backMS {
			break
		}
		e.outMS, e.backMS = max(e.outMS, outMS), max(e.backMS, backMS)
	}
	bothMS := e.outMS + e.backMS
	e.leaveMS = max(min(window.FromMS-marginMS-e.outMS, cruise.ToMS-bothMS), cruise.FromMS)
	e.rejoinMS = min(max(window.ToMS+marginMS+e.backMS, cruise.FromMS+bothMS), cruise.ToMS)
	e.right = r.rightAt((window.FromMS + window.ToMS) / 2)
	return e, bothMS <= cruise.ToMS-cruise.FromMS
}

// rampMS is how long the vehicle takes to gain a height and an offset to the side, on top of what
// the filed legs nearby already ask of it.
func (r route) rampMS(climbM, sideM float64, nearby geometry.Path) int64 {
	limitMPS := r.policy.MaxClimbRateMPS
	ownMPS := r.Vehicle.ClimbRateMPS
	if climbM < 0 {
		ownMPS = r.Vehicle.DescentRateMPS
	}
	limitMPS = min(limitMPS, cmp.Or(ownMPS, limitMPS))
	var filedMPS float64
	for i, to := range nearby[1:] {
		from := nearby[i]
		filedMPS = max(filedMPS, math.Copysign(1, climbM)*float64(to.HeightMM-from.HeightMM)/float64(max(to.TimeMS-from.TimeMS, 1)))
	}
	verticalMPS := max(spare*limitMPS-filedMPS, limitMPS/10)

	// It turns by at most 27°, and gently enough to straighten out within the overshoot.
	cruiseMPS := nearby.TopSpeedMPS()
	sidewaysMPS := max(min(cruiseMPS/2, math.Sqrt(2*r.turnMPS2(cruiseMPS)*overshootM)), slowestCruiseMPS)
	return max(flight.Milliseconds(max(math.Abs(climbM)/verticalMPS, math.Abs(sideM)/sidewaysMPS)), 1)
}

// turnMPS2 is the sideways acceleration with which the vehicle turns.
func (r route) turnMPS2(speedMPS float64) float64 {
	switch {
	case !r.Vehicle.CruisesOnWings():
		return cmp.Or(r.Vehicle.AccelerationMPS2, defaultAccelerationMPS2)
	case r.Vehicle.TurnRadiusM > 0:
		return speedMPS * speedMPS / r.Vehicle.TurnRadiusM
	default:
		return defaultTurnMPS2
	}
}

// rightAt points to the right of the track, or east where the vehicle stands still.
func (r route) rightAt(timeMS int64) r3.Vector {
	east, _, up := r.path.At(timeMS).Ground.Axes()
	if velocity := r.path.VelocityAt(timeMS); velocity.Norm() > 0.01 {
		return velocity.Cross(up).Normalize()
	}
	return east
}

// offset is where the excursions put the vehicle at an instant, relative to the filed line.
type offset struct {
	sideMM r3.Vector
	upM    float64
	// progress is the share of all the ramps that has been flown.
	progress float64
}

func offsetAt(m policy.Maneuver, excursions []excursion, filedMS int64) (o offset) {
	for _, e := range excursions {
		out, back := e.ramps(filedMS)
		o.sideMM = o.sideMM.Add(e.right.Mul((out - back) * m.RightM * 1000))
		o.upM += (out - back) * m.ClimbM
		o.progress += (out + back) / float64(2*len(excursions))
	}
	return o
}

// detour flies the excursions. A multirotor slows down on the ramps to spend the maneuver's delay
// there. A wing keeps its speed. Neither makes up for the longer way by flying faster.
func (r route) detour(m policy.Maneuver, excursions []excursion) Placement {
	var cornersMS []int64
	for _, e := range excursions {
		cornersMS = append(cornersMS, e.cornersMS()...)
	}
	swings := r.swings(m, excursions)
	cuts := slices.Clone(cornersMS)
	for _, swing := range swings {
		cuts = append(cuts, swing.FromMS, swing.ToMS)
	}
	if r.Vehicle.CruisesOnWings() {
		m.DelayS = 0
	}

	filed := r.stepsWith(cuts...)
	steps := slices.Clone(filed)
	var before offset
	var delayMS int64
	for i := 1; i < len(steps); i++ {
		s, o := &steps[i], offsetAt(m, excursions, filed[i].filedMS)
		if o.sideMM != (r3.Vector{}) {
			moved := flight.WaypointAt(geometry.Point{Ground: s.Point().Ground.Moved(o.sideMM)})
			s.Lat, s.Lon = moved.Lat, moved.Lon
		}
		s.AltM = flight.Round(s.AltM+o.upM, 3)
		if o.progress != before.progress {
			plannedMS := flight.Milliseconds(m.DelayS*o.progress) - flight.Milliseconds(m.DelayS*before.progress)
			delayMS += max(plannedMS, longerWayMS(filed[i-1], filed[i], steps[i-1], *s))
		}
		s.Time, before = flight.Time(s.filedMS+delayMS), o
		if slices.ContainsFunc(swings, func(w rules.Window) bool { return w.FromMS < s.filedMS && s.filedMS <= w.ToMS }) {
			s.HorizontalAllowanceM = min(s.HorizontalAllowanceM+wingSwingM, flight.MaxAllowanceM)
		}
	}
	return r.placement(m, steps, changesAt(cornersMS, steps, m, excursions))
}

// swings lists the stretches in which a wing may be off the line because of a detour's corners.
func (r route) swings(m policy.Maneuver, excursions []excursion) (stretches []rules.Window) {
	if m.RightM == 0 || !r.Vehicle.CruisesOnWings() {
		return nil
	}
	for _, e := range excursions {
		stretches = append(stretches, rules.Window{FromMS: max(e.leaveMS-wingLeadMS, r.path.StartMS()), ToMS: min(e.rejoinMS+e.backMS, r.path.EndMS())})
	}
	return stretches
}

// longerWayMS is how much longer a moved leg takes than the filed one, at the filed speed.
func longerWayMS(filedFrom, filedTo, from, to step) int64 {
	filedMPS := max(speedMPS(filedFrom.Point(), filedTo.Point()), slowestCruiseMPS)
	extraMM := from.Point().Ground.DistanceMM(to.Point().Ground) - filedFrom.Point().Ground.DistanceMM(filedTo.Point().Ground)
	return int64(math.Ceil(extraMM / filedMPS))
}

func changesAt(cornersMS []int64, steps []step, m policy.Maneuver, excursions []excursion) (changes []flight.Change) {
	var previous int
	for _, filedMS := range cornersMS {
		i, _ := indexAt(steps, filedMS)
		change, o := steps[i].change(), offsetAt(m, excursions, filedMS)
		east, north, _ := steps[i].Point().Ground.Axes()
		change.EastM, change.NorthM, change.UpM = toMillimetre(o.sideMM.Dot(east)/1000), toMillimetre(o.sideMM.Dot(north)/1000), toMillimetre(o.upM)
		if slowed := m.DelayS > 0 && len(changes) > 0 && steps[i].delay() != steps[previous].delay(); slowed {
			var lengthMM float64
			for j := previous; j < i; j++ {
				lengthMM += steps[j].Point().Ground.DistanceMM(steps[j+1].Point().Ground)
			}
			change.SpeedMPS = flight.Round(lengthMM/float64(change.Time.Sub(steps[previous].Time).Milliseconds()), 2)
		}
		changes, previous = append(changes, change), i
	}
	return changes
}

func speedMPS(from, to geometry.Point) float64 {
	return from.Ground.DistanceMM(to.Ground) / float64(to.TimeMS-from.TimeMS)
}
