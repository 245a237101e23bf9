package rules

import (
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// Kind tells the sorts of structure apart.
type Kind string

// A zone keeps flights out, a corridor admits a few at a time, and a site lets one operator's fly closer.
const (
	Zone     Kind = "zone"
	Corridor Kind = "corridor"
	Site     Kind = "site"
)

// Structure is a zone, a corridor or a site, placed for the geometry.
type Structure struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
	Kind    Kind   `json:"kind"`
	Name    string `json:"name"`
	// Layers take their times from Periods. No periods means always.
	Layers             []Layer       `json:"prisms"`
	Periods            []zone.Period `json:"periods,omitempty"`
	AuthorisedProjects []string      `json:"authorised_projects,omitempty"`
	Capacity           int64         `json:"capacity,omitzero"`
	Minima             SiteMinima    `json:"minima,omitzero"`
}

// Layer is a prism, which is unbounded on a side whose limit counts from the ground.
type Layer struct {
	geometry.Prism
	// These are heights above the ground, as in zone.Layer.
	LowerAGLMM   *int64 `json:"lower_agl_mm,omitzero"`
	UpperAGLMM   *int64 `json:"upper_agl_mm,omitzero"`
	CeilingAGLMM *int64 `json:"ceiling_agl_mm,omitzero"`
}

// StructuresNear drops the structures that lie well away from some cells. They are stored by much
// larger tiles, and one tile can hold hundreds of a facility map's zones, which a receipt need not cite.
func StructuresNear(structures []Structure, cells []geometry.CellSlot) []Structure {
	if len(structures) == 0 {
		return structures
	}
	circles := geometry.CellCircles(cells)
	if len(circles) == 0 {
		return structures
	}
	centre, reachMM := circles[len(circles)/2].Centre, 0.0
	for _, circle := range circles {
		reachMM = max(reachMM, centre.DistanceMM(circle.Centre)+float64(circle.RadiusMM))
	}
	const slack = 1.01 // for the Earth's flattening
	isNear := func(l Layer) bool {
		return centre.DistanceMM(l.Area.Centre) <= slack*(reachMM+float64(l.Area.RadiusMM))
	}
	return slices.DeleteFunc(structures, func(s Structure) bool { return !slices.ContainsFunc(s.Layers, isNear) })
}

// Bars reports whether the structure is a zone that a project may not enter.
func (s Structure) Bars(project string) bool {
	return s.Kind == Zone && !slices.Contains(s.AuthorisedProjects, project)
}

// Entry finds where a flight enters the structure's prisms while it applies. It keeps no margin.
func (s Structure) Entry(f flight.Flight) (Location, bool) {
	approach, found := s.entry(f)
	if !found {
		return Location{}, false
	}
	return s.location(approach, s.entry), true
}

func (s Structure) entry(f flight.Flight) (geometry.Approach, bool) {
	return s.firstMet(f, f.EarliestMS(), f.LatestMS(), entersPrism)
}

func entersPrism(f flight.Flight, layer Layer) (geometry.Approach, bool) {
	return meetsPrism(f, layer.Prism, geometry.Minima{})
}

// firstMet tests a flight against each layer, for each part of an interval in which the structure applies.
func (s Structure) firstMet(f flight.Flight, fromMS, toMS int64, meets func(flight.Flight, Layer) (geometry.Approach, bool)) (geometry.Approach, bool) {
	schedule := zone.Zone{Periods: s.Periods}
	for _, span := range schedule.ActiveSpans(flight.Time(fromMS), flight.Time(toMS)) {
		for _, layer := range s.Layers {
			layer.StartMS, layer.EndMS = span.Start.UnixMilli()-f.UncertaintyMS, span.End.UnixMilli()+f.UncertaintyMS
			if approach, found := meets(f, layer); found {
				return approach, true
			}
		}
	}
	return geometry.Approach{}, false
}

// location says where a flight met the structure. find is the test that found the meeting.
func (s Structure) location(approach geometry.Approach, find func(flight.Flight) (geometry.Approach, bool)) Location {
	location := locationOf(approach)
	location.Name = s.Name
	if s.Kind == Zone {
		location.ZoneID, location.lasting = s.ID, len(s.Periods) == 0
		for _, layer := range s.Layers {
			location.widthMM += 2 * layer.Area.RadiusMM
		}
	} else {
		location.CorridorID = s.ID
	}
	location.meets = func(part flight.Flight) bool {
		_, met := find(part)
		return met
	}
	return location
}
