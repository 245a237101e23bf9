package rules

import (
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
)

func separation(c Case) Result {
	p, f := c.Policy, c.Ahead()
	var locations []Location
	for _, neighbour := range c.Sky.Neighbours {
		if approach, overlaps := neighbour.overlap(p, f); overlaps {
			location := neighbour.location(approach)
			location.meets = func(part flight.Flight) bool { return neighbour.meets(p, part) }
			locations = append(locations, location)
		}
	}
	return found(locations, "loses separation from %d other route(s)")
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

// meets gives the verdict of overlap alone, which between two paths is far less work than the location.
func (n Neighbour) meets(p policy.Policy, f flight.Flight) bool {
	if f.Path != nil && n.Flight.Path != nil {
		return f.Path.Overlaps(n.Flight.Path, n.Minima(p, f))
	}
	_, overlaps := n.overlap(p, f)
	return overlaps
}

// overlap finds where a flight loses separation from the neighbour.
func (n Neighbour) overlap(p policy.Policy, f flight.Flight) (geometry.Approach, bool) {
	minima := n.Minima(p, f)
	for _, prism := range n.Flight.Prisms {
		if n.Overdue {
			prism.EndMS = geometry.AnyTimeMS
		}
		if approach, found := meetsPrism(f, prism, minima); found {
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
	if f.Path == nil || !f.Path.Overlaps(n.Flight.Path, minima) {
		return geometry.Approach{}, false
	}
	approach, _ := f.Path.ClosestApproach(n.Flight.Path, minima)
	return approach, true
}

// meetsPrism tests a flight against a prism. A path keeps the minima from it; a volume only has to
// stay out of it.
func meetsPrism(f flight.Flight, prism geometry.Prism, minima geometry.Minima) (geometry.Approach, bool) {
	if f.Path != nil {
		return prism.Approach(f.Path, minima)
	}
	for _, own := range f.Prisms {
		if own.Intersects(prism) {
			at := geometry.Point{Ground: own.Area.Centre, HeightMM: own.LowerMM, TimeMS: max(own.StartMS, prism.StartMS)}
			return geometry.Approach{At: at, OtherTimeMS: at.TimeMS}, true
		}
	}
	return geometry.Approach{}, false
}

// ClosestApproach finds the moment at which a path has least to spare from any neighbour's path,
// counting each distance as a share of its minimum. It is nil if none is aloft at the same time.
func ClosestApproach(p policy.Policy, f flight.Flight, neighbours []Neighbour) *Location {
	var closest *Location
	for _, neighbour := range neighbours {
		if f.Path == nil || neighbour.Flight.Path == nil {
			continue
		}
		minima := neighbour.Minima(p, f)
		approach, found := f.Path.ClosestApproach(neighbour.Flight.Path, minima)
		if found && (closest == nil || approach.Closer(closest.approach, minima)) {
			closest = new(neighbour.location(approach))
		}
	}
	return closest
}

// Margin is separation as a multiple of the minimum: one or more is clear.
func Margin(p policy.Policy, approach geometry.Approach) float64 {
	return approach.Margin(distanceMinima(p))
}
