package flightfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
)

// row is one MAVLink command, from a plan or a WPL file.
type row struct {
	label string
	// jumpID is what a jump calls this row.
	jumpID         int
	command, frame int
	// params are NaN where the file has null. The last three are latitude, longitude and altitude.
	params [7]float64
	// pauses is set where autocontinue is off.
	pauses bool

	// A plan's row has the JSON that it came from, and the index of the plan's item that it is part of.
	json     json.RawMessage
	planItem int
	// structure is set for a structure scan, which is no command until a ground station lays it out.
	structure *flightmodel.Structure
}

// The MAV_CMD numbers that shape a path.
const (
	cmdWaypoint        = 16
	cmdLoiterUnlimited = 17
	cmdLoiterTurns     = 18
	cmdLoiterTime      = 19
	cmdReturnToLaunch  = 20
	cmdLand            = 21
	cmdTakeOff         = 22
	cmdLoiterToAlt     = 31
	cmdSpline          = 82
	cmdVTOLTakeOff     = 84
	cmdVTOLLand        = 85
	cmdDelay           = 93
	cmdPlacePayload    = 94
	cmdJump            = 177
	cmdChangeSpeed     = 178
	cmdSetHome         = 179
	cmdLandStart       = 189
	cmdParachute       = 208
	cmdJumpTag         = 600
	cmdJumpToTag       = 601
	cmdVTOLTransition  = 3000
)

// The MAV_FRAME numbers.
const (
	frameAMSL         = 0
	frameMission      = 2
	frameAboveHome    = 3
	frameAboveTerrain = 10
)

// frameDatums has each frame's twin too, which is for positions sent as integers.
var frameDatums = map[int]flightmodel.Datum{
	frameAMSL: flightmodel.AboveSea, 5: flightmodel.AboveSea,
	frameAboveHome: flightmodel.AboveHome, 6: flightmodel.AboveHome,
	frameAboveTerrain: flightmodel.AboveGround, 11: flightmodel.AboveGround,
}

var datumFrames = map[flightmodel.Datum]int{
	flightmodel.AboveSea: frameAMSL, flightmodel.AboveHome: frameAboveHome, flightmodel.AboveGround: frameAboveTerrain,
}

// speedKinds is indexed by the first parameter of cmdChangeSpeed.
var speedKinds = []flightmodel.SpeedKind{flightmodel.Airspeed, flightmodel.GroundSpeed, flightmodel.ClimbRate, flightmodel.DescentRate}

// unplaceable says why some well-known commands are refused.
var unplaceable = map[int]string{
	30:         "it holds whatever course the vehicle happens to be on",
	83:         "it waits for a balloon to lift the vehicle",
	92:         "it hands the vehicle to another computer",
	176:        "it leaves the mission for another flight mode",
	cmdSetHome: "it moves home, from which other heights count",
	218:        "it throws a switch that may change the flight mode",
	5001:       "it is a corner of a fence, and the file is a fence's, not a mission's",
	5100:       "it is a rally point, and the file is a list of those, not a mission",
	42702:      "it hands the vehicle to a script",
}

// releases lists the commands that may let something go: relays, servos, actuators, grippers, sprayers and winches.
var releases = []int{181, 182, 183, 184, 187, 211, 216, 42600}

// leavesPathAlone lists the commands known not to move the vehicle. An unknown one is refused.
var leavesPathAlone = slices.Concat(
	[]int{112, 114, 115, 4501},                             // conditions on other commands, and yaw
	[]int{188, 207, 210, 212, 215, 223, cmdJumpTag},        // markers, switches and engines
	[]int{80, 195, 196, 197, 198, 201},                     // regions of interest
	[]int{204, 205, 220, 1000, 1001},                       // gimbals
	[]int{200, 202, 203, 206, 214, 530, 531, 532, 534},     // cameras
	[]int{2000, 2001, 2003, 2500, 2501, 2502, 2503, 42006}, // capture
	releases,
)

// itemsOf translates rows, one for one.
func itemsOf(rows []row) ([]flightmodel.Item, error) {
	// A jump leads to the first row with its number, or its tag.
	byID, byTag := map[float64]int{}, map[float64]int{}
	for index, r := range slices.Backward(rows) {
		byID[float64(r.jumpID)] = index
		if r.command == cmdJumpTag {
			byTag[r.params[0]] = index
		}
	}
	items := make([]flightmodel.Item, len(rows))
	hasMoved := false
	for i, r := range rows {
		var err error
		switch {
		case r.command == cmdJump:
			items[i], err = r.jump(byID)
		case r.command == cmdJumpToTag:
			items[i], err = r.jump(byTag)
		case r.command == cmdSetHome && r.params[0] == 1 && !hasMoved:
			// It makes home the place where the vehicle stands, which it is.
		default:
			items[i], err = r.item()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.label, err)
		}
		items[i].Label, hasMoved = r.label, hasMoved || items[i].Height != nil
	}
	return items, nil
}

func (r row) jump(targets map[float64]int) (flightmodel.Item, error) {
	target, exists := targets[r.params[0]]
	if !exists {
		return flightmodel.Item{}, fmt.Errorf("the jump leads to item %v, which does not exist", r.params[0])
	}
	return flightmodel.Item{Kind: flightmodel.Jump, Target: target, Repeats: int(min(r.amount(1), math.MaxInt32)), Endless: r.params[1] < 0}, nil
}

func (r row) item() (flightmodel.Item, error) {
	type item = flightmodel.Item
	radiusM := func(param int) float64 { return math.Abs(r.number(param)) }
	if r.structure != nil {
		return r.placed(item{Kind: flightmodel.Scan, Structure: r.structure})
	}
	switch r.command {
	case cmdWaypoint:
		return r.placed(item{Kind: flightmodel.Waypoint, HoldS: r.amount(0), CornerM: r.amount(1)})
	case cmdSpline:
		return r.placed(item{Kind: flightmodel.Waypoint, HoldS: r.amount(0), Curved: true})
	case cmdLoiterUnlimited:
		return r.placed(item{Kind: flightmodel.Loiter, Endless: true, RadiusM: radiusM(2)})
	case cmdLoiterTurns:
		return r.placed(item{Kind: flightmodel.Loiter, Turns: radiusM(0), RadiusM: radiusM(2)})
	case cmdLoiterTime:
		return r.placed(item{Kind: flightmodel.Loiter, HoldS: r.amount(0), RadiusM: radiusM(2)})
	case cmdLoiterToAlt:
		return r.placed(item{Kind: flightmodel.Loiter, RadiusM: radiusM(1)})
	case cmdTakeOff, cmdVTOLTakeOff:
		return r.placed(item{Kind: flightmodel.TakeOff, PitchDeg: r.amount(0), Vertical: r.command == cmdVTOLTakeOff})
	case cmdLand, cmdVTOLLand:
		return r.placed(item{Kind: flightmodel.Land})
	case cmdPlacePayload:
		return r.placed(item{Kind: flightmodel.PlacePayload, DescentM: r.amount(0)})
	case cmdReturnToLaunch:
		return item{Kind: flightmodel.Return}, nil
	case cmdLandStart:
		return item{Kind: flightmodel.LandingStart}, nil
	case cmdDelay:
		if r.params[0] < 0 {
			return item{}, errors.New("a delay until a time of day has no fixed length")
		}
		return item{Kind: flightmodel.Delay, HoldS: r.amount(0)}, nil
	case cmdChangeSpeed:
		const backToDefault = -2
		if r.amount(1) == 0 && r.params[1] != backToDefault {
			return item{}, nil
		}
		return item{Kind: flightmodel.SetSpeed, SpeedMPS: r.amount(1), SpeedKind: speedKinds[int(min(r.amount(0), 4))%len(speedKinds)]}, nil
	case cmdVTOLTransition:
		const stateFixedWing = 4
		return item{Kind: flightmodel.Transition, ToWing: r.params[0] == stateFixedWing}, nil
	case cmdParachute:
		// The other values only arm and disarm it.
		const release = 2
		if r.params[0] == release {
			return item{Kind: flightmodel.Parachute}, nil
		}
		return item{}, nil
	}
	if !slices.Contains(leavesPathAlone, r.command) {
		return item{}, fmt.Errorf("command %d cannot be placed: %s", r.command, cmp.Or(unplaceable[r.command], "its effect on the path is unknown"))
	}
	return item{Releases: slices.Contains(releases, r.command)}, nil
}

// placed adds the row's position and height to an item.
func (r row) placed(item flightmodel.Item) (_ flightmodel.Item, err error) {
	if item.Place, err = r.place(); err != nil {
		return item, err
	}
	datum, isGlobal := frameDatums[r.frame]
	switch {
	case !isGlobal && (item.Place != nil || r.number(6) != 0):
		return item, fmt.Errorf("frame %d gives no position on the Earth", r.frame)
	case isGlobal && !math.IsNaN(r.params[6]):
		item.Height = &flightmodel.Height{M: r.params[6], Datum: datum}
	}
	return item, nil
}

// place is nil for null and for 0,0, which both mean "where the vehicle is".
func (r row) place() (*flightmodel.Place, error) {
	if r.number(4) == 0 && r.number(5) == 0 {
		return nil, nil
	}
	return placeAt(r.params[4], r.params[5])
}

// number is a parameter, with 0 for null.
func (r row) number(param int) float64 {
	if math.IsNaN(r.params[param]) {
		return 0
	}
	return r.params[param]
}

// amount is a parameter that means nothing unless it is positive.
func (r row) amount(param int) float64 {
	return max(r.number(param), 0)
}

// reviseRows gives the rows of a revised mission. A row keeps its jumpID the first time that it
// appears, and others get new ones.
func reviseRows(originals []row, items []flightmodel.Revised, autopilot flight.Autopilot) []row {
	nextID := 1
	for _, r := range originals {
		nextID = max(nextID, r.jumpID+1)
	}
	rows, used := make([]row, len(items)), map[int]bool{0: true}
	for i, item := range items {
		if item.Original == flightmodel.Added {
			rows[i] = rowOf(item.Item, autopilot)
		} else if rows[i] = originals[item.Original]; item.Changed {
			rows[i].set(item.Item)
			rows[i].planItem = flightmodel.Added
		}
		if used[rows[i].jumpID] {
			rows[i].jumpID = nextID
			nextID++
		}
		used[rows[i].jumpID] = true
	}
	for i, item := range items {
		if rows[i].command == cmdJump {
			rows[i].params[0] = float64(rows[item.Target].jumpID)
		}
	}
	return rows
}

// rowOf writes an item of a kind that a revision adds.
func rowOf(item flightmodel.Item, autopilot flight.Autopilot) row {
	r := row{frame: frameMission, planItem: flightmodel.Added}
	const unchanged = -1
	switch item.Kind {
	case flightmodel.SetSpeed:
		r.command, r.params = cmdChangeSpeed, [7]float64{float64(slices.Index(speedKinds, item.SpeedKind)), item.SpeedMPS, unchanged}
	case flightmodel.Delay:
		r.command, r.params = cmdDelay, [7]float64{item.HoldS, unchanged, unchanged, unchanged}
	default:
		r.command = map[flightmodel.Kind]int{flightmodel.Waypoint: cmdWaypoint, flightmodel.TakeOff: cmdTakeOff, flightmodel.Land: cmdLand}[item.Kind]
		r.frame = frameAboveHome
		if autopilot != flight.ArduPilot {
			// PX4 would turn north for a yaw of 0.
			r.params[3] = math.NaN()
		}
		r.set(item)
	}
	return r
}

// set puts an item's place, height and hold into the row.
func (r *row) set(item flightmodel.Item) {
	if item.Place != nil {
		r.params[4], r.params[5] = item.Place.Lat, item.Place.Lon
	}
	if item.Height != nil {
		if datum, isGlobal := frameDatums[r.frame]; !isGlobal || datum != item.Height.Datum {
			r.frame = datumFrames[item.Height.Datum]
		}
		r.params[6] = item.Height.M
	}
	if item.Kind == flightmodel.Waypoint {
		r.params[0] = item.HoldS
	}
}

// checkContinues refuses a row at which the vehicle waits for its operator. ArduPilot never does.
func checkContinues(rows []row, autopilot flight.Autopilot) error {
	for _, r := range rows[:max(len(rows)-1, 0)] {
		if r.pauses && autopilot == flight.PX4 {
			return fmt.Errorf("%s: autocontinue is off, so the vehicle waits there for an unknown time", r.label)
		}
	}
	return nil
}
