package rules

import (
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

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
	Prisms             []geometry.Prism `json:"prisms"`
	Periods            []zone.Period    `json:"periods,omitempty"`
	AuthorisedProjects []string         `json:"authorised_projects,omitempty"`
	Capacity           int64            `json:"capacity,omitzero"`
}

func geozones(c Case) Result {
	f := c.Ahead()
	var locations []Location
	for _, structure := range c.Sky.Structures {
		if !structure.Bars(c.Terms.Project) {
			continue
		}
		if location, enters := structure.Entry(f); enters {
			locations = append(locations, location)
		}
	}
	return found(locations, "enters %d zone(s) that an admin has not authorised this project for")
}

// Bars reports whether the structure is a zone that a project may not enter.
func (s Structure) Bars(project string) bool {
	return s.Kind == Zone && !slices.Contains(s.AuthorisedProjects, project)
}

// Entry finds where a flight enters the structure while it applies.
func (s Structure) Entry(f flight.Flight) (Location, bool) {
	approach, found := s.entryBetween(f, f.EarliestMS(), f.LatestMS())
	if !found {
		return Location{}, false
	}
	return s.location(approach), true
}

func (s Structure) entryBetween(f flight.Flight, fromMS, toMS int64) (geometry.Approach, bool) {
	schedule := zone.Zone{Periods: s.Periods}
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

func (s Structure) location(approach geometry.Approach) Location {
	location := locationOf(approach)
	location.Name = s.Name
	if s.Kind == Zone {
		location.ZoneID, location.lasting = s.ID, len(s.Periods) == 0
	} else {
		location.CorridorID = s.ID
	}
	location.meets = func(part flight.Flight) bool {
		_, enters := s.Entry(part)
		return enters
	}
	return location
}
