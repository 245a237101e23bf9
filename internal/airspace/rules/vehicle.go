package rules

import (
	"cmp"
	"math"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// profileTolerance lets a route that was timed to a vehicle's very limits pass after rounding.
const profileTolerance = 1.02

// wind refuses more wind than the vehicle can hold, and a leg that it cannot fly in that wind.
func wind(c Case) Result {
	weather, vehicle, f := c.Terms.Weather, c.Terms.Vehicle, c.Ahead()
	if limitKn := cmp.Or(vehicle.MaxWindKn, c.Policy.MaxWindKn); weather.WindKn > limitKn {
		whose := "its vehicle holds at most"
		if vehicle.MaxWindKn == 0 {
			whose = "a vehicle that states no max_wind_kn may fly in at most"
		}
		return failedAt(positionAt(f, f.StartMS()), "meets %g kn of wind; %s %g kn", weather.WindKn, whose, limitKn)
	}
	for i := 1; i < len(f.Path) && vehicle.MaxSpeedMPS > 0; i++ {
		from, to := f.Path[i-1], f.Path[i]
		if f.InVolumeDuring(from.TimeMS, to.TimeMS) {
			continue // the line only stands for wherever in the volume the vehicle is
		}
		durationMS := float64(to.TimeMS - from.TimeMS)
		throughAirMM := from.Ground.To(to.Ground).Sub(weather.WindAt(from.Ground).Mul(durationMS)).Norm()
		if (throughAirMM-roundingMM)/(durationMS+1) > vehicle.MaxSpeedMPS*profileTolerance {
			return failedAt(from, "needs an airspeed of %.1f m/s in %g kn of wind; its vehicle's top is %g m/s",
				throughAirMM/durationMS, weather.WindKn, vehicle.MaxSpeedMPS)
		}
	}
	if weather == (flight.Weather{}) {
		return lacks("weather")
	}
	return passed()
}

// airframe refuses a maneuver that the vehicle could not fly: a hover on wings, or a change of
// height that is faster than its profile allows.
func airframe(c Case) Result {
	vehicle, changes := c.Terms.Vehicle, c.Terms.Changes
	for i, change := range changes {
		if change.HoldS > 0 && vehicle.CruisesOnWings() {
			return failedAt(c.Flight.Path.At(change.Time.UnixMilli()), "hovers, which a vehicle that cruises on wings cannot")
		}
		if i == 0 || changes[i-1].UpM == change.UpM {
			continue
		}
		rising := change.UpM > changes[i-1].UpM
		ramp := c.Flight.Path.Between(changes[i-1].Time.UnixMilli(), change.Time.UnixMilli())
		if result := withinVerticalRate(ramp, rising, vehicle.Profile); result.Status == Failed {
			return result
		}
	}
	return passed()
}

func withinVerticalRate(ramp geometry.Path, rising bool, profile flight.Profile) Result {
	direction, limitMPS, verb := -1.0, profile.DescentRateMPS, "descends"
	if rising {
		direction, limitMPS, verb = 1, profile.ClimbRateMPS, "climbs"
	}
	for i := 1; i < len(ramp); i++ {
		from, to := ramp[i-1], ramp[i]
		heightMM, durationMS := direction*float64(to.HeightMM-from.HeightMM), float64(to.TimeMS-from.TimeMS)
		if (heightMM-roundingMM)/(durationMS+1) > cmp.Or(limitMPS, math.Inf(1))*profileTolerance {
			return failedAt(from, "%s at %.2f m/s; its vehicle manages %g m/s", verb, heightMM/durationMS, limitMPS)
		}
	}
	return passed()
}
