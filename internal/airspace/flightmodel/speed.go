package flightmodel

import (
	"fmt"

	"github.com/golang/geo/r2"
	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

const (
	// How closely an autopilot holds a speed, as a share of it.
	groundSpeedError = 0.03
	airspeedError    = 0.08
	climbRateError   = 0.1

	// windErrorMPS is the 2 kn by which a forecast may be wrong.
	windErrorMPS = 1
	// usualTopAirspeedMPS stands in for that of a multirotor whose profile has none.
	usualTopAirspeedMPS = 15
	// leastHeadwayMPS is the slowest that counts as making way against the wind.
	leastHeadwayMPS = 1
)

// commands are the speeds that the mission has set so far. Zero is the vehicle's own.
type commands struct {
	rotorMPS, wingMPS, climbMPS, descentMPS float64
	// wingIsFloor is set when wingMPS is only the least ground speed, as ArduPilot takes one.
	wingIsFloor bool
}

func (f *flyer) setSpeed(item Item) {
	switch {
	case item.SpeedKind == ClimbRate:
		f.commanded.climbMPS = item.SpeedMPS
	case item.SpeedKind == DescentRate:
		f.commanded.descentMPS = item.SpeedMPS
	case f.onWing || f.onGround && f.Vehicle.Airframe == flight.VTOL:
		f.commanded.wingMPS = item.SpeedMPS
		f.commanded.wingIsFloor = item.SpeedKind == GroundSpeed && f.Vehicle.Autopilot == flight.ArduPilot && !f.mission.IsLine
	default:
		f.commanded.rotorMPS = item.SpeedMPS
	}
}

func (f *flyer) commandedMPS() float64 {
	if f.onWing {
		return f.commanded.wingMPS
	}
	return f.commanded.rotorMPS
}

// targetMPS is the speed that the autopilot aims for: over the ground on rotors, through the air on the wing.
func (f *flyer) targetMPS() span {
	own, commanded := f.mode().cruiseMPS, f.commandedMPS()
	isCruising := f.onWing || f.Vehicle.Airframe != flight.VTOL
	switch {
	case commanded > 0 && (f.returning || f.onWing && f.commanded.wingIsFloor):
		// Whether a return keeps the mission's speed depends on the firmware.
		own = own.including(commanded)
	case commanded > 0:
		own = exactly(commanded)
	case f.Vehicle.CruiseSpeedMPS > 0 || !isCruising:
	case f.firstSpeedMPS > 0 && f.Vehicle.Autopilot != flight.DJI && !f.mission.IsLine:
		// A mission that sets its speed a little late is not worth a question.
		own = own.including(f.firstSpeedMPS)
	default:
		f.ask("speed", "no speed that the vehicle receives is set for the leg to "+f.item().Label)
	}
	if f.returning && f.Vehicle.Autopilot == flight.DJI {
		own = own.joined(rotorDefaults[flight.DJI].cruiseMPS)
	}
	// A vehicle known to cruise above the usual limit has had its limit raised.
	if limit := f.mode().speedLimitMPS; limit > 0 {
		own.least = min(own.least, max(limit, f.Vehicle.CruiseSpeedMPS))
	}
	f.aimedMPS = 1 / own.secondsFor(1).middle()
	return own
}

// FirstSpeedMPS is the first horizontal speed that the mission sets, or 0 if it sets none.
func (m Mission) FirstSpeedMPS() float64 {
	for _, item := range m.Items {
		if item.Kind == SetSpeed && item.SpeedKind <= Airspeed && item.SpeedMPS > 0 {
			return item.SpeedMPS
		}
	}
	return 0
}

// verticalMPS is the rate at which the vehicle gains, or loses, some height.
func (f *flyer) verticalMPS(climbM float64) span {
	own, commanded := f.mode().climbMPS, f.commanded.climbMPS
	if climbM < 0 {
		own, commanded = f.mode().descentMPS, f.commanded.descentMPS
	}
	switch {
	case commanded == 0 || f.onWing:
	case f.Vehicle.Autopilot == flight.ArduPilot && !f.returning:
		own = exactly(commanded)
	default:
		own = own.including(commanded)
	}
	return own.widened(climbRateError)
}

// airspeedMPS is a wing's true airspeed. Its autopilot holds an indicated one, which is less in thin air.
func (f *flyer) airspeedMPS() span {
	const gainPerMetre = 0.05 / 1000
	speed := f.targetMPS().widened(airspeedError)
	return span{max(speed.least-windErrorMPS, speed.least/2), speed.most*(1+gainPerMetre*max(f.here().altM, 0)) + windErrorMPS}
}

// groundSpeedMPS is the speed along a course in the forecast wind.
func (f *flyer) groundSpeedMPS(course r2.Point) (span, error) {
	wind := bearing(f.WindFromDeg).Mul(-f.windMPS())
	made := func(airspeed float64) float64 {
		return flight.GroundSpeedMPS(airspeed, r3.Vector{X: course.X, Y: course.Y}, r3.Vector{X: wind.X, Y: wind.Y})
	}
	if f.onWing {
		air := f.airspeedMPS()
		return span{made(air.least), made(air.most)}, f.checkWind(air.least)
	}
	// A multirotor holds its ground speed until it runs out of airspeed.
	speed := f.targetMPS().widened(groundSpeedError)
	top := max(usualTopAirspeedMPS, speed.least)
	if f.Vehicle.MaxSpeedMPS > 0 && f.Vehicle.Airframe != flight.VTOL {
		top = f.Vehicle.MaxSpeedMPS
	}
	if f.WindKn > 0 {
		top -= windErrorMPS
	}
	speed.least = min(speed.least, made(top))
	return speed, f.checkWind(top)
}

func (f *flyer) windMPS() float64 {
	return f.WindKn * flight.MPSPerKnot
}

func (f *flyer) checkWind(airspeedMPS float64) error {
	if f.WindKn > 0 && airspeedMPS-f.windMPS() < leastHeadwayMPS {
		return fmt.Errorf("the vehicle cannot hold a wind of %g kn: it is sure of only %.0f kn through the air", f.WindKn, airspeedMPS/flight.MPSPerKnot)
	}
	return nil
}
