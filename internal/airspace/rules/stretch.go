package rules

import (
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

// shortestStretchMM is how finely a leg is compared with the ground.
const shortestStretchMM = 2000

// stretch is a leg or a part of one, with the ground beneath it.
type stretch struct {
	from, to geometry.Point
	ground   terrain.Range
}

// lowest and highest are the stretch's ends, by height.
func (s stretch) lowest() geometry.Point {
	if s.to.HeightMM < s.from.HeightMM {
		return s.to
	}
	return s.from
}

func (s stretch) highest() geometry.Point {
	if s.to.HeightMM > s.from.HeightMM {
		return s.to
	}
	return s.from
}

// findOnLeg finds the first short stretch of a leg that is wanted. It halves only the stretches that
// are wanted as a whole, so a leg that is well clear of the ground costs one lookup. The ground is read
// as far to each side as the leg's allowance.
func (s Sky) findOnLeg(from, to geometry.Point, wanted func(stretch) bool) (stretch, bool) {
	whole := stretch{from, to, terrain.Unknown}
	if s.Terrain != nil {
		whole.ground = s.Terrain.In(terrain.BoxAround(from.Ground, to.Ground, to.HorizontalAllowanceMM))
	}
	if !wanted(whole) {
		return stretch{}, false
	}
	if !whole.ground.Any() || from.Ground.DistanceMM(to.Ground) <= shortestStretchMM || to.TimeMS-from.TimeMS < 2 {
		return whole, true
	}
	middle := geometry.Path{from, to}.At((from.TimeMS + to.TimeMS) / 2)
	if first, found := s.findOnLeg(from, middle, wanted); found {
		return first, true
	}
	return s.findOnLeg(middle, to, wanted)
}

// findOnPath is findOnLeg for each leg in turn.
func (s Sky) findOnPath(path geometry.Path, wanted func(stretch) bool) (stretch, bool) {
	for i := 1; i < len(path); i++ {
		if first, found := s.findOnLeg(path[i-1], path[i], wanted); found {
			return first, true
		}
	}
	return stretch{}, false
}

// findUnder finds a place in a volume whose ground is wanted, as a stretch from its bottom to its top.
func (s Sky) findUnder(volume geometry.Prism, wanted func(stretch) bool) (stretch, bool) {
	column := func(place geometry.Ground, ground terrain.Range) stretch {
		return stretch{
			from:   geometry.Point{Ground: place, HeightMM: volume.LowerMM, TimeMS: volume.StartMS},
			to:     geometry.Point{Ground: place, HeightMM: volume.UpperMM, TimeMS: volume.StartMS},
			ground: ground,
		}
	}
	place, ground, found := s.Terrain.Search(volume.Area, func(ground terrain.Range) bool { return wanted(column(volume.Area.Centre, ground)) })
	return column(place, ground), found
}

// findUnderFlight searches a flight's path and then its volumes.
func (s Sky) findUnderFlight(f flight.Flight, wanted func(stretch) bool) (stretch, bool) {
	first, found := s.findOnPath(f.Path, wanted)
	for i := 0; !found && i < len(f.Prisms); i++ {
		first, found = s.findUnder(f.Prisms[i], wanted)
	}
	return first, found
}
