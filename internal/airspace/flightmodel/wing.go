package flightmodel

import (
	"math"

	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

const (
	gravityMPS2 = 9.81
	// bankRad is the bank that a wing is sure to reach in a turn. Autopilots allow 45° or more.
	bankRad = 35 * math.Pi / 180
	// rollS is how long a wing flies on before it is banked.
	rollS = 1.5
	// lookAheadS is how far short of a waypoint, in time, both autopilots may turn for the next.
	lookAheadS = 4.5
	// settleS is how long they then take to be back on the line.
	settleS = 20
	// usualLoiterRadiusM is PX4's default. ArduPilot's is smaller.
	usualLoiterRadiusM = 80
	// acceptedHeightM is how near to a waypoint's height PX4 must be to go on to the next.
	acceptedHeightM = 10
	// transitionS is the most that a VTOL loses in changing between its rotors and its wing.
	transitionS = 15
)

// turnRadiusM is the radius of the widest part of a turn, which is downwind.
func (f *flyer) turnRadiusM() float64 {
	airspeed := f.airspeedMPS().most
	stillAirM := airspeed * airspeed / (gravityMPS2 * math.Tan(bankRad))
	if f.Vehicle.TurnRadiusM > 0 {
		// The profile's radius is at the vehicle's own speed, and grows with the square of a higher one.
		stillAirM = f.Vehicle.TurnRadiusM * math.Pow(max(f.targetMPS().most/f.wing.cruiseMPS.most, 1), 2)
	}
	f.widestTurnM = max(f.widestTurnM, stillAirM)
	return stillAirM * math.Pow(1+f.windMPS()/airspeed, 2)
}

// wingLeg flies to a place on the wing. Where the slope is steeper than a wing is sure to manage,
// PX4 circles at the end until it has the height, and ArduPilot flies on and gains it later.
func (f *flyer) wingLeg(to Place, altM float64) error {
	course, distanceM := f.here().to(to).Normalize(), f.here().DistanceM(to)
	speed, err := f.groundSpeedMPS(course)
	if err != nil {
		return err
	}
	if f.scatter != nil {
		// It may come from any side.
		air := f.airspeedMPS()
		speed = span{air.least - f.windMPS(), air.most + f.windMPS()}
	}
	places, wasScattered := append(f.whereabouts(), to), f.isScattered()
	seconds := span{max(distanceM-f.scatterM(), 0) / speed.most, (distanceM + f.scatterM()) / speed.least}

	next := arrival{course: r3.Vector{X: course.X, Y: course.Y}, speedMPS: speed, lengthM: distanceM}
	strayM := f.turnOnto(&next)
	start, before := *f.here(), f.heights
	// The line keeps to a rate that can be flown, even if it then ends short of the height.
	reachM := f.verticalMPS(altM-start.altM).middle() * seconds.middle()
	f.advance(to, min(max(altM, start.altM-reachM), start.altM+reachM), seconds)
	f.makeFor(altM, seconds.least)
	if wasScattered || f.heights.width() > ToleranceM {
		f.cover(places, strayM, before.including(altM), f.since(start))
	}
	f.arrival, f.scatter = next, nil
	if f.heights.width() > acceptedHeightM && f.Vehicle.Autopilot != flight.ArduPilot && f.item().Kind != Land {
		return f.circleToHeight(0, altM)
	}
	return nil
}

// makeFor narrows the heights at which a wing may be, after it has made for one for some time.
func (f *flyer) makeFor(altM, seconds float64) {
	f.heights = span{
		min(altM, f.heights.least+f.verticalMPS(1).least*seconds),
		max(altM, f.heights.most-f.verticalMPS(-1).least*seconds),
	}
}

// turnOnto books the room and the time that a wing takes to turn onto the next leg, and gives the room.
// It may turn early and cut the corner, or fly over the waypoint and swing wide.
func (f *flyer) turnOnto(next *arrival) (strayM float64) {
	last := f.arrival
	// cornerRad is between the two legs. turnRad is the most that the wing may have to turn.
	cornerRad, turnRad := 0.0, math.Pi
	if last.course.Norm() > 0 && next.course.Norm() > 0 {
		cornerRad = last.course.Angle(next.course).Radians()
		turnRad = min(cornerRad+last.unsettledRad, math.Pi)
	}
	air, radiusM := f.airspeedMPS(), f.turnRadiusM()
	fastMPS, slowMPS := air.most+f.windMPS(), air.least-f.windMPS()
	sin := math.Sin(min(turnRad, math.Pi/2))
	cutM := max(lookAheadS*fastMPS*min(turnRad/(math.Pi/2), 1), last.cornerM)
	strayM = max(radiusM*(1-math.Cos(turnRad))+rollS*fastMPS*sin, cutM*sin)

	gainedS := 2 * min(cutM, last.lengthM, next.lengthM) * (1 - math.Cos(cornerRad/2)) / next.speedMPS.most
	lostS := (radiusM*(turnRad-math.Sin(turnRad)) + strayM*sin) / slowMPS
	f.delay(span{-gainedS, lostS})

	settleM := radiusM + settleS*fastMPS
	next.unsettledRad = turnRad * max(1-next.lengthM/settleM, 0)
	if worthBooking(strayM) > 0 {
		f.corners = append(f.corners, corner{point: len(f.line) - 1, beforeM: cutM, afterM: settleM, horizontalM: strayM})
	}
	return strayM
}

// circle keeps a wing around where it is for some time.
func (f *flyer) circle(radiusM float64, seconds span) error {
	return f.circleTo(radiusM, f.here().altM, seconds)
}

// circleToHeight circles until the wing is surely at a height.
func (f *flyer) circleToHeight(radiusM, altM float64) error {
	lateS := max((altM-f.heights.least)/f.verticalMPS(1).least, (f.heights.most-altM)/f.verticalMPS(-1).least)
	err := f.circleTo(radiusM, altM, span{0, lateS})
	f.heights = exactly(altM)
	return err
}

func (f *flyer) circleTo(radiusM, altM float64, seconds span) error {
	air := f.airspeedMPS()
	if err := f.checkWind(air.least); err != nil {
		return err
	}
	radiusM = f.loiterRadiusM(radiusM)
	// Joining the circle and leaving it each swing up to a turn's radius wide of it.
	reachM := radiusM + f.turnRadiusM()
	// Its time counts from when it meets the circle, and it may go round once more to leave on its heading.
	f.delay(span{-min(reachM, f.arrival.lengthM) / max(f.arrival.speedMPS.most, leastHeadwayMPS), 0})
	start := *f.here()
	seconds.most += f.lapS(radiusM).most
	// The line may not change height faster than the wing can.
	seconds.most = max(seconds.most, 2*math.Abs(altM-start.altM)/f.verticalMPS(altM-start.altM).middle()-seconds.least)
	f.goRound(radiusM, altM, seconds)
	f.cover([]Place{start.Place}, reachM, f.heights.including(altM), f.since(start))
	f.arrival, f.scatter = arrival{}, start.ring(radiusM, 8)
	return nil
}

// goRound draws the line from where the wing is out to a circle, round it and back, so that it is never
// shown to hover. Where on the circle the wing is at any time is unknown: a volume must hold all of it.
func (f *flyer) goRound(radiusM, altM float64, seconds span) {
	// A hexagon's sides are as long as its radius, so all the legs take the same time.
	const sideDeg, mostLegs = 60, 600
	from := *f.here()
	legs := min(max(math.Round(seconds.middle()*f.airspeedMPS().middle()/radiusM), 2), mostLegs)
	for leg := 1.0; leg <= legs && seconds.most > 0; leg++ {
		to := from.Place
		if leg < legs {
			to = from.moved(bearing(leg * sideDeg).Mul(radiusM))
		}
		f.advance(to, between(from.altM, altM, leg/legs), span{seconds.least / legs, seconds.most / legs})
	}
}

// loiterRadiusM is the circle that a wing flies when it is asked for one, or for 0 its default.
func (f *flyer) loiterRadiusM(askedM float64) float64 {
	if askedM <= 1 {
		askedM = usualLoiterRadiusM
	}
	return max(askedM, f.turnRadiusM())
}

// lapS is how long a wing takes to go once round a circle.
func (f *flyer) lapS(radiusM float64) span {
	air := f.airspeedMPS()
	return span{air.least - f.windMPS(), air.most + f.windMPS()}.secondsFor(2 * math.Pi * radiusM)
}

// transition changes a VTOL between its rotors and its wing. Other airframes ignore it.
func (f *flyer) transition(toWing bool) {
	if f.Vehicle.Airframe != flight.VTOL || f.onWing == toWing || f.onGround {
		return
	}
	if toWing {
		f.stop()
	} else {
		// It coasts on while it slows, and may come back.
		const decelerationMPS2 = 2
		speedMPS := f.airspeedMPS().most + f.windMPS()
		coastM := speedMPS * speedMPS / (2 * decelerationMPS2)
		f.scatter = append(f.scatter, f.here().ring(coastM, 8)...)
	}
	f.delay(span{0, transitionS})
	f.onWing, f.arrival = toWing, arrival{}
}
