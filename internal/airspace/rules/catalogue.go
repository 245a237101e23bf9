package rules

import (
	"fmt"
	"slices"
)

// Rule names one test that every flight is put to.
type Rule string

// The rules.
const (
	Separation       Rule = "separation"
	Geozones         Rule = "geozones"
	CorridorCapacity Rule = "corridor_capacity"
	OneVehicle       Rule = "one_vehicle_one_place"
	BatteryFloor     Rule = "battery_floor"
	Delay            Rule = "delay"
	ClimbRate        Rule = "climb_rate"
	Speed            Rule = "speed"
	Ceiling          Rule = "ceiling"
	AboveGround      Rule = "above_ground"
	Fence            Rule = "fence"
	Wind             Rule = "wind"
	Airframe         Rule = "airframe"
	ManeuverHeight   Rule = "maneuver_height"
)

// Definition is one version of one rule.
type Definition struct {
	Rule    Rule
	Version int
	// Format is the first receipt format that requires this version.
	Format int
	Judge  func(Case) Result
}

// Catalogue lists versions of rules, each rule's in rising order.
type Catalogue []Definition

// All is every version of every rule that a receipt may name.
//
// Old receipts are proved again by the versions that they name, so a released version must always
// give the same status for the same evidence. To change a rule, add a version. A new rule or version
// takes the first format that has not been released.
var All = Catalogue{
	{Separation, 1, 1, separation},
	{Geozones, 1, 1, geozonesV1},
	{CorridorCapacity, 1, 1, corridorCapacity},
	{OneVehicle, 1, 1, oneVehicle},
	{BatteryFloor, 1, 1, batteryFloor},
	{Delay, 1, 1, delay},
	{ClimbRate, 1, 1, climbRate},
	{Speed, 1, 1, speed},
	{Ceiling, 1, 1, ceilingV1},
	{AboveGround, 1, 1, aboveGroundV1},

	{Geozones, 2, 2, geozones},
	{Ceiling, 2, 2, ceiling},
	{AboveGround, 2, 2, aboveGround},
	{Fence, 1, 2, fence},
	{Wind, 1, 2, wind},
	{Airframe, 1, 2, airframe},
	{ManeuverHeight, 1, 2, maneuverHeight},
}

// Format is the latest receipt format, in which new receipts are issued.
func (c Catalogue) Format() (latest int) {
	for _, definition := range c {
		latest = max(latest, definition.Format)
	}
	return latest
}

// RequiredBy gives the version of each rule that a receipt format requires.
func (c Catalogue) RequiredBy(format int) Catalogue {
	var required Catalogue
	for _, definition := range c {
		if definition.Format > format {
			continue
		}
		if i := required.index(definition.Rule); i >= 0 {
			required[i] = definition
		} else {
			required = append(required, definition)
		}
	}
	return required
}

// NamedBy finds the versions that a receipt's results name, in their order. It fails if one is
// unknown, or if the results leave out a rule that their format requires or use an older version of it.
func (c Catalogue) NamedBy(results []Result, format int) (Catalogue, error) {
	if format < 1 || format > c.Format() {
		return nil, fmt.Errorf("the receipt's format is not one of 1 to %d; a later release of fleetline may verify it", c.Format())
	}
	var named Catalogue
	for _, result := range results {
		version := max(result.Version, 1) // format 1 wrote no versions
		i := slices.IndexFunc(c, func(d Definition) bool { return d.Rule == result.Rule && d.Version == version })
		if i < 0 {
			return nil, fmt.Errorf("the receipt names version %d of the rule %.64q, which is unknown; a later release of fleetline may verify it", version, result.Rule)
		}
		named = append(named, c[i])
	}
	for _, required := range c.RequiredBy(format) {
		if i := named.index(required.Rule); i < 0 || named[i].Version < required.Version {
			return nil, fmt.Errorf("the receipt leaves out version %d of the rule %s, which its format requires", required.Version, required.Rule)
		}
	}
	return named, nil
}

func (c Catalogue) index(rule Rule) int {
	return slices.IndexFunc(c, func(d Definition) bool { return d.Rule == rule })
}
