package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// missionItem is one MAVLink command, from a plan or a WPL file.
type missionItem struct {
	label string
	// jumpID is what a jump calls this item.
	jumpID         int
	command, frame int
	// params are NaN where the file has null. The last three are latitude, longitude and altitude.
	params [7]float64
}

// The MAV_CMD numbers that shape a path.
const (
	cmdWaypoint       = 16
	cmdLoiterTime     = 19
	cmdReturnToLaunch = 20
	cmdLand           = 21
	cmdTakeOff        = 22
	cmdVTOLTakeOff    = 84
	cmdVTOLLand       = 85
	cmdDelay          = 93
	cmdJump           = 177
	cmdChangeSpeed    = 178
	cmdVTOLTransition = 3000
)

// The MAV_FRAME numbers. Each datum has a twin for positions sent as integers.
const (
	frameAMSL    = 0
	frameMission = 2
)

var frameDatums = map[int]geofile.Datum{frameAMSL: geofile.AMSL, 5: geofile.AMSL, 3: geofile.AboveHome, 6: geofile.AboveHome, 10: geofile.AboveTerrain, 11: geofile.AboveTerrain}

// The first parameter of cmdChangeSpeed.
const (
	speedOverGround = 1
	speedOfClimb    = 2
	speedOfDescent  = 3
)

// unplaceable says why some well-known commands are refused.
var unplaceable = map[int]string{
	17:  "an unlimited loiter never ends",
	18:  "a loiter circle is not a straight leg",
	31:  "a loiter to altitude is a spiral, not a straight leg",
	34:  "an orbit is not a straight leg",
	82:  "a spline is not a straight leg",
	94:  "a payload placement descends an unknown distance",
	179: "it moves home, from which other heights count",
}

// leavesPathAlone lists the commands known not to move the vehicle. Any other is refused.
var leavesPathAlone = slices.Concat(
	[]int{112, 114, 115, 4501},                             // conditions on other commands, and yaw
	[]int{181, 182, 183, 184, 187, 211, 216, 42600},        // relays, servos and payloads
	[]int{188, 189, 207, 600},                              // markers, and the fence switch
	[]int{80, 195, 196, 197, 198, 201},                     // regions of interest
	[]int{204, 205, 220, 1000, 1001},                       // gimbals
	[]int{200, 202, 203, 206, 214, 530, 531, 532, 534},     // cameras
	[]int{2000, 2001, 2003, 2500, 2501, 2502, 2503, 42006}, // capture
)

// airframe decides how take-offs, landings and holds are flown.
type airframe int

const (
	// A WPL file names no airframe. It is flown as a multirotor where that is plausible.
	unknownAirframe airframe = iota
	multirotor
	fixedWing
	vtol
)

// autopilot flies a MAVLink mission on paper, leaving the stops of a route in AMSL.
type autopilot struct {
	route
	airframe            airframe
	hoverMPS, cruiseMPS float64
	home                *Point
	homeAltM            *float64

	// commanded holds the speeds that the mission has set so far.
	commanded pace
	onWing    bool
	landed    bool
}

// maxSteps bounds a mission whose jumps repeat commands that add no points.
const maxSteps = 10 * geofile.MaxPoints

func (a *autopilot) run(items []missionItem, options Options) ([]route, error) {
	if options.AltM != nil {
		return nil, errors.New("a mission carries its own heights, so --alt does not apply")
	}
	a.datum, a.onWing = geofile.AMSL, a.airframe == fixedWing
	a.homeAltM = cmp.Or(options.HomeAltM, a.homeAltM)
	a.groundAltM = cmp.Or(options.GroundAltM, a.homeAltM)
	if options.SpeedMPS > 0 {
		a.hoverMPS, a.cruiseMPS = options.SpeedMPS, options.SpeedMPS
	}
	if options.HomeAltM == nil && a.homeAltM != nil && *a.homeAltM == 0 {
		a.note("home is at exactly 0 m AMSL, as ground stations write when they lack terrain data; if it is not, give --home-alt")
	}

	jumps := newJumpTable(items)
	for next, steps := 0, 0; next < len(items); steps++ {
		item := items[next]
		next++
		var err error
		switch {
		case steps > maxSteps || len(a.stops) > geofile.MaxPoints:
			err = fmt.Errorf("the mission unrolls to more than %d points", geofile.MaxPoints)
		case item.command == cmdJump:
			next, err = jumps.follow(item, next)
		default:
			err = a.obey(item)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", item.label, err)
		}
		if item.command == cmdReturnToLaunch && next < len(items) {
			a.note("the mission ends with the return to launch at %s; later items are not flown", item.label)
			break
		}
	}
	return []route{a.route}, nil
}

func (a *autopilot) obey(item missionItem) error {
	switch item.command {
	case cmdWaypoint, cmdLoiterTime:
		return a.visit(item)
	case cmdTakeOff, cmdVTOLTakeOff:
		return a.takeOff(item)
	case cmdLand, cmdVTOLLand:
		return a.land(item)
	case cmdReturnToLaunch:
		return a.returnToLaunch(item)
	case cmdDelay:
		if item.params[0] < 0 {
			return errors.New("a delay until a time of day has no fixed length")
		}
		return a.hold(item.params[0])
	case cmdChangeSpeed:
		a.changeSpeed(item.params[0], item.params[1])
	case cmdVTOLTransition:
		const stateFixedWing = 4
		a.onWing = item.params[0] == stateFixedWing
	default:
		if !slices.Contains(leavesPathAlone, item.command) {
			return fmt.Errorf("command %d cannot be placed: %s", item.command,
				cmp.Or(unplaceable[item.command], "its effect on the path is unknown"))
		}
	}
	return nil
}

func (a *autopilot) changeSpeed(kind, speedMPS float64) {
	const backToDefault = -2
	if speedMPS == backToDefault {
		speedMPS = 0
	} else if !(speedMPS > 0) {
		return
	}
	switch kind {
	case speedOfClimb:
		a.commanded.climbMPS = speedMPS
	case speedOfDescent:
		a.commanded.descentMPS = speedMPS
	default:
		a.commanded.groundMPS = speedMPS
	}
}

// jumpTable counts the jumps taken. As on an autopilot, a jump that is used up stays used up.
type jumpTable struct {
	positions map[int]int
	taken     map[int]float64
}

func newJumpTable(items []missionItem) jumpTable {
	table := jumpTable{positions: map[int]int{}, taken: map[int]float64{}}
	for position, item := range slices.Backward(items) {
		table.positions[item.jumpID] = position
	}
	return table
}

// follow gives the position of the item to fly after the jump, which is otherwise next.
func (t jumpTable) follow(jump missionItem, next int) (int, error) {
	target, repeats := jump.params[0], jump.params[1]
	if repeats < 0 || math.IsNaN(repeats) {
		return 0, errors.New("the jump repeats for ever")
	}
	position, exists := t.positions[int(target)]
	if !exists || target != math.Trunc(target) {
		return 0, fmt.Errorf("the jump leads to item %v, which does not exist", target)
	}
	if t.taken[next]+1 > repeats {
		return next, nil
	}
	t.taken[next]++
	return position, nil
}
