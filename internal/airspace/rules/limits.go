package rules

import (
	"fmt"
	"math"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
)

// roundingMM forgives what rounding two points to millimetres can add to a distance or a height.
const roundingMM = 4

func passed(rule Rule) Result {
	return Result{Rule: rule, Status: Passed}
}

func lacks(rule Rule, input string) Result {
	return Result{Rule: rule, Status: NotEvaluated, Detail: "needs " + input}
}

func failedAt(rule Rule, point geometry.Point, format string, args ...any) Result {
	return Result{Rule: rule, Status: Failed, Detail: fmt.Sprintf(format, args...), Witnesses: []Witness{witnessAt(point)}}
}

func batteryFloor(p policy.Policy, terms Terms, f flight.Flight) Result {
	charge, drain := terms.Vehicle.BatteryPct, terms.Vehicle.BatteryPctPerMin
	if charge == nil {
		return lacks(BatteryFloor, "vehicle.battery_pct")
	}
	left := *charge - terms.EnergyPct
	if drain != nil {
		left -= *drain * float64(f.EndMS()-f.StartMS()) / 60_000
	}
	// Rounded, so that a charge of exactly the floor passes on every machine.
	left = flight.Round(left, 6)
	switch {
	case left < p.BatteryFloorPct:
		return failedAt(BatteryFloor, positionAt(f, f.EndMS()), "leaves at most %.1f%% of charge; the floor is %g%%", left, p.BatteryFloorPct)
	case drain == nil:
		return lacks(BatteryFloor, "vehicle.battery_pct_per_min")
	default:
		return passed(BatteryFloor)
	}
}

func delay(p policy.Policy, terms Terms, f flight.Flight) Result {
	if terms.DelayS > p.MaxDelayS {
		return failedAt(Delay, positionAt(f, f.EndMS()), "arrives %g s late; the limit is %g s", terms.DelayS, p.MaxDelayS)
	}
	return passed(Delay)
}

func climbRate(p policy.Policy, f flight.Flight) Result {
	if f.Path == nil {
		return lacks(ClimbRate, "waypoints")
	}
	for i, to := range f.Path[1:] {
		from := f.Path[i]
		riseMM, durationMS := math.Abs(float64(to.HeightMM-from.HeightMM)), float64(to.TimeMS-from.TimeMS)
		// A leg planned at the limit may also have lost a millisecond to rounding.
		if (riseMM-roundingMM)/(durationMS+1) > p.MaxClimbRateMPS {
			return failedAt(ClimbRate, from, "climbs or descends at %.2f m/s; the limit is %g m/s", riseMM/durationMS, p.MaxClimbRateMPS)
		}
	}
	return passed(ClimbRate)
}

func speed(p policy.Policy, terms Terms, f flight.Flight) Result {
	if f.Path == nil {
		return lacks(Speed, "waypoints")
	}
	limit := p.MaxSpeedFactor * terms.FiledTopSpeedMPS
	for i, to := range f.Path[1:] {
		from := f.Path[i]
		distanceMM, durationMS := from.Ground.DistanceMM(to.Ground), float64(to.TimeMS-from.TimeMS)
		if (distanceMM-roundingMM)/durationMS > limit {
			return failedAt(Speed, from, "flies at %.1f m/s; the limit is %.1f m/s, %g times the filed top speed",
				distanceMM/durationMS, limit, p.MaxSpeedFactor)
		}
	}
	return passed(Speed)
}

func ceiling(p policy.Policy, terms Terms, f flight.Flight) Result {
	if terms.Ground == nil {
		return lacks(Ceiling, "ground_alt_m")
	}
	tops := append(geometry.Path{}, f.Path...)
	for _, prism := range f.Prisms {
		tops = append(tops, geometry.Point{Ground: prism.Area.Centre, HeightMM: prism.UpperMM, TimeMS: prism.StartMS})
	}
	for _, point := range tops {
		if aboveMM := point.HeightMM - geometry.Millimetres(terms.Ground.HighM); aboveMM > geometry.Millimetres(p.CeilingM)+roundingMM {
			return failedAt(Ceiling, point, "reaches %.1f m above ground; the ceiling is %g m", geometry.Metres(aboveMM), p.CeilingM)
		}
	}
	return passed(Ceiling)
}

// aboveGround keeps a path off known ground. Where the ground is unknown, only the heights that the
// operator filed are known to be above it.
func aboveGround(terms Terms, f flight.Flight) Result {
	if f.Path == nil {
		return lacks(AboveGround, "waypoints")
	}
	floorM, below := terms.FiledLowestAltM, "the lowest filed height, and the ground is unknown without ground_alt_m"
	if terms.Ground != nil {
		floorM, below = terms.Ground.LowM, "the ground"
	}
	for _, point := range f.Path {
		if depthMM := geometry.Millimetres(floorM) - point.HeightMM; depthMM > roundingMM {
			return failedAt(AboveGround, point, "goes %.1f m below %s", geometry.Metres(depthMM), below)
		}
	}
	if terms.Ground == nil {
		return lacks(AboveGround, "ground_alt_m")
	}
	return passed(AboveGround)
}
