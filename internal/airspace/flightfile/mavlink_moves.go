package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// belowGroundToleranceM absorbs the rounding of heights that mean "on the ground".
const belowGroundToleranceM = 0.5

var errNoHome = errors.New("it needs the home position, and the file has none")

func (a *autopilot) visit(item missionItem) error {
	place, hasPlace := item.place()
	if !hasPlace {
		if item.command == cmdWaypoint || len(a.stops) == 0 {
			return errors.New("the waypoint has no position")
		}
		place = a.here().Point
	}
	if item.command == cmdLoiterTime && a.airframe == unknownAirframe && math.Abs(item.params[2]) > 1 {
		return errors.New("a loiter with a radius is a circle, not a straight leg")
	}

	var altM float64
	var err error
	if keepsHeight := !hasPlace && !isSet(item.params[6]); keepsHeight {
		altM = *a.here().altM
	} else if altM, err = a.altitude(item); err != nil {
		return err
	}
	if len(a.stops) == 0 && !a.isHome(place, altM) {
		a.note("the mission has no take-off, so the way from the ground to %s is not part of the route", item.label)
	}
	if a.landed && !a.onWing {
		a.moveTo(item, a.here().Point, altM)
	}
	a.moveTo(item, place, altM)
	return a.hold(item.params[0])
}

func (a *autopilot) takeOff(item missionItem) error {
	altM, err := a.altitude(item)
	if err != nil {
		return err
	}
	place, hasPlace := item.place()
	if len(a.stops) == 0 {
		if a.homeAltM == nil {
			return incomplete(needHomeAlt("the take-off climbs from home"))
		}
		switch {
		case a.home == nil && !hasPlace:
			return errNoHome
		case a.home == nil:
			a.home = &place
		}
		a.moveTo(item, *a.home, *a.homeAltM)
	}

	if item.command == cmdVTOLTakeOff || !a.onWing {
		a.moveTo(item, a.here().Point, altM)
	} else if !hasPlace {
		return errors.New("a fixed-wing take-off with no position climbs in an unknown direction")
	}
	a.onWing = a.onWing || item.command == cmdVTOLTakeOff
	if hasPlace {
		a.moveTo(item, place, altM)
	}
	return nil
}

// land ignores the item's altitude, as autopilots do: they descend until they touch the ground.
func (a *autopilot) land(item missionItem) error {
	if len(a.stops) == 0 {
		return errors.New("the mission lands before it has flown anywhere")
	}
	if a.groundAltM == nil {
		return incomplete(needHomeAlt("the landing descends to the level of home"))
	}
	place, hasPlace := item.place()
	if !hasPlace {
		place = a.here().Point
	}
	if glides := a.airframe == fixedWing; !glides {
		a.moveTo(item, place, *a.here().altM)
		a.onWing = false
	} else if !hasPlace {
		return errors.New("a fixed-wing landing with no position glides in an unknown direction")
	}
	a.moveTo(item, place, *a.groundAltM)
	a.landed = true
	return nil
}

func (a *autopilot) returnToLaunch(item missionItem) error {
	switch {
	case len(a.stops) == 0:
		return errors.New("the mission returns to launch before it has flown anywhere")
	case a.landed:
		return nil
	case a.home == nil:
		return errNoHome
	case a.homeAltM == nil:
		return incomplete(needHomeAlt("the return to launch descends to home"))
	case a.airframe == fixedWing:
		return errors.New("a fixed-wing return to launch ends in an unlimited circle: end the mission with a landing")
	}
	a.note("the return to launch at %s keeps the last height; the vehicle's own return altitude must not be higher", item.label)
	a.moveTo(item, *a.home, *a.here().altM)
	a.moveTo(item, *a.home, *a.homeAltM)
	return nil
}

func (a *autopilot) hold(seconds float64) error {
	switch {
	case !(seconds > 0):
		return nil
	case len(a.stops) == 0 && a.home != nil && a.homeAltM != nil:
		a.moveTo(missionItem{label: "home"}, *a.home, *a.homeAltM)
		a.landed = true
	case len(a.stops) == 0:
		return errNoHome
	case a.onWing && !a.landed:
		return errors.New("a fixed-wing vehicle holds by circling, which is not a straight leg")
	}
	a.here().holdS += seconds
	return nil
}

// altitude gives the item's height in AMSL.
func (a *autopilot) altitude(item missionItem) (float64, error) {
	altM := item.params[6]
	if math.IsNaN(altM) {
		return 0, errors.New("it has no altitude")
	}
	switch frameDatums[item.frame] {
	case geofile.AMSL:
	case geofile.AboveHome:
		if a.homeAltM == nil {
			return 0, incomplete(needHomeAlt("its height counts from home"))
		}
		altM += *a.homeAltM
	case geofile.AboveTerrain:
		return 0, fmt.Errorf("its height is above the terrain (frame %d), and there is no terrain data: "+
			"save the mission with heights above home or sea level", item.frame)
	default:
		return 0, fmt.Errorf("frame %d gives no position on the Earth", item.frame)
	}
	if a.groundAltM != nil && altM < *a.groundAltM-belowGroundToleranceM {
		return 0, fmt.Errorf("at %.0f m AMSL it is %.0f m below the ground at home: check its altitude frame, "+
			"or give --ground-alt if the land really falls away", altM, *a.groundAltM-altM)
	}
	return altM, nil
}

func (a *autopilot) moveTo(item missionItem, place Point, altM float64) {
	defaultMPS := a.hoverMPS
	if a.onWing {
		defaultMPS = a.cruiseMPS
	}
	legPace := a.commanded
	legPace.groundMPS = cmp.Or(legPace.groundMPS, defaultMPS)
	a.stops = append(a.stops, stop{item: item.label, Point: place, altM: &altM, pace: legPace})
	a.landed = false
}

func (a *autopilot) here() *stop {
	return &a.stops[len(a.stops)-1]
}

func (a *autopilot) isHome(place Point, altM float64) bool {
	return a.home != nil && a.homeAltM != nil && place == *a.home && altM == *a.homeAltM
}

// place gives the item's position. Null and 0,0 both mean "where the vehicle is".
func (item missionItem) place() (Point, bool) {
	lat, lon := item.params[4], item.params[5]
	return Point{Lat: lat, Lon: lon}, isSet(lat) || isSet(lon)
}

func isSet(param float64) bool {
	return param != 0 && !math.IsNaN(param)
}
