package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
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
	Rule      Rule       `json:"rule"`
	Version   int        `json:"version,omitzero" doc:"The version of the rule. Absent means 1."`
	Status    Status     `json:"status"`
	Detail    string     `json:"detail,omitempty"`
	Locations []Location `json:"witnesses,omitempty"`

	corridorSlots []CorridorSlot
	// format makes Detail from a count of Locations.
	format string
}

// Terms are what the rules need to know of a flight besides its geometry.
type Terms struct {
	Project string         `json:"project"`
	Vehicle flight.Vehicle `json:"vehicle"`
	Ground  *Ground        `json:"ground,omitzero"`
	Weather flight.Weather `json:"weather,omitzero"`
	Fence   flight.Fence   `json:"fence,omitzero"`
	// FiledTopSpeedMPS and FiledLowestAltM bound what a maneuver may do.
	FiledTopSpeedMPS float64 `json:"filed_top_speed_mps"`
	FiledLowestAltM  float64 `json:"filed_lowest_alt_m"`
	// DelayS and EnergyPct are what maneuvers cost.
	DelayS    float64 `json:"delay_s"`
	EnergyPct float64 `json:"energy_pct"`
	// Changes are where the maneuver being judged leaves the filed line.
	Changes []flight.Change `json:"changes,omitempty"`
	// ProvedFrom is set for an extension, whose legs that were flown before it can no longer meet anything.
	ProvedFrom time.Time `json:"proved_from,omitzero"`
	// Leaving has the ids of the zones and overdue routes that a diversion starts in, and may lead out of.
	Leaving []string `json:"leaving,omitempty"`
	// StartsInVolume is set if the first volume holds all the places from which a diversion may set off.
	StartsInVolume bool `json:"starts_in_volume,omitzero"`
}

// Ground is the known ground as W84 heights. One AMSL height becomes a range, because the geoid
// slopes along the route.
type Ground struct {
	LowM  float64 `json:"low_m"`
	HighM float64 `json:"high_m"`
	// Assumed marks a guess, such as that the land is level with home. A flight can fail against it, but not pass.
	Assumed bool `json:"assumed,omitzero"`
}

// Ahead is the part of a flight that has to keep clear of others.
func (t Terms) Ahead(f flight.Flight) flight.Flight {
	return f.Remaining(t.ProvedFrom.UnixMilli())
}

// Case is everything that a rule may look at. A receipt's export holds all of it.
type Case struct {
	Policy policy.Policy
	Terms  Terms
	// Flight is all of the route, even what an extension has already flown.
	Flight flight.Flight
	Sky    Sky
}

// Ahead is the part of the flight that is still to be flown.
func (c Case) Ahead() flight.Flight {
	return c.Terms.Ahead(c.Flight)
}

// Proof is every rule's result for one flight.
type Proof struct {
	Results []Result
	// CorridorSlots are what the flight would use.
	CorridorSlots []CorridorSlot
}

// Judge puts a flight to the latest version of every rule.
func Judge(c Case) Proof {
	return All.RequiredBy(All.Format()).Judge(c)
}

// JudgeOne puts a flight to the latest version of one rule.
func JudgeOne(rule Rule, c Case) Result {
	latest := All.RequiredBy(All.Format())
	return Catalogue{latest[latest.index(rule)]}.Judge(c).Results[0]
}

// Judge puts a flight to each rule in the catalogue.
func (c Catalogue) Judge(judged Case) (proof Proof) {
	for _, definition := range c {
		result := judged.excuseLeaving(definition.Judge(judged))
		result.Rule, result.Version = definition.Rule, definition.Version
		proof.Results, proof.CorridorSlots = append(proof.Results, result), append(proof.CorridorSlots, result.corridorSlots...)
	}
	return proof
}

// Failures are the results that block the flight.
func (p Proof) Failures() []Result {
	return slices.DeleteFunc(slices.Clone(p.Results), func(r Result) bool { return r.Status != Failed })
}

// NotEvaluatedRules names the rules that lacked their input.
func NotEvaluatedRules(results []Result) (names []Rule) {
	for _, result := range results {
		if result.Status == NotEvaluated {
			names = append(names, result.Rule)
		}
	}
	return names
}

// Safe reports whether no rule failed.
func (p Proof) Safe() bool {
	return len(p.Failures()) == 0
}

// Overlaps are the locations against separation, earliest first.
func (p Proof) Overlaps() []Location {
	return p.Results[slices.IndexFunc(p.Results, func(r Result) bool { return r.Rule == Separation })].Locations
}

// Window is a stretch of a path's own time.
type Window struct {
	FromMS, ToMS int64
}

// Obstructions gives the stretches of time in which a flight with a path meets what it failed on.
func (p Proof) Obstructions(f flight.Flight) []Window {
	var windows []Window
	for _, failure := range p.Failures() {
		for _, location := range failure.Locations {
			if location.meets != nil {
				windows = append(windows, location.windows(f)...)
			}
		}
	}
	return windows
}

func passed() Result {
	return Result{Status: Passed}
}

func lacks(input string) Result {
	return Result{Status: NotEvaluated, Detail: "needs " + input}
}

func failedAt(point geometry.Point, format string, args ...any) Result {
	return Result{Status: Failed, Detail: fmt.Sprintf(format, args...), Locations: []Location{locationAt(point)}}
}

// found passes a rule with no location against it, and otherwise fails it with a count of them.
func found(locations []Location, format string) Result {
	if len(locations) == 0 {
		return Result{Status: Passed}
	}
	slices.SortStableFunc(locations, func(a, b Location) int { return a.Time.Compare(b.Time) })
	return Result{Status: Failed, Detail: fmt.Sprintf(format, len(locations)), Locations: locations, format: format}
}

// positionAt is where a flight is at a time. Volumes go by the middle of the first.
func positionAt(f flight.Flight, timeMS int64) geometry.Point {
	if f.Path != nil {
		return f.Path.At(timeMS)
	}
	return geometry.Point{Ground: f.Prisms[0].Area.Centre, HeightMM: f.Prisms[0].LowerMM, TimeMS: timeMS}
}
