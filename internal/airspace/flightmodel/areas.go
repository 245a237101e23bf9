package flightmodel

import (
	"cmp"
	"errors"
	"math"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// This file flies the items that take up an area or a column, rather than a line.

// loiter goes to a place and stays there. A multirotor hovers, unless it is asked for turns.
func (f *flyer) loiter(item Item) error {
	to, altM, err := f.destination(item)
	if err != nil {
		return err
	}
	untilHeight := item.HoldS == 0 && item.Turns == 0 && !item.Endless
	if untilHeight {
		// The height may change on the way, or only once the vehicle is there.
		f.heights = f.heights.including(altM)
		heights := f.heights
		if to != f.here().Place {
			err = f.flyTo(to, f.here().altM)
		}
		f.heights = heights
	} else {
		if !f.onWing && item.Turns > 0 {
			// It makes for the edge of the circle, not the centre.
			f.scatter = append(f.scatter, to.ring(orbitRadiusM(item), 8)...)
		}
		err = f.flyToItem(item, to, altM)
	}
	switch {
	case err != nil:
		return err
	case f.onWing && untilHeight:
		return f.circleToHeight(item.RadiusM, altM)
	case f.onWing:
		lapS := span{f.lapS(cmp.Or(item.RadiusM, 1)).least, f.lapS(f.loiterRadiusM(item.RadiusM)).most}
		return f.circleTo(item.RadiusM, altM, span{item.HoldS + item.Turns*lapS.least, item.HoldS + item.Turns*lapS.most})
	case untilHeight:
		return f.climbTo(altM)
	case item.Turns > 0:
		f.orbit(item)
		return nil
	default:
		return f.hold(exactly(item.HoldS))
	}
}

// orbitRadiusM is ArduCopter's default where the item gives none.
func orbitRadiusM(item Item) float64 {
	return cmp.Or(item.RadiusM, 10)
}

// orbit flies a multirotor round a circle: at its speed, or as slowly as ArduCopter's 20° a second.
func (f *flyer) orbit(item Item) {
	const slowestLapS = 18
	f.stop()
	start, radiusM, speed := *f.here(), orbitRadiusM(item), f.targetMPS().widened(groundSpeedError)
	speed.least = min(speed.least, math.Sqrt(f.rotor.accelerationMPS2*radiusM/2))
	lapS := speed.secondsFor(2 * math.Pi * radiusM)
	f.wait(span{item.Turns * lapS.least, item.Turns*max(lapS.most, slowestLapS) + 2*turnForHomeS})
	f.cover([]Place{start.Place}, radiusM, f.heights, f.since(start))
	f.scatter = start.ring(radiusM, 8)
}

// placePayload descends until the payload touches something, lets it go, and climbs back.
func (f *flyer) placePayload(item Item) error {
	const releaseS = 10
	to, altM, err := f.destination(item)
	if err = cmp.Or(err, f.flyToItem(item, to, altM)); err != nil {
		return err
	}
	wasOnWing := f.onWing
	f.transition(false)
	if err := f.climbTo(altM); err != nil {
		return err
	}
	f.stop()
	start, bottomM := *f.here(), min(f.groundAt(to), altM)
	if item.DescentM > 0 {
		bottomM = max(bottomM, altM-item.DescentM)
	}
	depthM := altM - bottomM
	f.wait(span{0, depthM/f.rotor.landingMPS.widened(climbRateError).least + releaseS + depthM/f.verticalMPS(1).least})
	f.cover([]Place{to}, 0, span{bottomM, altM}, f.since(start))
	f.transition(wasOnWing)
	return nil
}

// scan flies round a structure, once for each layer. The file gives the outline and not the waypoints,
// so the whole of the structure is booked, and the line waits at a corner.
func (f *flyer) scan(item Item) error {
	structure := item.Structure
	if f.Vehicle.Airframe == flight.FixedWing || f.onWing {
		return errors.New("a structure scan cannot be flown on the wing")
	}
	path := pathAround(structure.Outline, structure.StandOffM)
	entranceM, err := f.altitude(item, path[0], f.here().altM)
	if err != nil {
		return err
	}
	// The ground station chooses the corner to start at.
	f.scatter = append(f.scatter, path...)
	if err := f.flyTo(path[0], entranceM); err != nil {
		return err
	}
	f.stop()

	perimeterM := 0.0
	for i, corner := range path {
		perimeterM += corner.DistanceM(path[(i+1)%len(path)])
	}
	speed, err := f.groundSpeedMPS(bearing(f.WindFromDeg))
	if err != nil {
		return err
	}
	start, layers := *f.here(), float64(structure.Layers)
	heights := span{f.homeAltM + structure.BottomM, f.homeAltM + structure.TopM}.including(entranceM)
	stopsS := (layers*float64(len(path)+1) + 2) * (speed.most/f.rotor.accelerationMPS2 + f.rotor.easingS)
	climbsS := heights.width() * (1/f.verticalMPS(1).least + 1/f.verticalMPS(-1).least)
	lapsS := speed.secondsFor(layers * perimeterM)
	f.wait(span{lapsS.least, lapsS.most + stopsS + climbsS})
	f.cover(path, 0, heights, f.since(start))
	f.scatter = path
	return nil
}

// pathAround moves each side of an outline outwards, and gives the corners at which the sides then meet.
func pathAround(outline []Place, distanceM float64) []Place {
	twiceArea := 0.0
	for i, corner := range outline {
		twiceArea += outline[0].to(corner).Cross(outline[0].to(outline[(i+1)%len(outline)]))
	}
	path := make([]Place, len(outline))
	for i, corner := range outline {
		in := corner.to(outline[(i+len(outline)-1)%len(outline)]).Normalize().Mul(-1)
		out := corner.to(outline[(i+1)%len(outline)]).Normalize()
		// The limit keeps a spike from reaching to the horizon.
		stretch := 1 / max(1+in.Dot(out), 0.01)
		path[i] = corner.moved(in.Add(out).Ortho().Mul(-math.Copysign(distanceM*stretch, twiceArea)))
	}
	return path
}

// parachute ends the flight, drifting with the wind.
func (f *flyer) parachute() {
	const throwM, gustMPS = 100, 3
	start, groundM := *f.here(), f.groundAt(f.here().Place)
	seconds := span{3, 5}.secondsFor(max(f.heights.most-groundM, 1))
	f.advance(start.Place, groundM, seconds)
	f.cover(f.whereabouts(), throwM+(f.windMPS()+gustMPS)*seconds.most, f.heights.including(groundM), f.since(start))
	f.touchDown()
}
