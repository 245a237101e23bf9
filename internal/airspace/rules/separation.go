package rules

import (
	"cmp"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
)

func separation(c Case) Result {
	f := c.Ahead()
	var locations []Location
	for _, neighbour := range c.Sky.Neighbours {
		if approach, overlaps := neighbour.overlap(c.policyBetween(f, neighbour), f); overlaps {
			location := neighbour.location(approach)
			location.meets = func(part flight.Flight) bool { return neighbour.meets(c.policyBetween(part, neighbour), part) }
			locations = append(locations, location)
		}
	}
	return found(locations, "loses separation from %d other route(s)")
}

// VolumesMet gives the ground beneath each volume of another route that a flight comes too close to.
func VolumesMet(c Case) (areas []geometry.Area) {
	for _, neighbour := range c.Sky.Neighbours {
		for _, prism := range neighbour.Flight.Prisms {
			if neighbour.Flight.Path, neighbour.Flight.Prisms = nil, []geometry.Prism{prism}; neighbour.meets(c.Policy, c.Ahead()) {
				areas = append(areas, prism.Area)
			}
		}
	}
	return areas
}

// Minima are what a flight must keep from the neighbour.
func (n Neighbour) Minima(p policy.Policy, f flight.Flight) geometry.Minima {
	minima := distanceMinima(p)
	minima.TimeMS = f.UncertaintyMS + n.Flight.UncertaintyMS
	if n.Overdue {
		minima.TimeMS = geometry.AnyTimeMS
	}
	return minima
}

func distanceMinima(p policy.Policy) geometry.Minima {
	return geometry.Minima{HorizontalMM: geometry.Millimetres(p.HorizontalSeparationM), VerticalMM: geometry.Millimetres(p.VerticalSeparationM)}
}

// meets reports whether there is an overlap. Between two paths that is far less work than finding where.
func (n Neighbour) meets(p policy.Policy, f flight.Flight) bool {
	if _, found := n.overlapWithVolumes(p, f); found {
		return true
	}
	return f.Path != nil && n.Flight.Path != nil && f.Path.Overlaps(n.Flight.Path, n.Minima(p, f))
}

// overlap finds where a flight loses separation from the neighbour.
func (n Neighbour) overlap(p policy.Policy, f flight.Flight) (geometry.Approach, bool) {
	if approach, found := n.overlapWithVolumes(p, f); found {
		return approach, true
	}
	minima := n.Minima(p, f)
	if f.Path == nil || n.Flight.Path == nil || !f.Path.Overlaps(n.Flight.Path, minima) {
		return geometry.Approach{}, false
	}
	approach, _ := f.Path.ClosestApproach(n.Flight.Path, minima)
	return approach, true
}

// overlapWithVolumes finds an overlap in which one side or both is a volume.
func (n Neighbour) overlapWithVolumes(p policy.Policy, f flight.Flight) (geometry.Approach, bool) {
	minima := n.Minima(p, f)
	if f.Path == nil && n.Flight.Path == nil {
		minima = geometry.Minima{} // routes of volumes alone include their own margins
	}
	for _, prism := range n.Flight.Prisms {
		if n.Overdue {
			prism.EndMS = geometry.AnyTimeMS
		}
		if approach, found := closerToPrismThan(f, prism, minima); found {
			return approach, true
		}
	}
	if n.Flight.Path == nil {
		return geometry.Approach{}, false
	}
	for _, own := range f.Prisms {
		if approach, found := own.Approach(n.Flight.Path, minima); found {
			// The point is on the neighbour's path, so give only a time and height of the flight's own.
			approach.At.TimeMS, approach.OtherTimeMS = approach.OtherTimeMS, approach.At.TimeMS
			approach.At.HeightMM = own.LowerMM
			return approach, true
		}
	}
	return geometry.Approach{}, false
}

// meetsPrism tests a flight against a prism. A route of volumes alone only has to stay out of it,
// and any other keeps the minima from it.
func meetsPrism(f flight.Flight, prism geometry.Prism, minima geometry.Minima) (geometry.Approach, bool) {
	if f.Path == nil {
		minima = geometry.Minima{}
	}
	return closerToPrismThan(f, prism, minima)
}

func closerToPrismThan(f flight.Flight, prism geometry.Prism, minima geometry.Minima) (geometry.Approach, bool) {
	if f.Path != nil {
		if approach, found := prism.Approach(f.Path, minima); found {
			return approach, true
		}
	}
	for _, own := range f.Prisms {
		if own.Overlaps(prism, minima) {
			at := geometry.Point{Ground: own.Area.Centre, HeightMM: own.LowerMM, TimeMS: max(own.StartMS, prism.StartMS)}
			return geometry.Approach{At: at, OtherTimeMS: at.TimeMS}, true
		}
	}
	return geometry.Approach{}, false
}

// ClosestApproach finds the moment at which a path has least to spare from any neighbour's path,
// counting each distance as a share of its minimum. It is nil if none is in the air at the same time.
func ClosestApproach(c Case) (closest *Location) {
	f := c.Flight
	for _, neighbour := range c.Sky.Neighbours {
		if f.Path == nil || neighbour.Flight.Path == nil {
			continue
		}
		minima := neighbour.Minima(c.policyBetween(f, neighbour), f)
		approach, found := f.Path.ClosestApproach(neighbour.Flight.Path, minima)
		margin := approach.Margin(minima)
		if found && (closest == nil || cmp.Or(cmp.Compare(margin, closest.margin), cmp.Compare(approach.HorizontalMM, closest.approach.HorizontalMM)) < 0) {
			closest = new(neighbour.location(approach))
			closest.margin = margin
		}
	}
	return closest
}
