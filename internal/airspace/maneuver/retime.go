package maneuver

import (
	"cmp"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

const (
	// easingS is what an autopilot's limit on jerk may add to stopping and starting again.
	easingS = 2.5
	// levelM is the most that a leg may rise or fall and still count as level.
	levelM = 1
	// wingSettleMS is how long after a corner a wing may still be off its line.
	wingSettleMS = 30_000
)

// retime gives a rerouted line its times. What a new leg or corner may cost is booked at its middle,
// and the rest makes every later waypoint less certain.
func (r route) retime(c rules.Case, before, after []step, lifts []lift) {
	leastDoubtS := float64(c.Flight.UncertaintyMS) / 1000
	filedDoubtS := func(i int) float64 { return max(before[i].TimeUncertaintyS, leastDoubtS) }
	var addedDoubtS float64
	var swings []swing
	for i := 1; i < len(after); i++ {
		filedS := float64(after[i].filedMS-after[i-1].filedMS) / 1000
		leastS, mostS := filedS, filedS
		switch {
		case slices.ContainsFunc(lifts, func(l lift) bool { return l.skips(after[i-1].filedMS, after[i].filedMS) }):
			leastS, mostS = 0, 0
		case isMoved(before[i-1], after[i-1]) || isMoved(before[i], after[i]):
			leastS, mostS = r.legSeconds(c.Terms.Weather, before[i-1:], after[i-1:])
			if math.Abs(after[i].AltM-after[i-1].AltM) > levelM {
				mostS = max(mostS, filedS) // a shorter leg may still need as long for its height
			}
			// Doubt that grew along the filed leg grows further along a longer one.
			addedDoubtS += max(filedDoubtS(i)-filedDoubtS(i-1), 0) * max(mostS/filedS-1, 0)
		}
		if turnRad, filedRad := turnAt(after, i), turnAt(before, i); turnRad > filedRad+roundingRad {
			speedMPS := speedMPS(before[i-1].Point(), before[i].Point())
			mostS += r.cornerLossS(turnRad, speedMPS) - r.cornerLossS(filedRad, speedMPS)
			swings = append(swings, swing{i, turnRad, speedMPS})
		}
		addedDoubtS += (mostS - leastS) / 2
		after[i].Time = flight.Time(after[i-1].Time.UnixMilli() + int64(math.Ceil(flight.Round(500*(leastS+mostS), 3))))
		if addedDoubtS > 0 {
			after[i].TimeUncertaintyS = flight.Round(filedDoubtS(i)+addedDoubtS, 3)
		}
	}
	if r.Vehicle.CruisesOnWings() {
		r.allowForSwings(c.Terms.Weather, after, swings)
	}
}

// roundingRad is more than rounding can bend a straight line.
const roundingRad = 0.01

func isMoved(before, after step) bool {
	return before.Lat != after.Lat || before.Lon != after.Lon
}

// legSeconds is how long the first leg of after takes, at the pace that was filed for the first of before.
// A wing keeps its airspeed. A multirotor keeps its speed over the ground, if the wind lets it.
func (r route) legSeconds(weather flight.Weather, before, after []step) (leastS, mostS float64) {
	from := before[0].Point().Ground
	wind := weather.WindAt(from)
	filed := from.To(before[1].Point().Ground).Mul(1 / float64(before[1].filedMS-before[0].filedMS))
	leg := after[0].Point().Ground.To(after[1].Point().Ground).Mul(0.001)
	secondsAt := func(airspeedMPS float64) float64 {
		return leg.Norm() / max(flight.GroundSpeedMPS(airspeedMPS, leg.Normalize(), wind), slowestCruiseMPS)
	}
	filedAirMPS := filed.Sub(wind).Norm()
	if r.Vehicle.CruisesOnWings() {
		return secondsAt(filedAirMPS), secondsAt(filedAirMPS)
	}
	leastS = leg.Norm() / max(filed.Norm(), slowestCruiseMPS)
	if r.Vehicle.MaxSpeedMPS > 0 {
		leastS = max(leastS, secondsAt(r.Vehicle.MaxSpeedMPS))
	}
	return leastS, max(leastS, secondsAt(max(filedAirMPS, filed.Norm())))
}

// turnAt is the angle over the ground between the legs either side of a step.
func turnAt(steps []step, i int) float64 {
	if i+1 == len(steps) {
		return 0
	}
	from, at, to := steps[i-1].Point(), steps[i].Point(), steps[i+1].Point()
	if isUpright(from, at) || isUpright(at, to) {
		return 0
	}
	return from.Ground.To(at.Ground).Angle(at.Ground.To(to.Ground)).Radians()
}

// cornerLossS is the most time that a corner takes. A multirotor may stop for a right angle.
func (r route) cornerLossS(turnRad, speedMPS float64) float64 {
	if r.Vehicle.CruisesOnWings() {
		return turnRad * speedMPS / r.turnMPS2(speedMPS)
	}
	return min(turnRad/(math.Pi/2), 1) * (easingS + speedMPS/cmp.Or(r.Vehicle.AccelerationMPS2, defaultAccelerationMPS2))
}

// swing is a corner that is new, or sharper than it was filed.
type swing struct {
	step              int
	turnRad, speedMPS float64
}

// allowForSwings widens the legs around each corner, which a wing may cut or overshoot.
// It may come to one before it has settled from the last.
func (r route) allowForSwings(weather flight.Weather, steps []step, swings []swing) {
	widerM := make([]float64, len(steps))
	var unsettledRad float64
	var lastMS int64
	for _, s := range swings {
		corner := steps[s.step].Point()
		turnRad := min(s.turnRad+unsettledRad*max(1-float64(corner.TimeMS-lastMS)/wingSettleMS, 0), math.Pi)
		unsettledRad, lastMS = turnRad, corner.TimeMS

		fastMPS := s.speedMPS + weather.WindAt(corner.Ground).Norm()
		leadM := geometry.Metres(int64(wingLeadMS * fastMPS))
		strayM := fastMPS*fastMPS/r.turnMPS2(s.speedMPS)*(1-math.Cos(turnRad)) + leadM*math.Sin(turnRad/2)
		for i := 1; i < len(steps); i++ {
			if steps[i].Time.UnixMilli() > corner.TimeMS-wingLeadMS && steps[i-1].Time.UnixMilli() < corner.TimeMS+wingSettleMS {
				widerM[i] = max(widerM[i], strayM)
			}
		}
	}
	for i := range steps {
		steps[i].HorizontalAllowanceM = min(max(steps[i].HorizontalAllowanceM, math.Ceil(widerM[i])), flight.MaxAllowanceM)
	}
}
