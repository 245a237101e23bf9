package rules

import (
	"math"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// roundingMM forgives what rounding two points to millimetres can add to a distance or a height.
const roundingMM = 4

func batteryFloor(c Case) Result {
	p, terms, f := c.Policy, c.Terms, c.Flight
	charge, drain := terms.Vehicle.BatteryPct, terms.Vehicle.BatteryPctPerMin
	if charge == nil {
		return lacks("vehicle.battery_pct")
	}
	left := *charge - terms.EnergyPct
	if drain != nil {
		left -= *drain * float64(f.EndMS()-f.StartMS()) / 60_000
	}
	// Rounded, so that a charge of exactly the floor passes on every machine.
	left = flight.Round(left, 6)
	switch {
	case left < p.BatteryFloorPct:
		return failedAt(positionAt(f, f.EndMS()), "leaves at most %.1f%% of charge; the floor is %g%%", left, p.BatteryFloorPct)
	case drain == nil:
		return lacks("vehicle.battery_pct_per_min")
	default:
		return passed()
	}
}

func delay(c Case) Result {
	p, terms, f := c.Policy, c.Terms, c.Flight
	if terms.DelayS > p.MaxDelayS {
		return failedAt(positionAt(f, f.EndMS()), "arrives %g s late; the limit is %g s", terms.DelayS, p.MaxDelayS)
	}
	return passed()
}

func climbRate(c Case) Result {
	p, f := c.Policy, c.Ahead()
	if f.Path == nil {
		return lacks("waypoints")
	}
	for i, to := range f.Path[1:] {
		from := f.Path[i]
		riseMM, durationMS := math.Abs(float64(to.HeightMM-from.HeightMM)), float64(to.TimeMS-from.TimeMS)
		// A leg planned at the limit may also have lost a millisecond to rounding.
		if (riseMM-roundingMM)/(durationMS+1) > p.MaxClimbRateMPS {
			return failedAt(from, "climbs or descends at %.2f m/s; the limit is %g m/s", riseMM/durationMS, p.MaxClimbRateMPS)
		}
	}
	return passed()
}

func speed(c Case) Result {
	p, terms, f := c.Policy, c.Terms, c.Ahead()
	if f.Path == nil {
		return lacks("waypoints")
	}
	limit := p.MaxSpeedFactor * terms.FiledTopSpeedMPS
	for i, to := range f.Path[1:] {
		from := f.Path[i]
		distanceMM, durationMS := from.Ground.DistanceMM(to.Ground), float64(to.TimeMS-from.TimeMS)
		if (distanceMM-roundingMM)/durationMS > limit {
			return failedAt(from, "flies at %.1f m/s; the limit is %.1f m/s, %g times the filed top speed",
				distanceMM/durationMS, limit, p.MaxSpeedFactor)
		}
	}
	return passed()
}

func oneVehicle(c Case) Result {
	terms, f := c.Terms, c.Ahead()
	var locations []Location
	for _, other := range c.Sky.Neighbours {
		together := other.Flight.StartMS() <= f.EndMS() && (other.Overdue || other.Flight.EndMS() >= f.StartMS())
		if together && other.Project == terms.Project && other.VehicleID == terms.Vehicle.ID {
			location := locationAt(positionAt(f, max(other.Flight.StartMS(), f.StartMS())))
			location.RouteID, location.Overdue = other.RouteID, other.Overdue
			locations = append(locations, location)
		}
	}
	return found(locations, "needs a vehicle that is on %d other route(s) at that time")
}
