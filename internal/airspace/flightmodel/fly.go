package flightmodel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// Ground gives the height of the ground above sea level, where it is known.
type Ground func(latDeg, lonDeg float64) (altM float64, known bool)

// Conditions are what decides a flight besides its mission. What is given here comes before the file.
type Conditions struct {
	Vehicle  flight.Profile
	Home     *Place
	HomeAltM *float64
	// GroundAltM is the lowest ground on the way, for where Ground does not know it.
	GroundAltM *float64
	// Ground may be nil.
	Ground Ground
	// Duration is how long after departure the operator ends a mission that does not end by itself.
	Duration time.Duration
	// TakeOffHeadingDeg is the direction in which a fixed wing is launched.
	TakeOffHeadingDeg   *float64
	WindKn, WindFromDeg float64
	// StartsInAir puts the vehicle at the mission's first point, in place of home.
	StartsInAir bool
	// The mission is started between these times, give or take DepartureErrorS.
	EarliestStartS, LatestStartS float64
}

// flyer is a flight in progress.
type flyer struct {
	Conditions
	mission       Mission
	rotor, wing   settings
	firstSpeedMPS float64
	sequence
	step int
	*findings

	home     Place
	homeAltM float64

	// line is the path so far. Its last point is where the vehicle is.
	line    []point
	corners []corner
	// After a loiter, say, the vehicle may be anywhere among the places in scatter, and within heights.
	scatter []Place
	heights span

	commanded commands
	// aimedMPS is the one speed that best stands for the target of the latest leg.
	aimedMPS                    float64
	onGround, onWing, returning bool
	// isAlternative marks a copy that is flying another way which the vehicle may take.
	isAlternative bool
	// arrival is how the vehicle came to where it is. It is zero at rest.
	arrival arrival
	// curvesFrom is where the splines that are being flown began, if any are.
	curvesFrom *point
}

// findings are shared by all the ways that a flight may take.
type findings struct {
	spaces []space
	needs  []Need
	notes  []string
	// lowestGroundM is the least of the heights known to be on the ground.
	lowestGroundM float64
	widestTurnM   float64
}

// arrival is what the next leg needs to know of the one before it.
type arrival struct {
	// course is a unit vector east, north and up. A wing's is zero when its heading is unknown.
	course   r3.Vector
	speedMPS span
	lengthM  float64
	// stopS is what stopping from that leg's speed, and regaining it, would take.
	stopS float64
	// cornerM is how far short of its end the leg may be left.
	cornerM float64
	// tangent is where a spline that follows sets off for, in metres.
	// It may be off by tangentDoubtM.
	tangent       r3.Vector
	tangentDoubtM float64
	// unsettledRad is how much of its earlier turns a wing may still have to make.
	unsettledRad float64
}

// Fly gives the space and time that a mission takes up.
func Fly(mission Mission, conditions Conditions) (*Flight, error) {
	f := &flyer{Conditions: conditions, mission: mission, findings: &findings{}, firstSpeedMPS: mission.FirstSpeedMPS()}
	if f.Ground == nil {
		f.Ground = func(float64, float64) (float64, bool) { return 0, false }
	}
	err := mission.check()
	if err != nil {
		return nil, err
	}
	if f.sequence, err = unroll(mission.Items, 0); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(f.steps, func(index int) bool { return mission.Items[index].moves() }) {
		return nil, errors.New("the mission has no points to fly to")
	}
	if err := f.checkGroundIsKnown(); err != nil {
		return nil, err
	}
	f.chooseVehicle()
	if err = f.start(); err == nil {
		err = f.run()
	}
	if len(f.needs) > 0 {
		// An error may be due to a value that stood in for an answer.
		return nil, &IncompleteError{f.needs}
	}
	if err != nil {
		return nil, err
	}
	return f.result()
}

// run flies the steps, and then whatever the autopilot does when they run out.
func (f *flyer) run() error {
	var lap mark
	for f.step = 0; f.step < len(f.steps) && !f.hasEnded(); f.step++ {
		if f.step == len(f.steps)-f.lap {
			lap = f.mark()
		}
		if err := cmp.Or(f.obey(f.item()), f.checkLength()); err != nil {
			return fmt.Errorf("%s: %w", f.item().Label, err)
		}
	}
	var err error
	switch {
	case f.mission.IsLine:
		f.stop()
	case f.lap > 0 && f.step == len(f.steps):
		err = f.circuitUntilCalledHome(lap)
	case !f.onGround:
		err = f.endInTheAir()
	}
	if err != nil {
		return fmt.Errorf("after %s: %w", f.item().Label, err)
	}
	return nil
}

// hasEnded reports whether the vehicle has landed for good. A fixed wing cannot take off again by
// itself, and the items after a landing may be other ways to land.
func (f *flyer) hasEnded() bool {
	hasLanded := f.onGround && slices.ContainsFunc(f.line, func(p point) bool { return p.altM != f.line[0].altM })
	return hasLanded && (f.onWing || f.isAlternative || f.item().Kind == LandingStart)
}

func (f *flyer) obey(item Item) error {
	if f.onGround && item.moves() && item.Kind != TakeOff {
		if item.Kind == Return || item.Kind == Parachute || item.Kind == Land && item.Place == nil {
			return nil
		}
		if err := f.takeOffUnlisted(item); err != nil {
			return err
		}
	}
	switch item.Kind {
	case Waypoint:
		return f.visit(item)
	case TakeOff:
		return f.takeOff(item)
	case Land:
		return f.land(item)
	case Return:
		return f.returnHome()
	case Loiter:
		return f.loiter(item)
	case Delay:
		return f.hold(exactly(item.HoldS))
	case SetSpeed:
		f.setSpeed(item)
	case Transition:
		f.transition(item.ToWing)
	case PlacePayload:
		return f.placePayload(item)
	case Scan:
		return f.scan(item)
	case Parachute:
		f.parachute()
	}
	return nil
}

func (f *flyer) visit(item Item) error {
	to, altM, err := f.destination(item)
	if err != nil {
		return err
	}
	if item.Curved && !f.onWing {
		err = f.flyCurve(item, to, altM)
	} else {
		err = f.flyToItem(item, to, altM)
	}
	if err != nil {
		return err
	}
	f.arrival.cornerM = item.CornerM

	holdS := span{item.HoldS, item.HoldS + item.PauseS}
	if f.onWing && f.Vehicle.Autopilot == flight.ArduPilot && !f.mission.IsLine {
		// ArduPilot's planes ignore a waypoint's hold.
		return nil
	}
	if item.MayStop && item.CornerM > 0 {
		// The vehicle either stops and holds, or rounds the corner and does neither.
		f.delay(span{0, holdS.most + f.arrival.stopS})
		return nil
	}
	tangent := f.arrival.tangent
	if item.MayStop {
		f.stop()
	}
	err = f.hold(holdS)
	if item.Curved {
		// A curve may go on as it arrived, even after a stop.
		f.arrival.tangent = tangent
	}
	return err
}

// flyTo flies a straight leg.
func (f *flyer) flyTo(to Place, altM float64) error {
	if f.onWing {
		return f.wingLeg(to, altM)
	}
	return f.rotorLeg(to, altM)
}

// hold stays where the vehicle is, which a wing does by circling.
func (f *flyer) hold(seconds span) error {
	switch {
	case seconds.most <= 0:
	case f.onWing && !f.onGround:
		return f.circle(0, seconds)
	default:
		f.stop()
		f.wait(seconds)
	}
	return nil
}
