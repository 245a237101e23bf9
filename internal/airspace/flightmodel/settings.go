package flightmodel

import (
	"cmp"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// settings are the autopilot parameters that shape a flight in one mode: on rotors or on the wing.
// A span covers the defaults of the firmware versions in use.
type settings struct {
	// cruiseMPS is the speed with no speed command.
	cruiseMPS                        span
	climbMPS, descentMPS, landingMPS span
	accelerationMPS2                 float64
	// easingS is what a limit on jerk adds to stopping and starting again.
	easingS float64
	// speedLimitMPS is the most that a speed command is sure to get, or 0 for no limit.
	speedLimitMPS float64
	// returnAltM is 0 where there is no default to rely on.
	returnAltM float64
}

// UsualClimbMPS and UsualDescentMPS are a multirotor's rates when nothing is known of it.
const UsualClimbMPS, UsualDescentMPS = 2.5, 1.5

var rotorDefaults = map[flight.Autopilot]settings{
	flight.ArduPilot: {
		cruiseMPS: span{5, 10}, climbMPS: exactly(2.5), descentMPS: exactly(1.5), landingMPS: exactly(0.5),
		accelerationMPS2: 2.5, easingS: 2.5, returnAltM: 15,
	},
	flight.PX4: {
		cruiseMPS: exactly(5), climbMPS: span{1.5, 3}, descentMPS: span{1, 1.5}, landingMPS: span{0.6, 0.7},
		accelerationMPS2: 3, easingS: 1, speedLimitMPS: 12, returnAltM: 30,
	},
	flight.DJI: {
		cruiseMPS: span{8, 15}, climbMPS: span{2, 6}, descentMPS: span{1.5, 5}, landingMPS: span{0.5, 2},
		accelerationMPS2: 2, easingS: 1, speedLimitMPS: 15,
	},
	// These fly a bare line, which names no autopilot, and stand in while one is being asked for.
	"": {
		cruiseMPS: exactly(10), climbMPS: exactly(UsualClimbMPS), descentMPS: exactly(UsualDescentMPS), landingMPS: exactly(0.5),
		accelerationMPS2: 2.5, easingS: 1, returnAltM: 15,
	},
}

var wingDefaults = map[flight.Autopilot]settings{
	flight.ArduPilot: {cruiseMPS: span{12, 22}, climbMPS: span{2, 5}, descentMPS: span{2, 5}, accelerationMPS2: 1, speedLimitMPS: 22, returnAltM: 100},
	flight.PX4:       {cruiseMPS: exactly(15), climbMPS: span{2, 5}, descentMPS: span{2, 5}, accelerationMPS2: 1, speedLimitMPS: 20, returnAltM: 60},
	"":               {cruiseMPS: exactly(15), climbMPS: span{2, 5}, descentMPS: span{2, 5}, accelerationMPS2: 1, returnAltM: 60},
}

// overriddenBy puts what a profile knows of its vehicle in place of the defaults.
func (s settings) overriddenBy(profile flight.Profile) settings {
	known := func(value float64, otherwise span) span {
		if value > 0 {
			return exactly(value)
		}
		return otherwise
	}
	return settings{
		cruiseMPS:        known(profile.CruiseSpeedMPS, s.cruiseMPS),
		climbMPS:         known(profile.ClimbRateMPS, s.climbMPS),
		descentMPS:       known(profile.DescentRateMPS, s.descentMPS),
		landingMPS:       known(profile.LandingRateMPS, s.landingMPS),
		accelerationMPS2: cmp.Or(profile.AccelerationMPS2, s.accelerationMPS2),
		easingS:          s.easingS,
		speedLimitMPS:    cmp.Or(profile.MaxSpeedMPS, s.speedLimitMPS),
		returnAltM:       cmp.Or(profile.ReturnAltM, s.returnAltM),
	}
}

// chooseVehicle settles the airframe, the autopilot and their settings. What is known of the real
// vehicle comes before what the file was planned for.
func (f *flyer) chooseVehicle() {
	vehicle := &f.Vehicle
	vehicle.Airframe = cmp.Or(vehicle.Airframe, f.mission.Airframe)
	vehicle.Autopilot = cmp.Or(vehicle.Autopilot, f.mission.Autopilot)
	vehicle.ReturnAltM = cmp.Or(f.mission.ReturnAltM, vehicle.ReturnAltM)
	if planned := f.mission.Airframe; planned != "" && planned != vehicle.Airframe {
		f.note("the file was planned for a %s, and is booked as a %s flies it", planned, vehicle.Airframe)
	}
	if vehicle.Airframe == "" && !f.mission.IsLine {
		f.ask("airframe", "the file does not say what kind of vehicle flies it",
			string(flight.Multirotor), string(flight.FixedWing), string(flight.VTOL))
	}
	if vehicle.Autopilot == "" && !f.mission.IsLine {
		f.ask("autopilot", "the file does not say which autopilot flies it", string(flight.PX4), string(flight.ArduPilot))
	}

	onRotors := *vehicle
	if vehicle.Airframe == flight.VTOL {
		// A VTOL's speeds in its profile are those on the wing.
		onRotors.CruiseSpeedMPS, onRotors.MaxSpeedMPS = 0, 0
	}
	f.rotor = rotorDefaults[vehicle.Autopilot].overriddenBy(onRotors)
	f.wing = cmp.Or(wingDefaults[vehicle.Autopilot], wingDefaults[""]).overriddenBy(*vehicle)
	f.onWing = vehicle.Airframe == flight.FixedWing || vehicle.Airframe == flight.VTOL && f.mission.IsLine
}

// mode gives the settings that apply now.
func (f *flyer) mode() settings {
	if f.onWing {
		return f.wing
	}
	return f.rotor
}

// profileUsed is the vehicle as it was flown, for the planner to shape its maneuvers by.
func (f *flyer) profileUsed() flight.Profile {
	used := f.Vehicle
	if used.Airframe == "" {
		return used
	}
	if used.Airframe == flight.Multirotor {
		used.ClimbRateMPS, used.DescentRateMPS = f.rotor.climbMPS.middle(), f.rotor.descentMPS.middle()
		used.AccelerationMPS2 = f.rotor.accelerationMPS2
		return used
	}
	// A wing cannot slow down to make a slope, so it is asked only for what it is sure of, even
	// when it climbs a little slower and flies a little faster than it should.
	const sureShare = 0.75
	used.ClimbRateMPS, used.DescentRateMPS = sureShare*f.wing.climbMPS.least, sureShare*f.wing.descentMPS.least
	used.TurnRadiusM = flight.Round(max(used.TurnRadiusM, f.widestTurnM), 1)
	return used
}
