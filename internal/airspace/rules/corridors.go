package rules

import (
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

func corridorCapacity(c Case) Result {
	f, sky := c.Ahead(), c.Sky
	var locations []Location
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
			locations = append(locations, structure.location(entry, structure.entry))
		}
	}
	result := found(locations, "enters %d corridor(s) that are full at that time")
	result.corridorSlots = used
	return result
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

// Slots lists the time slots in which a flight may be inside the corridor.
func (s Structure) Slots(f flight.Flight) []CorridorSlot {
	if _, enters := s.Entry(f); !enters {
		return nil
	}
	var slots []CorridorSlot
	for slot := geometry.SlotOf(f.EarliestMS()); slot <= geometry.SlotOf(f.LatestMS()); slot++ {
		if _, inside := s.entryInSlot(f, slot); inside {
			slots = append(slots, CorridorSlot{CorridorID: s.ID, Slot: slot, Capacity: s.Capacity})
		}
	}
	return slots
}

func (s Structure) entryInSlot(f flight.Flight, slot int64) (geometry.Approach, bool) {
	return s.firstMet(f, slot*geometry.SlotMS, (slot+1)*geometry.SlotMS-1, entersPrism)
}
