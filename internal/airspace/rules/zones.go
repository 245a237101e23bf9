package rules

import (
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

// geozones keeps a flight the policy's margin away from each zone that its project may not enter, and
// under the ceiling of each zone that it may.
func geozones(c Case) Result {
	var locations []Location
	for _, z := range c.Sky.Structures {
		if z.Kind != Zone {
			continue
		}
		meetsLayer := c.meetsLayer
		if !z.Bars(c.Terms.Project) {
			meetsLayer = c.passesCeiling
		}
		find := func(f flight.Flight) (geometry.Approach, bool) {
			return z.firstMet(f, f.EarliestMS(), f.LatestMS(), meetsLayer)
		}
		if approach, met := find(c.Ahead()); met {
			locations = append(locations, z.location(approach, find))
		}
	}
	return found(locations, "enters or comes too close to %d zone(s) that an admin has not authorised this project for, or not at that height")
}

// AreasMet gives the ground beneath each layer of a zone that bars a flight.
func AreasMet(c Case) (areas []geometry.Area) {
	for _, z := range c.Sky.Structures {
		for _, layer := range z.Layers {
			z.Layers = []Layer{layer}
			if c.Sky.Structures = []Structure{z}; geozones(c).Status == Failed {
				areas = append(areas, layer.Area)
			}
		}
	}
	return areas
}

// meetsLayer finds where a flight comes within the margin of a layer. Only terrain places a limit
// above the ground, never ground_alt_m, or an operator could move a zone by stating a wrong one.
func (c Case) meetsLayer(f flight.Flight, layer Layer) (geometry.Approach, bool) {
	marginMM := geometry.Millimetres(c.Policy.ZoneMarginM)
	// A path's margin counts towards the terrain's error.
	errorMM := c.terrainErrorMM()
	if f.Path != nil {
		errorMM = max(errorMM-marginMM, 0)
	}
	minima := geometry.Minima{HorizontalMM: marginMM, VerticalMM: marginMM}
	if layer.LowerAGLMM == nil && layer.UpperAGLMM == nil {
		return meetsPrism(f, layer.Prism, minima)
	}
	return c.Sky.meetsOverGround(f, minima, func(ground terrain.Range) geometry.Prism {
		prism := layer.Prism
		if ground.Complete && layer.LowerAGLMM != nil {
			prism.LowerMM = ground.LowMM + *layer.LowerAGLMM - errorMM
		}
		if ground.Complete && layer.UpperAGLMM != nil {
			prism.UpperMM = ground.HighMM + *layer.UpperAGLMM + errorMM
		}
		return prism
	})
}

// passesCeiling finds where an authorised flight is above a layer's ceiling. It measures as the
// policy's ceiling does, except that where the ground is unknown, no height is allowed.
func (c Case) passesCeiling(f flight.Flight, layer Layer) (geometry.Approach, bool) {
	if layer.CeilingAGLMM == nil {
		return geometry.Approach{}, false
	}
	minima := geometry.Minima{HorizontalMM: geometry.Millimetres(c.Policy.ZoneMarginM)}
	return c.Sky.meetsOverGround(f, minima, func(known terrain.Range) geometry.Prism {
		prism := layer.Prism
		if (known.Complete || c.Terms.knowsGround()) && *layer.CeilingAGLMM > 0 {
			prism.LowerMM = max(prism.LowerMM, c.lowestGroundMM(known)+*layer.CeilingAGLMM+roundingOver(known))
		}
		return prism
	})
}

// meetsOverGround is meetsPrism for a prism whose heights depend on the ground beneath the vehicle.
// Over unknown ground it must be at its largest.
func (s Sky) meetsOverGround(f flight.Flight, minima geometry.Minima, over func(terrain.Range) geometry.Prism) (approach geometry.Approach, found bool) {
	largest := over(terrain.Unknown)
	largest.LowerMM, largest.UpperMM = -geometry.UnboundedMM, geometry.UnboundedMM
	if _, isNear := meetsPrism(f, largest, minima); !isNear {
		return approach, false
	}
	if _, found = s.findOnPath(f.Path, func(part stretch) (met bool) {
		approach, met = over(part.ground).Approach(geometry.Path{part.from, part.to}, minima)
		return met
	}); found {
		return approach, true
	}
	if f.Path == nil {
		minima = geometry.Minima{} // routes of volumes alone include their own margins
	}
	for _, volume := range f.Prisms {
		if column, found := s.findUnder(volume, func(column stretch) bool { return volume.Overlaps(over(column.ground), minima) }); found {
			column.from.TimeMS = max(volume.StartMS, largest.StartMS)
			return geometry.Approach{At: column.from, OtherTimeMS: column.from.TimeMS}, true
		}
	}
	return geometry.Approach{}, false
}

// geozonesV1 keeps no margin, and knows no limits above the ground.
func geozonesV1(c Case) Result {
	var locations []Location
	for _, z := range c.Sky.Structures {
		if !z.Bars(c.Terms.Project) {
			continue
		}
		if location, enters := z.Entry(c.Ahead()); enters {
			locations = append(locations, location)
		}
	}
	return found(locations, "enters %d zone(s) that an admin has not authorised this project for")
}
