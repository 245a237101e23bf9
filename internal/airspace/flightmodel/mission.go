// Package flightmodel flies a mission on paper, as its autopilot and airframe would, and gives the
// line and the volumes that a booking must hold: from the ground to the ground.
//
// It does not predict one flight. For each point it works out the earliest and the latest that the
// vehicle can be there, and wherever the vehicle may leave the line, it books the space around it.
// What decides the path and is not known is asked for: see [IncompleteError].
//
// Heights are metres above sea level unless their type says otherwise, and times are seconds after
// departure.
package flightmodel

import (
	"fmt"
	"math"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// Mission is what a file tells a vehicle to do, whatever its format.
type Mission struct {
	Items []Item
	// Airframe and Autopilot are empty where the file does not name them.
	Airframe  flight.Airframe
	Autopilot flight.Autopilot
	// Home is the take-off point, and HomeAltM its height. Each is nil if the file does not give it.
	Home     *Place
	HomeAltM *float64
	// Rally points are where a return may go in place of home.
	Rally []RallyPoint
	// ReturnAltM is the least height of a return, above home, if the file sets one.
	ReturnAltM float64

	// SafeHeightM is how high above home the vehicle climbs before it sets off for its first
	// waypoint, when no item takes off. With ClimbsOnTheWay it gains the rest of that waypoint's
	// height as it goes, and otherwise before it sets off.
	SafeHeightM    float64
	ClimbsOnTheWay bool

	// IsLine marks a bare route, which starts at its first item and ends at its last.
	IsLine bool
}

// RallyPoint is another place to return to.
type RallyPoint struct {
	Place
	AboveHomeM float64
}

// Kind is what an item does.
type Kind int

// The kinds of item. Each comment names the fields of Item that the kind uses besides Place and Height.
const (
	Action       Kind = iota // Releases; it leaves the path alone, as a camera command does
	Waypoint                 // HoldS, PauseS, CornerM, MayStop, Curved
	TakeOff                  // PitchDeg
	Land                     //
	Return                   //
	Loiter                   // RadiusM, and one of HoldS, Turns and Endless; with none, until Height is reached
	Delay                    // HoldS
	SetSpeed                 // SpeedMPS, SpeedKind
	Jump                     // Target, and Repeats or Endless
	Transition               // ToWing
	PlacePayload             // DescentM
	Scan                     // Structure
	LandingStart             // marks the items that a wing may land by when it is told to return
	Parachute                //
)

// Item is one step of a mission.
type Item struct {
	Kind Kind
	// Label names the item as the file's author would find it.
	Label string
	// Place is nil for "where the vehicle is", and Height for "as high as it is".
	Place  *Place
	Height *Height

	HoldS float64
	// PauseS is the most that actions of no fixed length, such as a photo, add to the hold.
	PauseS float64
	// CornerM is how far short of the waypoint the vehicle may turn for the next.
	CornerM float64
	// MayStop is set where the vehicle may stop even if the way goes straight on.
	MayStop bool
	// Curved makes the leg to the waypoint a spline.
	Curved bool

	// Releases marks an action that may let something go, as a gripper or a servo does.
	Releases bool

	// Vertical marks the take-off or landing of a VTOL.
	Vertical bool
	PitchDeg float64
	RadiusM  float64
	Turns    float64
	Endless  bool
	ToWing   bool
	// DescentM is the most that a payload placement descends, or 0 for as far as the ground.
	DescentM float64

	// SpeedMPS is 0 to go back to the vehicle's own speed.
	SpeedMPS  float64
	SpeedKind SpeedKind

	// Target is the index of the item that a jump leads to.
	Target, Repeats int

	Structure *Structure
}

// SpeedKind is which speed an item sets.
type SpeedKind int

// The kinds of speed.
const (
	GroundSpeed SpeedKind = iota
	Airspeed
	ClimbRate
	DescentRate
)

// Structure is what a scan flies around, once for each layer. Its heights are above home.
type Structure struct {
	Outline       []Place
	StandOffM     float64
	Layers        int
	BottomM, TopM float64
}

// Datum is what a height is measured from.
type Datum int

// The datums.
const (
	AboveSea Datum = iota
	AboveHome
	// AboveGround follows the ground all the way to the item.
	AboveGround
	// AboveGroundAtItem is a height above the ground at the item alone, taking the ground at the first
	// waypoint to be level with home. The leg is straight. It is Litchi's "above ground".
	AboveGroundAtItem
)

// Height is a height as a file gives it.
type Height struct {
	M     float64
	Datum Datum
}

// moves reports whether the item takes the vehicle anywhere.
func (item Item) moves() bool {
	switch item.Kind {
	case Waypoint, TakeOff, Land, Return, Loiter, PlacePayload, Scan, Parachute:
		return true
	default:
		return false
	}
}

// check refuses sizes that no flight has, and that the arithmetic is not made for.
func (m Mission) check() error {
	const mostRadiusM, mostSpeedMPS, mostLandings = 20_000, 340, 20
	landings := 0
	for _, item := range m.Items {
		if item.Kind == LandingStart {
			landings++
		}
		switch {
		case max(item.RadiusM, item.CornerM) > mostRadiusM:
			return fmt.Errorf("%s: a radius of %.6g m is more than the limit of %d", item.Label, max(item.RadiusM, item.CornerM), mostRadiusM)
		case item.SpeedMPS > mostSpeedMPS || item.SpeedMPS > 0 && item.SpeedMPS < 0.001:
			return fmt.Errorf("%s: a speed of %.6g m/s cannot be flown", item.Label, item.SpeedMPS)
		case max(item.HoldS, item.Turns) > flight.MaxDuration.Seconds():
			return fmt.Errorf("%s: the flight may last more than %.0f hours: check its holds", item.Label, flight.MaxDuration.Hours())
		case landings > mostLandings:
			return fmt.Errorf("%s: the mission has more than %d landing sequences", item.Label, mostLandings)
		}
	}
	for i, rally := range m.Rally {
		if math.Abs(rally.AboveHomeM) > flight.HighestAltM {
			return fmt.Errorf("rally point %d: a height of %.6g m cannot be flown", i+1, rally.AboveHomeM)
		}
	}
	if m.HomeAltM != nil && !(*m.HomeAltM >= flight.LowestAltM && *m.HomeAltM <= flight.HighestAltM) {
		return fmt.Errorf("home is at %.6g m, where nothing takes off: check its unit", *m.HomeAltM)
	}
	return nil
}
