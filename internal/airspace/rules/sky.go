// Package rules judges one flight against a policy and everything else in the sky. It is pure:
// the commit and an auditor's replay run the same code on the same rounded numbers.
package rules

import (
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// Sky is what a flight might meet.
type Sky struct {
	Neighbours []Neighbour `json:"neighbours"`
	Structures []Structure `json:"structures"`
	// CorridorUse counts other routes only. A slot that is not listed is empty.
	CorridorUse []CorridorUse `json:"corridor_use"`
}

// Neighbour is a live route.
type Neighbour struct {
	RouteID    string        `json:"route_id"`
	Version    int64         `json:"version"`
	Project    string        `json:"project"`
	VehicleID  string        `json:"vehicle_id"`
	BatteryPct *float64      `json:"battery_pct,omitzero"`
	Flight     flight.Flight `json:"flight"`
	// Overdue means active past its end. The vehicle may be anywhere on its path, at any time.
	Overdue bool `json:"overdue,omitzero"`
}

// Kind tells the two sorts of structure apart.
type Kind string

// A zone keeps flights out, and a corridor admits a few at a time.
const (
	Zone     Kind = "zone"
	Corridor Kind = "corridor"
)

// Structure is a zone or a corridor, placed for the geometry.
type Structure struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
	Kind    Kind   `json:"kind"`
	Name    string `json:"name"`
	// Prisms take their times from Periods. No periods means always.
	Prisms             []geometry.Prism    `json:"prisms"`
	Periods            []flightfile.Period `json:"periods,omitempty"`
	AuthorisedProjects []string            `json:"authorised_projects,omitempty"`
	Capacity           int64               `json:"capacity,omitzero"`
}

// CorridorSlot is one corridor during one time slot.
type CorridorSlot struct {
	CorridorID string `json:"corridor_id"`
	Slot       int64  `json:"slot"`
	Capacity   int64  `json:"capacity"`
}

// CorridorUse is how many routes use a corridor in a slot.
type CorridorUse struct {
	CorridorID string `json:"corridor_id"`
	Slot       int64  `json:"slot"`
	Used       int64  `json:"used"`
}

func (s Sky) used(slot CorridorSlot) int64 {
	for _, use := range s.CorridorUse {
		if use.CorridorID == slot.CorridorID && use.Slot == slot.Slot {
			return use.Used
		}
	}
	return 0
}

// overdueThrough counts the overdue neighbours that may be in a corridor, whatever the time.
func (s Sky) overdueThrough(corridor Structure) (count int64) {
	for _, neighbour := range s.Neighbours {
		if !neighbour.Overdue {
			continue
		}
		if _, enters := corridor.Entry(neighbour.Flight); enters {
			count++
		}
	}
	return count
}

// Bars reports whether the structure is a zone that a project may not enter.
func (s Structure) Bars(project string) bool {
	return s.Kind == Zone && !slices.Contains(s.AuthorisedProjects, project)
}

// Entry finds where a flight enters the structure while it applies.
func (s Structure) Entry(f flight.Flight) (Witness, bool) {
	approach, found := s.entryBetween(f, f.StartMS()-f.UncertaintyMS, f.EndMS()+f.UncertaintyMS)
	if !found {
		return Witness{}, false
	}
	return s.witness(approach), true
}

// Slots lists the time slots in which a flight may be inside the corridor.
func (s Structure) Slots(f flight.Flight) []CorridorSlot {
	if _, enters := s.Entry(f); !enters {
		return nil
	}
	var slots []CorridorSlot
	for slot := geometry.SlotOf(f.StartMS() - f.UncertaintyMS); slot <= geometry.SlotOf(f.EndMS()+f.UncertaintyMS); slot++ {
		if _, inside := s.entryInSlot(f, slot); inside {
			slots = append(slots, CorridorSlot{CorridorID: s.ID, Slot: slot, Capacity: s.Capacity})
		}
	}
	return slots
}

func (s Structure) entryInSlot(f flight.Flight, slot int64) (geometry.Approach, bool) {
	return s.entryBetween(f, slot*geometry.SlotMS, (slot+1)*geometry.SlotMS-1)
}

func (s Structure) entryBetween(f flight.Flight, fromMS, toMS int64) (geometry.Approach, bool) {
	schedule := flightfile.Zone{Periods: s.Periods}
	for _, span := range schedule.ActiveSpans(flight.Time(fromMS), flight.Time(toMS)) {
		for _, prism := range s.Prisms {
			prism.StartMS, prism.EndMS = span.Start.UnixMilli()-f.UncertaintyMS, span.End.UnixMilli()+f.UncertaintyMS
			if approach, found := meetsPrism(f, prism, geometry.Minima{}); found {
				return approach, true
			}
		}
	}
	return geometry.Approach{}, false
}

func (s Structure) witness(approach geometry.Approach) Witness {
	witness := witnessOf(approach)
	witness.Name = s.Name
	if s.Kind == Zone {
		witness.ZoneID, witness.lasting = s.ID, len(s.Periods) == 0
	} else {
		witness.CorridorID = s.ID
	}
	witness.meets = func(part flight.Flight) bool {
		_, enters := s.Entry(part)
		return enters
	}
	return witness
}
