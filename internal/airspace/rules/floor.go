package rules

import (
	"iter"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

const (
	// canopyMM is how far below the terrain, beyond its error, a take-off or landing may lie. Elevation
	// data follows treetops and roofs, and misses a clearing or a yard.
	canopyMM = 15_000
	// rampRun is the run for each unit of rise, about 3°, of the floor under a take-off or a landing.
	rampRun = 20
	// stillMM is the most that a leg may move over the ground and still count as upright.
	stillMM = 1000
)

// aboveGround keeps a flight higher above the terrain than the terrain may be wrong, except as it takes
// off and lands. Where the terrain is unknown, a path stays above the ground that the operator stated, or
// else above the lowest height that was filed.
func aboveGround(c Case) Result {
	c.Flight = c.intended()
	ahead, whole := c.Ahead(), c.Flight.Path
	ramps := rampsOf(c)
	for i := len(whole) - len(ahead.Path) + 1; i < len(whole); i++ {
		if result := legAboveGround(c, whole[i-1], whole[i], ramps[i]); result.Status == Failed {
			return result
		}
	}
	for _, volume := range ahead.Prisms {
		heightMM, mustClear := heightToClear(c, volume)
		if !mustClear {
			continue
		}
		if low, found := c.Sky.findUnder(volume, func(s stretch) bool { return heightMM < s.ground.HighMM+c.terrainErrorMM() }); found {
			low.from.HeightMM = heightMM
			return tooLow(c, low.from, heightMM-low.ground.HighMM)
		}
	}
	if whole == nil && c.Sky.Terrain == nil {
		return lacks("terrain, or waypoints")
	}
	return passedIfGroundKnown(c)
}

func (c Case) terrainErrorMM() int64 {
	return geometry.Millimetres(c.Policy.TerrainErrorM)
}

// groundToleranceMM is how far from the terrain a vehicle that stands on the ground may seem to be.
func (c Case) groundToleranceMM() int64 {
	return canopyMM + c.terrainErrorMM() + terrainRoundingMM
}

// terrainAtMM is vastly low where the terrain is unknown.
func (c Case) terrainAtMM(place geometry.Ground) int64 {
	return c.Sky.Terrain.In(terrain.BoxAround(place, place, 0)).HighMM
}

// heightToClear gives the height in a volume that must clear the terrain. That is the bottom of one that
// is flown in the air, such as a loiter. One that stands on the ground, such as the space for a take-off,
// needs only room to fly at its top, and a very low one is a runway.
func heightToClear(c Case, volume geometry.Prism) (heightMM int64, mustClear bool) {
	path := c.Flight.Path
	if path == nil || c.Sky.Terrain == nil {
		return volume.UpperMM, true
	}
	groundMM := c.terrainAtMM(volume.Area.Centre)
	stands := volume.LowerMM < groundMM+c.terrainErrorMM()
	for first := range lowPoints(path) {
		at := path[first]
		isOnGround := at.HeightMM-c.terrainAtMM(at.Ground) <= c.groundToleranceMM()
		if isOnGround && volume.LowerMM <= at.HeightMM+stillMM && volume.Area.Intersects(geometry.Area{Centre: at.Ground, RadiusMM: stillMM}) {
			stands, groundMM = true, max(groundMM, at.HeightMM)
		}
	}
	if !stands {
		return volume.LowerMM, true
	}
	return volume.UpperMM, volume.UpperMM > groundMM+c.groundToleranceMM()
}

func legAboveGround(c Case, from, to geometry.Point, under *ramp) Result {
	floorM, floor := c.Terms.FiledLowestAltM, "the lowest filed height, and the ground is unknown without terrain or ground_alt_m"
	if c.Terms.Ground != nil {
		floorM, floor = c.Terms.Ground.LowM, "the ground"
	}
	depthMM := func(s stretch) int64 { return geometry.Millimetres(floorM) - s.lowest().HeightMM }
	isUnderFloor := func(s stretch) bool { return !s.ground.Complete && depthMM(s) > roundingMM }

	neededMM := c.terrainErrorMM() + to.VerticalAllowanceMM
	if under != nil {
		to.HorizontalAllowanceMM = 0 // beside a take-off or a landing, the ground may well be higher than the vehicle
	}
	low, found := c.Sky.findOnLeg(from, to, func(s stretch) bool {
		return isUnderFloor(s) || s.lowest().HeightMM-s.ground.HighMM < min(neededMM, under.floorMM(s))-roundingMM
	})
	switch {
	case !found:
		return passed()
	case isUnderFloor(low):
		return failedAt(low.lowest(), "goes %.1f m below %s", geometry.Metres(depthMM(low)), floor)
	default:
		return tooLow(c, low.lowest(), low.lowest().HeightMM-to.VerticalAllowanceMM-low.ground.HighMM)
	}
}

func tooLow(c Case, at geometry.Point, clearanceMM int64) Result {
	if clearanceMM < 0 {
		return failedAt(at, "goes %.1f m below the terrain", geometry.Metres(-clearanceMM))
	}
	return failedAt(at, "comes within %.1f m of the terrain, which may be %g m higher than its data says", geometry.Metres(clearanceMM), c.Policy.TerrainErrorM)
}

// ramp is the floor that rises from a place where the vehicle is on the ground.
type ramp struct {
	foot geometry.Ground
	// footMM is the floor's height above the terrain there, which is negative.
	footMM int64
}

// floorMM is the ramp's greatest height above the terrain along a stretch. No ramp is endlessly high.
func (r *ramp) floorMM(s stretch) int64 {
	if r == nil {
		return math.MaxInt64
	}
	return r.footMM + int64(max(r.foot.DistanceMM(s.from.Ground), r.foot.DistanceMM(s.to.Ground))/rampRun)
}

// rampsOf finds the legs on which a path takes off or lands, by the number of each leg's last point.
func rampsOf(c Case) map[int]*ramp {
	path, ramps := c.Flight.Path, map[int]*ramp{}
	if c.Sky.Terrain == nil {
		return nil
	}
	clearanceMM := func(i int) int64 { return path[i].HeightMM - c.terrainAtMM(path[i].Ground) }
	// follow gives a ramp to the legs that climb from a point, forward or backward, until one starts clear of the ground.
	follow := func(foot, step int) {
		footMM := clearanceMM(foot)
		if max(footMM, -footMM) > c.groundToleranceMM() {
			return
		}
		r := &ramp{foot: path[foot].Ground, footMM: min(footMM, 0) - c.terrainErrorMM()}
		for at, next := foot, foot+step; next >= 0 && next < len(path); at, next = next, next+step {
			leg := max(at, next)
			if path[next].HeightMM < path[at].HeightMM || clearanceMM(at) >= c.terrainErrorMM()+path[leg].VerticalAllowanceMM {
				return
			}
			ramps[leg] = r
		}
	}
	for first, last := range lowPoints(path) {
		follow(first, 1)
		follow(last, -1)
	}
	return ramps
}

// lowPoints yields the first and last point of each level run at which a path may be on the ground: it
// is lower than the points around it, and either begins or ends the path or has the vehicle stop.
func lowPoints(path geometry.Path) iter.Seq2[int, int] {
	return func(yield func(first, last int) bool) {
		for first, last := 0, 0; first < len(path); first = last + 1 {
			heightMM := path[first].HeightMM
			for last = first; last+1 < len(path) && path[last+1].HeightMM == heightMM; {
				last++
			}
			around := path[max(first-1, 0):min(last+2, len(path))]
			isLowest := len(around) > last-first+1 && !slices.ContainsFunc(around, func(p geometry.Point) bool { return p.HeightMM < heightMM })
			if isLowest && (first == 0 || last == len(path)-1 || stops(around)) && !yield(first, last) {
				return
			}
		}
	}
}

// stops reports whether some leg of a path stays over one place.
func stops(path geometry.Path) bool {
	for i := 1; i < len(path); i++ {
		if path[i-1].Ground.DistanceMM(path[i].Ground) <= stillMM {
			return true
		}
	}
	return false
}
