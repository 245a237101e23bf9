package flightmodel

import (
	"cmp"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

const (
	// turnForHomeS is the most that a multirotor pauses to face home, and again above it.
	turnForHomeS = 6
	// nearHomeM is the distance within which an autopilot may return without climbing.
	nearHomeM = 50
	// A pilot who lands a circling wing by hand is given this much room and, besides the descent, this much time.
	handLandingRadiusM = 500
	handLandingS       = 120
)

// returnHome flies a return to launch. The line goes home. Where the autopilot's settings may send the
// vehicle to a rally point or down the mission's own landing, those ways are booked too.
func (f *flyer) returnHome() error {
	f.returning = true
	returnAltM := f.mode().returnAltM
	if returnAltM == 0 {
		f.ask("return_alt", "the height at which the vehicle returns home is set in the vehicle, not in the file")
	}
	spacesBefore := len(f.spaces)
	for _, rally := range f.rallyPoints() {
		altM := f.homeAltM + max(rally.AboveHomeM, returnAltM)
		if f.Vehicle.Autopilot == flight.PX4 {
			// PX4 counts the return height from the point's own.
			altM = f.homeAltM + rally.AboveHomeM + returnAltM
		}
		if err := f.alternatively(func(other *flyer) error { return other.returnTo(rally.Place, altM) }); err != nil {
			return err
		}
	}
	for index, item := range f.mission.Items {
		if item.Kind == LandingStart && f.Vehicle.Airframe != flight.Multirotor && !f.isAlternative {
			if err := f.alternatively(func(other *flyer) error { return other.landBy(index, f.homeAltM+returnAltM) }); err != nil {
				return err
			}
		}
	}
	if len(f.spaces) > spacesBefore {
		// After a maneuver's waypoints the vehicle would choose its way afresh, from elsewhere. Booking the
		// way home as a space keeps maneuvers out of it.
		f.scatter = f.whereabouts()
	}
	return f.returnTo(f.home, f.homeAltM+returnAltM)
}

// rallyPoints lists those that may be the nearest. PX4 counts home among them, and ArduPilot need not.
func (f *flyer) rallyPoints() []RallyPoint {
	distanceM := func(rally RallyPoint) float64 { return f.here().DistanceM(rally.Place) }
	if len(f.mission.Rally) == 0 {
		return nil
	}
	nearestM := distanceM(slices.MinFunc(f.mission.Rally, func(a, b RallyPoint) int { return cmp.Compare(distanceM(a), distanceM(b)) }))
	if f.Vehicle.Autopilot == flight.PX4 {
		nearestM = min(nearestM, f.here().DistanceM(f.home))
	}
	doubtM := 2 * (f.scatterM() + nearHomeM)
	return slices.DeleteFunc(slices.Clone(f.mission.Rally), func(rally RallyPoint) bool { return distanceM(rally) > nearestM+doubtM })
}

// landBy flies the landing sequence that starts at an item, from any height up to that of a return.
func (f *flyer) landBy(first int, returnAltM float64) (err error) {
	if f.sequence, err = unroll(f.mission.Items, first); err != nil {
		return err
	}
	f.heights = f.heights.including(returnAltM)
	return f.run()
}

// returnTo climbs to a height if it is below it, flies to a place and lands there.
func (f *flyer) returnTo(to Place, altM float64) error {
	if f.onWing && (f.Vehicle.Airframe == flight.FixedWing || f.Vehicle.Autopilot == flight.ArduPilot) {
		return f.returnAndCircle(to, altM)
	}
	start, places, lowM, groundM := *f.here(), append(f.whereabouts(), to), f.heights.least, f.groundAt(to)
	mayStayLow := altM > lowM+ToleranceM && start.DistanceM(to)-f.scatterM() < max(nearHomeM, altM-groundM)
	isLoose := mayStayLow || f.isScattered()
	altM = max(altM, f.heights.most)

	var err error
	if f.onWing {
		if altM > f.heights.least+ToleranceM {
			err = f.circleToHeight(0, altM)
		}
	} else {
		f.stop()
		f.heights = exactly(start.altM)
		scatter := f.scatter
		f.scatter = nil
		err = f.climbTo(altM)
		f.stop()
		f.delay(span{0, turnForHomeS})
		f.scatter = scatter
	}
	if err = cmp.Or(err, f.flyTo(to, altM)); err != nil {
		return err
	}
	overhead := f.here().window.most
	f.delay(span{0, turnForHomeS})
	if err := f.descend(groundM); err != nil {
		return err
	}
	if isLoose {
		// It may set off from elsewhere, or lower, and so be down sooner than the line.
		f.cover(places, 0, span{lowM, altM}, span{start.window.least, overhead + turnForHomeS})
		f.cover([]Place{to}, 0, span{groundM, altM}, f.since(start))
	}
	return nil
}

// returnAndCircle flies a wing's return, which does not land: it circles until a pilot takes over.
func (f *flyer) returnAndCircle(to Place, altM float64) error {
	if f.Vehicle.Autopilot != flight.ArduPilot {
		// PX4 climbs before it sets off, and never descends on the way.
		if altM = max(altM, f.heights.most); altM > f.heights.least+ToleranceM {
			if err := f.circleToHeight(0, altM); err != nil {
				return err
			}
		}
	}
	// ArduPilot may make for the height at once, or along a slope.
	f.heights = f.heights.including(altM)
	if err := f.wingLeg(to, altM); err != nil {
		return err
	}
	arrived, groundM := *f.here(), f.groundAt(to)
	topM := f.heights.most
	f.waitForOperator("a fixed wing's return ends in a circle, not a landing")
	rate := f.verticalMPS(-1)
	f.goRound(f.loiterRadiusM(0), groundM, span{(arrived.altM - groundM) / rate.most, (topM-groundM)/rate.least + handLandingS})
	radiusM := max(handLandingRadiusM, f.loiterRadiusM(0)+f.turnRadiusM())
	seconds := f.since(arrived)
	seconds.least -= radiusM / f.arrival.speedMPS.least
	f.cover([]Place{to}, radiusM, span{groundM, topM}, seconds)
	f.note("a return on the wing ends in a circle, so the booking has a pilot land within %.0f m of it", radiusM)
	f.touchDown()
	return nil
}

// waitForOperator keeps the vehicle where it is until the flight's duration is up.
func (f *flyer) waitForOperator(cause string) {
	if f.Duration <= 0 {
		f.ask("duration", cause+", so only its operator knows how long after departure it is brought down")
		return
	}
	here, untilS := *f.here(), f.Duration.Seconds()
	if here.window.least > untilS && !f.returning {
		f.note("the mission takes longer than --duration: all of it is booked, and then its return")
	}
	if seconds := exactly(max(untilS-here.timeS, 0)); f.onWing {
		f.goRound(f.loiterRadiusM(0), here.altM, seconds)
	} else {
		f.wait(seconds)
	}
	f.here().window = span{max(here.window.least, untilS), max(here.window.most, untilS)}
}

// endInTheAir does what an autopilot does when it runs out of items: ArduPilot's wings return, and the
// rest stay where they are until the operator calls them home or, if they can hover, lands them there.
func (f *flyer) endInTheAir() error {
	start := *f.here()
	if returnsAtOnce := f.onWing && f.Vehicle.Autopilot == flight.ArduPilot && !f.item().Endless; !returnsAtOnce {
		f.stop()
		f.waitForOperator("the mission ends in the air")
		marginM := 0.0
		if f.onWing {
			marginM = f.turnRadiusM()
			f.scatter, f.arrival = append(f.scatter, start.ring(f.loiterRadiusM(0), 8)...), arrival{}
		} else if err := f.alternatively(func(other *flyer) error { return other.descend(f.groundAt(start.Place)) }); err != nil {
			return err
		}
		f.cover(f.whereabouts(), marginM, f.heights, span{start.window.least - 2*lookAheadS, f.here().window.most})
	}
	// No item flies this return, so no maneuver could be written into it. Booking it as a space keeps them out.
	f.scatter = f.whereabouts()
	return f.returnHome()
}

// circuitUntilCalledHome books the space inside an endless circuit, and the return from anywhere in it.
func (f *flyer) circuitUntilCalledHome(lap mark) error {
	circuit := f.spaceSince(lap)
	if f.onWing {
		circuit.places = append(circuit.places, f.here().ring(f.loiterRadiusM(0), 8)...)
	} else {
		// It brakes straight ahead when it is called.
		var fastestMPS float64
		for _, p := range f.line[lap.points:] {
			fastestMPS = max(fastestMPS, p.aimedMPS)
		}
		circuit.marginM += fastestMPS * fastestMPS / (2 * f.rotor.accelerationMPS2)
	}
	f.stop()
	f.returning = true
	f.waitForOperator("the mission repeats for ever")
	// The operator does not wait for the end of a lap.
	f.here().window.least = min(f.here().window.least, f.Duration.Seconds())
	f.cover(circuit.places, circuit.marginM, circuit.heights, circuit.seconds.joined(f.here().window))
	f.scatter, f.heights = hull(circuit.places, max(circuit.marginM, ToleranceM)), circuit.heights
	f.arrival, f.onGround = arrival{}, false
	return f.returnHome()
}
