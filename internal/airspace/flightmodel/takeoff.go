package flightmodel

import (
	"cmp"
	"fmt"
	"math"

	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

const (
	// spoolUpS is the most that a vehicle stays on the ground once it is told to go.
	spoolUpS = 5
	// leastClimbGradient is the height that a wing is sure to gain for each metre at full power in still air.
	leastClimbGradient = 0.12
)

func (f *flyer) takeOff(item Item) error {
	at := f.here().Place
	if f.onWing || f.Vehicle.Autopilot != flight.ArduPilot {
		at = *cmp.Or(item.Place, &at)
	}
	altM, err := f.altitude(item, at, f.here().altM)
	switch {
	case err != nil:
		return err
	case f.onGround && altM < f.here().altM-roundingM:
		return fmt.Errorf("at %.0f m AMSL it is %.0f m below the ground that it takes off from: check its altitude frame", altM, f.here().altM-altM)
	case f.onWing && f.onGround:
		return f.launch(item, altM)
	case f.onWing:
		return f.flyTo(at, altM)
	}
	if err := f.liftOff(max(altM, f.here().altM)); err != nil {
		return err
	}
	// ArduPilot's VTOLs always go on to cruise on the wing. PX4's do after a VTOL take-off.
	f.transition(item.Vertical || f.Vehicle.Autopilot == flight.ArduPilot)
	if f.Vehicle.Autopilot == flight.ArduPilot || at.DistanceM(f.here().Place) < samePlaceM {
		// ArduPilot ignores a take-off's position.
		return nil
	}
	return f.flyTo(at, altM)
}

// liftOff climbs straight up, and stops.
func (f *flyer) liftOff(altM float64) error {
	if f.onGround {
		f.delay(span{0, spoolUpS})
	}
	f.onGround = false
	err := f.climbTo(altM)
	f.stop()
	return err
}

// takeOffUnlisted gets a vehicle into the air for an item that no take-off comes before.
func (f *flyer) takeOffUnlisted(item Item) error {
	groundM := f.here().altM
	to, altM, err := f.destination(item)
	if err != nil {
		return err
	}
	// PX4 climbs at least this far before it goes anywhere.
	const leastClimbM = 2.5
	safeM := groundM + max(f.mission.SafeHeightM, leastClimbM)
	if item.Height != nil && item.Height.Datum == AboveGround {
		altM = groundM + item.Height.M
	}
	switch {
	case f.onWing:
		return f.launch(Item{Place: &to}, max(altM, safeM))
	case f.mission.ClimbsOnTheWay && altM > safeM:
		return f.liftOff(safeM)
	}
	if err := f.liftOff(max(altM, safeM)); err != nil {
		return err
	}
	switch f.Vehicle.Autopilot {
	case flight.ArduPilot:
		// It does not take off by itself: a pilot climbs, to any height, and then starts the mission.
		f.note("the mission has no take-off, so the booking has a pilot climb at home and start it from any height up to that of %s", item.Label)
		f.heights = f.heights.including(safeM)
		f.delay(span{-f.here().window.least, 0})
		f.transition(true)
	case flight.DJI:
		if altM < safeM {
			// It stays at the safe height until it is over the waypoint.
			return f.flyTo(to, safeM)
		}
	}
	return nil
}

// launch climbs a fixed wing from the ground. PX4 makes for the take-off's position. ArduPilot ignores
// that, and climbs in whichever direction the vehicle was launched.
func (f *flyer) launch(item Item, altM float64) error {
	start := *f.here()
	f.onGround = false
	f.delay(span{0, spoolUpS + transitionS})
	aim := item.Place
	if aim != nil && aim.DistanceM(start.Place) < usualLoiterRadiusM/2 {
		aim = nil
	}
	if aim != nil && f.Vehicle.Autopilot != flight.ArduPilot && f.TakeOffHeadingDeg == nil {
		course := start.to(*aim).Normalize()
		// A launch is seldom quite straight, and a cross wind sets it off further.
		f.arrival = arrival{course: r3.Vector{X: course.X, Y: course.Y}, unsettledRad: math.Pi / 6}
		f.heights = span{start.altM, altM}
		return f.wingLeg(*aim, altM)
	}

	air, climbM := f.airspeedMPS(), altM-start.altM
	if err := f.checkWind(air.least); err != nil {
		return err
	}
	// The pitch is the least that is held. The path lies some degrees below the nose.
	gradient := max(math.Tan((min(item.PitchDeg, 30)-5)*math.Pi/180), leastClimbGradient)
	const groundRunM = 100
	throughAirM := groundRunM + climbM/gradient
	seconds := span{climbM / (2 * f.verticalMPS(1).most), max(throughAirM/air.least, climbM/f.verticalMPS(1).least)}
	reachM := throughAirM + f.windMPS()*seconds.most

	course := bearing(f.WindFromDeg)
	if next, found := f.nextMove(); aim == nil && found && next.Place != nil {
		aim = next.Place
	}
	if aim != nil && *aim != start.Place {
		course = start.to(*aim).Normalize()
	}
	area := start.ring(reachM, 12)
	if f.TakeOffHeadingDeg != nil {
		const spreadDeg = 15
		course = bearing(*f.TakeOffHeadingDeg)
		drift := bearing(f.WindFromDeg).Mul(-f.windMPS() * seconds.most)
		area = []Place{start.Place}
		for _, offDeg := range []float64{-spreadDeg, 0, spreadDeg} {
			end := bearing(*f.TakeOffHeadingDeg + offDeg).Mul(throughAirM)
			area = append(area, start.moved(end), start.moved(end.Add(drift)))
		}
	} else {
		f.note("the direction of the launch is unknown, so %.0f m all round home is booked for the climb; --takeoff-heading narrows that", reachM)
	}
	f.advance(start.moved(course.Mul(throughAirM/2)), altM, seconds)
	f.cover(area, 0, span{start.altM, altM}, f.since(start))
	f.arrival, f.scatter, f.heights = arrival{}, area, exactly(altM)
	return nil
}
