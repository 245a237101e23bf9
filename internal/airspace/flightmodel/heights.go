package flightmodel

import (
	"cmp"
	"fmt"
	"math"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

const (
	// fileHomeErrorM is how far from the terrain a file's home may be and be believed. The vehicle
	// measures from the real ground, so any error here moves the whole booking up or down.
	fileHomeErrorM = 5
	// homeErrorM is the same for the operator's own word, since the terrain may be that of treetops.
	homeErrorM = 20
	// roundingM absorbs the rounding of heights that mean "on the ground".
	roundingM = 0.5
	// groundSampleM is how often the ground is looked up along a leg that follows it.
	groundSampleM = 15
)

// start puts the vehicle on the ground at home, or for a bare line at its first point.
func (f *flyer) start() error {
	var first Item
	for _, index := range f.steps {
		if item := f.mission.Items[index]; item.moves() {
			first = item
			break
		}
	}
	if f.mission.IsLine {
		f.line, f.heights = []point{{Place: *first.Place, altM: first.Height.M}}, exactly(first.Height.M)
		f.lowestGroundM = math.Inf(-1)
		return nil
	}

	home := cmp.Or(f.Home, f.mission.Home)
	if home == nil {
		f.ask("home", "the file does not say where the vehicle takes off, as LAT,LON or `first` for under its first waypoint")
		home = cmp.Or(f.mission.FirstPlace(), &Place{})
	}
	f.home = *home
	terrainM, hasTerrain := f.Ground(home.Lat, home.Lon)
	hint := ""
	if hasTerrain {
		hint = fmt.Sprintf(" (the terrain there is at %.0f m)", terrainM)
	}
	switch given := cmp.Or(f.HomeAltM, f.mission.HomeAltM); {
	case given == nil:
		f.ask("home_alt", "the take-off point's height above sea level is unknown"+hint)
	case *given == 0 && f.HomeAltM == nil:
		f.ask("home_alt", "home is at exactly 0 m above sea level, which ground stations write when they do not know"+hint)
	case hasTerrain && math.Abs(*given-terrainM) > fileHomeErrorM && f.HomeAltM == nil:
		f.ask("home_alt", fmt.Sprintf("the file puts home at %.0f m above sea level, which is %.0f m off%s", *given, math.Abs(*given-terrainM), hint))
	case hasTerrain && math.Abs(*given-terrainM) > homeErrorM && f.GroundAltM == nil:
		f.ask("ground_alt", fmt.Sprintf("--home-alt is %.0f m off%s, so correct it or, if the vehicle takes off from a roof, say so", math.Abs(*given-terrainM), hint))
		fallthrough
	default:
		f.homeAltM = *given
	}
	f.line, f.heights, f.onGround = []point{{Place: f.home, altM: f.homeAltM}}, exactly(f.homeAltM), true
	if f.StartsInAir {
		f.line, f.heights, f.onGround = []point{{Place: *first.Place, altM: first.Height.M}}, exactly(first.Height.M), false
	}
	f.here().window = span{f.EarliestStartS, f.LatestStartS}
	f.here().timeS = f.here().window.middle()

	f.lowestGroundM = f.homeAltM
	for _, index := range f.steps {
		if item := f.mission.Items[index]; item.Kind == Land && item.Place != nil {
			f.lowestGroundM = min(f.lowestGroundM, f.landingAltM(item, *item.Place))
		}
	}
	if f.GroundAltM != nil {
		f.lowestGroundM = min(f.lowestGroundM, *f.GroundAltM)
	}
	return nil
}

// FirstPlace is the first position that the mission flies to, or nil if it has none.
func (m Mission) FirstPlace() *Place {
	for _, item := range m.Items {
		if item.moves() && item.Place != nil {
			return item.Place
		}
	}
	return nil
}

// checkGroundIsKnown comes before any question, since no answer makes up for missing terrain.
func (f *flyer) checkGroundIsKnown() error {
	for _, index := range f.steps {
		item := f.mission.Items[index]
		if item.Kind != Land && item.Place != nil && item.Height != nil && item.Height.Datum >= AboveGround {
			if _, err := f.terrainAt(*item.Place); err != nil {
				return fmt.Errorf("%s: %w", item.Label, err)
			}
		}
	}
	return nil
}

func (f *flyer) terrainAt(place Place) (float64, error) {
	altM, known := f.Ground(place.Lat, place.Lon)
	if !known {
		return 0, fmt.Errorf("its height is above the terrain, and there is no terrain data at %.5f, %.5f: "+
			"add some with `fleetline terrain fetch` or `fleetline terrain import`", place.Lat, place.Lon)
	}
	return altM, nil
}

// groundAt is the ground that a descent ends on. Without terrain, it is taken to be level with home.
func (f *flyer) groundAt(place Place) float64 {
	const atHomeM = 30
	if place.DistanceM(f.home) < atHomeM {
		return f.homeAltM
	}
	if altM, known := f.Ground(place.Lat, place.Lon); known {
		return altM
	}
	if f.GroundAltM != nil {
		return min(*f.GroundAltM, f.homeAltM)
	}
	return f.homeAltM
}

// landingAltM is the ground at a landing. A vehicle descends until it touches down, so the item's own
// height counts only as news of lower ground: ground stations leave all kinds of higher values there.
func (f *flyer) landingAltM(item Item, at Place) float64 {
	groundM := f.groundAt(at)
	if _, known := f.Ground(at.Lat, at.Lon); known || item.Height == nil || item.Height.M == 0 || item.Height.Datum >= AboveGround {
		return groundM
	}
	ownM, _ := f.datumAt(item.Height.Datum, at)
	ownM += item.Height.M
	// Ground that falls away more steeply than this is a height in the wrong frame.
	if f.homeAltM-ownM > at.DistanceM(f.home)/2 {
		return groundM
	}
	return min(ownM, groundM)
}

// datumAt is the height above sea level that a datum stands for at a place.
func (f *flyer) datumAt(datum Datum, at Place) (float64, error) {
	switch datum {
	case AboveHome:
		return f.homeAltM, nil
	case AboveGround:
		return f.terrainAt(at)
	case AboveGroundAtItem:
		hereM, err := f.terrainAt(at)
		firstM, firstErr := f.terrainAt(*f.mission.FirstPlace())
		return f.homeAltM + hereM - firstM, cmp.Or(err, firstErr)
	default:
		return 0, nil
	}
}

// altitude places an item's height. ArduPilot reads a height of 0 as "as high as now".
func (f *flyer) altitude(item Item, at Place, nowM float64) (float64, error) {
	if item.Height == nil || item.Height.M == 0 && f.Vehicle.Autopilot == flight.ArduPilot && !f.mission.IsLine {
		return nowM, nil
	}
	datumM, err := f.datumAt(item.Height.Datum, at)
	altM := datumM + item.Height.M
	switch _, hasTerrain := f.Ground(at.Lat, at.Lon); {
	case err != nil:
		return 0, err
	case !(altM >= flight.LowestAltM && altM <= flight.HighestAltM):
		return 0, fmt.Errorf("a height of %.6g m cannot be flown: check its unit", altM)
	case !hasTerrain && altM < f.lowestGroundM-roundingM:
		return 0, fmt.Errorf("at %.0f m AMSL it is %.0f m below the ground at home: check its altitude frame, "+
			"or give --ground-alt if the land really falls away", altM, f.homeAltM-altM)
	}
	return altM, nil
}

// destination is where an item sends the vehicle.
func (f *flyer) destination(item Item) (Place, float64, error) {
	to := *cmp.Or(item.Place, &f.here().Place)
	altM, err := f.altitude(item, to, f.here().altM)
	return to, altM, err
}

// flyToItem flies to an item's destination: straight, or over the ground if its height is above the ground.
func (f *flyer) flyToItem(item Item, to Place, altM float64) error {
	if item.Height == nil || item.Height.Datum != AboveGround {
		return f.flyTo(to, altM)
	}
	profile, err := f.groundProfile(to, altM)
	if err != nil {
		return err
	}
	for _, next := range profile {
		if err := cmp.Or(f.flyTo(next.Place, next.altM), f.checkLength()); err != nil {
			return err
		}
	}
	return nil
}

// groundProfile gives the points of a leg whose height above the ground changes evenly from end to end.
func (f *flyer) groundProfile(to Place, altM float64) ([]point, error) {
	from := *f.here()
	distanceM := from.DistanceM(to)
	if distanceM > flight.MaxLengthM {
		return nil, fmt.Errorf("it is %.0f km away: check its position", distanceM/1000)
	}
	samples := make([]point, 2+int(distanceM/groundSampleM))
	last := len(samples) - 1
	for i := range samples {
		samples[i].Place = from.Place.towards(to, float64(i)/float64(last))
		var err error
		if samples[i].altM, err = f.terrainAt(samples[i].Place); err != nil {
			return nil, err
		}
	}
	clearance := span{from.altM - samples[0].altM, altM - samples[last].altM}
	for i := range samples {
		samples[i].altM += between(clearance.least, clearance.most, float64(i)/float64(last))
	}
	samples[last] = point{Place: to, altM: altM}
	return simplified(samples), nil
}

// simplified keeps, of evenly spaced points, the last and those that the height needs to stay within a metre.
func simplified(points []point) []point {
	last := len(points) - 1
	worst, worstM := 0, 1.0
	for i, p := range points {
		if offM := math.Abs(p.altM - between(points[0].altM, points[last].altM, float64(i)/float64(last))); offM > worstM {
			worst, worstM = i, offM
		}
	}
	if worst == 0 {
		return []point{points[last]}
	}
	return append(simplified(points[:worst+1]), simplified(points[worst:])...)
}
