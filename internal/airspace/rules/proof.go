package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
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
)

// Status is how a rule came out.
type Status string

// A rule that lacks its input is not evaluated, and does not block.
const (
	Passed       Status = "pass"
	Failed       Status = "fail"
	NotEvaluated Status = "not_evaluated"
)

// Result is one rule's finding.
type Result struct {
	Rule      Rule      `json:"rule"`
	Status    Status    `json:"status"`
	Detail    string    `json:"detail,omitempty"`
	Witnesses []Witness `json:"witnesses,omitempty"`
}

// Terms are what the rules need to know of a flight besides its geometry.
type Terms struct {
	Project string         `json:"project"`
	Vehicle flight.Vehicle `json:"vehicle"`
	Ground  *Ground        `json:"ground,omitzero"`
	// FiledTopSpeedMPS and FiledLowestAltM bound what a maneuver may do.
	FiledTopSpeedMPS float64 `json:"filed_top_speed_mps"`
	FiledLowestAltM  float64 `json:"filed_lowest_alt_m"`
	// DelayS and EnergyPct are what maneuvers cost.
	DelayS    float64 `json:"delay_s"`
	EnergyPct float64 `json:"energy_pct"`
	// ProvedFrom is set for an extension, whose legs that were flown before it can no longer meet anything.
	ProvedFrom time.Time `json:"proved_from,omitzero"`
}

// Ground is the known ground as W84 heights. One AMSL height becomes a range, because the geoid
// slopes along the route.
type Ground struct {
	LowM  float64 `json:"low_m"`
	HighM float64 `json:"high_m"`
}

// Ahead is the part of a flight that has to keep clear of others.
func (t Terms) Ahead(f flight.Flight) flight.Flight {
	return f.Remaining(t.ProvedFrom.UnixMilli())
}

// Proof is every rule's result for one flight.
type Proof struct {
	Results []Result
	// CorridorSlots are what the flight would use.
	CorridorSlots []CorridorSlot
}

// Judge puts a flight to every rule.
func Judge(p policy.Policy, terms Terms, f flight.Flight, sky Sky) Proof {
	ahead := terms.Ahead(f)
	capacity, slots := corridorCapacity(ahead, sky)
	return Proof{
		CorridorSlots: slots,
		Results: []Result{
			separation(p, ahead, sky.Neighbours),
			JudgeZones(terms.Project, ahead, sky.Structures),
			capacity,
			oneVehicle(terms, ahead, sky.Neighbours),
			batteryFloor(p, terms, f),
			delay(p, terms, f),
			climbRate(p, ahead),
			speed(p, terms, ahead),
			ceiling(p, terms, ahead),
			aboveGround(terms, ahead),
		},
	}
}

// Failures are the results that block the flight.
func (p Proof) Failures() []Result {
	return slices.DeleteFunc(slices.Clone(p.Results), func(r Result) bool { return r.Status != Failed })
}

// Safe reports whether no rule failed.
func (p Proof) Safe() bool {
	return len(p.Failures()) == 0
}

// Overlaps are the witnesses against separation, earliest first.
func (p Proof) Overlaps() []Witness {
	return p.Results[slices.IndexFunc(p.Results, func(r Result) bool { return r.Rule == Separation })].Witnesses
}

// Window is a stretch of a path's own time.
type Window struct {
	FromMS, ToMS int64
}

// Obstructions gives the stretches of a path in which it meets what it failed on.
func (p Proof) Obstructions(f flight.Flight) []Window {
	var windows []Window
	for _, failure := range p.Failures() {
		for _, witness := range failure.Witnesses {
			meets := func(part geometry.Path) bool {
				return witness.meets(flight.Flight{Path: part, UncertaintyMS: f.UncertaintyMS})
			}
			if witness.meets != nil && meets(f.Path) {
				from, to := f.Path.Extent(meets)
				windows = append(windows, Window{from, to})
			}
		}
	}
	return windows
}

// found passes a rule with no witness against it, and otherwise fails it with a count of them.
func found(rule Rule, witnesses []Witness, format string) Result {
	if len(witnesses) == 0 {
		return Result{Rule: rule, Status: Passed}
	}
	slices.SortStableFunc(witnesses, func(a, b Witness) int { return a.Time.Compare(b.Time) })
	return Result{Rule: rule, Status: Failed, Detail: fmt.Sprintf(format, len(witnesses)), Witnesses: witnesses}
}

func separation(p policy.Policy, f flight.Flight, neighbours []Neighbour) Result {
	var witnesses []Witness
	for _, neighbour := range neighbours {
		if approach, overlaps := neighbour.overlap(p, f); overlaps {
			witness := neighbour.witness(approach)
			witness.meets = func(part flight.Flight) bool { return neighbour.meets(p, part) }
			witnesses = append(witnesses, witness)
		}
	}
	return found(Separation, witnesses, "loses separation from %d other route(s)")
}

// JudgeZones puts a project's flight to the one rule that can turn against it after its commit.
func JudgeZones(project string, f flight.Flight, structures []Structure) Result {
	var witnesses []Witness
	for _, structure := range structures {
		if !structure.Bars(project) {
			continue
		}
		if witness, enters := structure.Entry(f); enters {
			witnesses = append(witnesses, witness)
		}
	}
	return found(Geozones, witnesses, "enters %d zone(s) that an admin has not authorised this project for")
}

func corridorCapacity(f flight.Flight, sky Sky) (Result, []CorridorSlot) {
	var witnesses []Witness
	var used []CorridorSlot
	for _, structure := range sky.Structures {
		if structure.Kind != Corridor {
			continue
		}
		slots := structure.Slots(f)
		if slots == nil {
			continue
		}
		used = append(used, slots...)
		overdue := sky.overdueThrough(structure)
		isFull := func(slot CorridorSlot) bool { return sky.used(slot)+overdue >= slot.Capacity }
		if i := slices.IndexFunc(slots, isFull); i >= 0 {
			entry, _ := structure.entryInSlot(f, slots[i].Slot)
			witnesses = append(witnesses, structure.witness(entry))
		}
	}
	return found(CorridorCapacity, witnesses, "enters %d corridor(s) that are full at that time"), used
}

func oneVehicle(terms Terms, f flight.Flight, neighbours []Neighbour) Result {
	var witnesses []Witness
	for _, other := range neighbours {
		together := other.Flight.StartMS() <= f.EndMS() && (other.Overdue || other.Flight.EndMS() >= f.StartMS())
		if together && other.Project == terms.Project && other.VehicleID == terms.Vehicle.ID {
			witness := witnessAt(positionAt(f, max(other.Flight.StartMS(), f.StartMS())))
			witness.RouteID, witness.Overdue = other.RouteID, other.Overdue
			witnesses = append(witnesses, witness)
		}
	}
	return found(OneVehicle, witnesses, "needs a vehicle that is on %d other route(s) at that time")
}

// positionAt is where a flight is at a time. Volumes go by the middle of the first.
func positionAt(f flight.Flight, timeMS int64) geometry.Point {
	if f.Path != nil {
		return f.Path.At(timeMS)
	}
	return geometry.Point{Ground: f.Prisms[0].Area.Centre, HeightMM: f.Prisms[0].LowerMM, TimeMS: timeMS}
}
