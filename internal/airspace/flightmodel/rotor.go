package flightmodel

import (
	"math"

	"github.com/golang/geo/r3"
)

const (
	// samePlaceM is a distance too small to fly.
	samePlaceM = 0.01
	// verticalAccelerationMPS2 is ArduCopter's, the gentlest of the autopilots'.
	verticalAccelerationMPS2 = 1
	// fullStopRad is the turn for which a multirotor may slow to a stop.
	fullStopRad = math.Pi / 2
)

// offsetTo gives the metres east, north and up from where the vehicle is.
func (f *flyer) offsetTo(to Place, altM float64) r3.Vector {
	across := f.here().to(to)
	return r3.Vector{X: across.X, Y: across.Y, Z: altM - f.here().altM}
}

// rotorLeg flies a straight line on rotors, at the pace of its slower part: horizontal or vertical.
// At the earliest, the vehicle keeps its speed through the corner before it. At the latest, it slows
// by as much as the corner turns.
func (f *flyer) rotorLeg(to Place, altM float64) error {
	offset, distanceM := f.offsetTo(to, altM), f.here().DistanceM(to)
	if offset.Norm() < samePlaceM && !f.isScattered() {
		return nil
	}
	places, heights, isScattered := append(f.whereabouts(), to), f.heights.including(altM), f.isScattered()

	farthestClimbM := max(altM-f.heights.least, 0)
	farthestDescentM := max(f.heights.most-altM, 0)
	climbS := max(farthestClimbM/f.verticalMPS(1).least, farthestDescentM/f.verticalMPS(-1).least)
	nearestM := max(f.heights.least-altM, altM-f.heights.most, 0)
	seconds := span{nearestM / f.verticalMPS(offset.Z).most, climbS}
	if farthestM := distanceM + f.scatterM(); farthestM >= samePlaceM {
		speed, err := f.groundSpeedMPS(f.here().to(to).Normalize())
		if err != nil {
			return err
		}
		// An autopilot goes no faster than lets it stop within a short leg.
		speed.least = min(speed.least, math.Sqrt(f.rotor.accelerationMPS2*farthestM))
		seconds = span{max(seconds.least, (distanceM-f.scatterM())/speed.most), max(seconds.most, farthestM/speed.least)}
	}

	next := arrival{course: offset.Normalize(), lengthM: offset.Norm(), tangent: offset}
	if seconds.most > 0 {
		next.speedMPS = span{next.lengthM / seconds.most, next.lengthM / max(seconds.least, seconds.most/10)}
		next.stopS = f.rotor.easingS + max(distanceM/f.rotor.accelerationMPS2, math.Abs(offset.Z)/verticalAccelerationMPS2)/seconds.most
	}
	start := *f.here()
	f.roundCorner(next, seconds)
	f.advance(to, altM, seconds)
	if isScattered {
		f.cover(places, 0, heights, span{start.window.least, f.here().window.most + next.stopS})
	}
	f.arrival, f.scatter, f.heights = next, nil, exactly(altM)
	return nil
}

// roundCorner counts the time that is lost, or gained, between the last leg and the next.
func (f *flyer) roundCorner(next arrival, nextS span) {
	last := f.arrival
	if last.lengthM == 0 || next.lengthM == 0 {
		f.delay(span{0, (last.stopS + next.stopS) / 2})
		return
	}
	turnRad := last.course.Angle(next.course).Radians()
	speedChange := math.Abs(next.speedMPS.least-last.speedMPS.least) / max(next.speedMPS.least, last.speedMPS.least)
	lostS := min(turnRad/fullStopRad+speedChange, 1) * (last.stopS + next.stopS) / 2

	cutM := min(last.cornerM, last.lengthM, next.lengthM)
	gainedS := 2 * cutM * (1 - math.Cos(turnRad/2)) / min(last.speedMPS.most, next.speedMPS.most)
	if excessMPS := last.speedMPS.most - next.speedMPS.most; excessMPS > 0 {
		// It may still be braking after the corner.
		carriedM := excessMPS * excessMPS / (2 * f.rotor.accelerationMPS2) * max(math.Cos(turnRad), 0)
		gainedS += min(carriedM/next.speedMPS.most, nextS.least)
	}
	f.delay(span{-gainedS, lostS})

	// A rounded corner lies between the two legs and the straight line across it.
	if strayM := cutM / 2 * math.Sin(min(turnRad, math.Pi/2)); worthBooking(strayM) > 0 {
		verticalM := cutM / 2 * math.Abs(next.course.Z-last.course.Z)
		f.corners = append(f.corners, corner{len(f.line) - 1, cutM, cutM, strayM, worthBooking(verticalM)})
	}
}

// stop brings a multirotor to rest where it is.
func (f *flyer) stop() {
	if !f.onWing {
		f.delay(span{0, f.arrival.stopS / 2})
		f.arrival = arrival{}
	}
}

// climbTo changes height on the spot.
func (f *flyer) climbTo(altM float64) error {
	return f.rotorLeg(f.here().Place, altM)
}

// worthBooking is an allowance, or 0 if it leaves the vehicle room for its own error within the tolerance.
func worthBooking(allowanceM float64) float64 {
	if allowanceM <= ToleranceM/2.0 {
		return 0
	}
	return allowanceM
}
