package flightmodel

import (
	"cmp"
	"errors"
	"math"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

func (f *flyer) land(item Item) error {
	at := *cmp.Or(item.Place, &f.here().Place)
	groundM := f.landingAltM(item, at)
	if f.Vehicle.Airframe == flight.FixedWing {
		if item.Place == nil {
			return errors.New("a fixed-wing landing with no position glides in an unknown direction")
		}
		return f.glide(at, groundM)
	}
	// The vehicle keeps its height until it is over the place: above the ground, if that is its frame.
	level, altM := Item{}, max(f.here().altM, groundM)
	fromM, knownHere := f.Ground(f.here().Lat, f.here().Lon)
	if _, knownThere := f.Ground(at.Lat, at.Lon); knownHere && knownThere && item.Height != nil && item.Height.Datum == AboveGround {
		level, altM = item, groundM+f.here().altM-fromM
	}
	if err := f.flyToItem(level, at, altM); err != nil {
		return err
	}
	return f.descend(groundM)
}

// descend lands on the spot, slowly for the last part.
func (f *flyer) descend(groundM float64) error {
	const slowBelowM, touchDownS = 10, 5
	f.transition(false)
	if f.isScattered() {
		// Settle over the place first.
		if err := f.climbTo(f.here().altM); err != nil {
			return err
		}
	}
	f.stop()
	if err := f.climbTo(min(f.here().altM, groundM+slowBelowM)); err != nil {
		return err
	}
	rate := f.rotor.landingMPS.widened(climbRateError).including(f.verticalMPS(-1).most)
	f.advance(f.here().Place, groundM, rate.secondsFor(math.Abs(f.here().altM-groundM)))
	f.delay(span{0, f.arrival.stopS + touchDownS})
	f.touchDown()
	return nil
}

func (f *flyer) touchDown() {
	f.onGround, f.arrival, f.scatter, f.heights = true, arrival{}, nil, exactly(f.here().altM)
	f.lowestGroundM = min(f.lowestGroundM, f.here().altM)
}

// glide lands a fixed wing. It slows down for that, and may touch down short or long: the longer the
// steeper the approach is.
func (f *flyer) glide(at Place, groundM float64) error {
	const flareM, flareHeightM, approachSlowing = 100, 10, 0.4
	from := *f.here()
	if err := f.wingLeg(at, groundM); err != nil {
		return err
	}
	excessM := f.heights.most - groundM
	floatS := excessM / f.verticalMPS(-1).least
	speed, course := f.arrival.speedMPS, from.to(at).Normalize()
	f.delay(span{0, approachSlowing * f.arrival.lengthM / speed.least})
	over := *f.here()
	beyond := at.moved(course.Mul(flareM + floatS*speed.most))
	if over.altM > groundM+samePlaceM {
		f.advance(at.moved(course.Mul(floatS*speed.least/2)), groundM, exactly(floatS))
	}
	const rollOutS = 15
	seconds := span{over.window.least - flareM/speed.least, f.here().window.most + floatS + rollOutS}
	f.cover([]Place{at.moved(course.Mul(-flareM)), beyond}, 0, span{groundM, groundM + max(excessM, flareHeightM)}, seconds)
	f.touchDown()
	return nil
}
