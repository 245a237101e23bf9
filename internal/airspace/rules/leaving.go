package rules

import (
	"cmp"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

const (
	// A way out may be this much longer than the zone is wide, and take this much longer than a walk along it.
	wayOutSlackMM, wayOutSlackMS = 200_000, 60_000
	// landedMM is how near to known ground a landing ends.
	landedMM = 10_000
)

// Surrounding gives the ids of the zones and the overdue or stray flights that a vehicle could not avoid by
// staying where its path starts. It adds those that it may be in, if its path keeps out of them.
func Surrounding(c Case, mayBeIn *flight.Flight) (ids []string) {
	add := func(f flight.Flight, counts func(Location) bool) {
		there := c
		there.Flight = f
		for _, location := range slices.Concat(JudgeOne(Geozones, there).Locations, JudgeOne(Separation, there).Locations) {
			if (location.ZoneID != "" || location.lasting || location.Nonconforming) && counts(location) {
				ids = append(ids, cmp.Or(location.ZoneID, location.RouteID))
			}
		}
	}
	start := c.Flight.Path[0]
	end := start
	end.TimeMS = c.Flight.EndMS()
	add(flight.Flight{Path: geometry.Path{start, end}, UncertaintyMS: c.Flight.UncertaintyMS}, func(Location) bool { return true })
	if mayBeIn != nil {
		add(*mayBeIn, func(met Location) bool { return met.meets != nil && !met.meets(c.intended()) })
	}
	return ids
}

// intended is the flight, less the volume that only stands for where the vehicle may be at first.
// That has a level top and bottom, which on a slope the vehicle is nowhere near.
func (c Case) intended() flight.Flight {
	f := c.Flight
	if c.Terms.StartsInVolume && len(f.Prisms) > 0 {
		f.Prisms = f.Prisms[1:]
	}
	return f
}

// excuseLeaving takes out of a result whatever the flight only meets on its way out.
func (c Case) excuseLeaving(result Result) Result {
	if len(c.Terms.Leaving) == 0 || !slices.ContainsFunc(result.Locations, c.leaves) {
		return result
	}
	return found(slices.DeleteFunc(result.Locations, c.leaves), result.format)
}

// leaves reports whether the flight starts in what it meets, and then gets out or lands without lingering.
func (c Case) leaves(met Location) bool {
	f := c.intended()
	if met.meets == nil || !slices.Contains(c.Terms.Leaving, cmp.Or(met.ZoneID, met.RouteID)) {
		return false
	}
	windows := met.windows(f)
	if len(windows) == 0 {
		return c.Terms.StartsInVolume
	}
	if len(windows) != 1 || !met.meets(flight.Flight{Path: f.Path, UncertaintyMS: f.UncertaintyMS}) {
		return false // it reserves a volume there
	}
	outMS := windows[0].ToMS
	lengthMM := f.Path.Between(f.Path.StartMS(), outMS).LengthMM()
	isShort := lengthMM <= float64(met.widthMM+wayOutSlackMM)
	descentMM := f.Path[0].HeightMM - f.Path.At(outMS).HeightMM
	// A millimetre a millisecond is a slow walk.
	keepsMoving := float64(outMS-f.Path.StartMS()) <= lengthMM+2*float64(max(descentMM, -descentMM))+wayOutSlackMS
	return isShort && keepsMoving && (outMS < f.Path.EndMS() || c.endsOnGround())
}

// endsOnGround takes a last leg that descends for a landing, where the ground is unknown.
func (c Case) endsOnGround() bool {
	path := c.Flight.Path
	before, end := path[len(path)-2], path[len(path)-1]
	if ground := c.GroundAlong(end.Ground, end.Ground, 0); ground.Complete {
		return end.HeightMM-ground.HighMM <= landedMM
	}
	return end.HeightMM < before.HeightMM
}
