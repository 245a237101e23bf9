package rules

import (
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// levelToleranceMM is how much a line that was filed level above the sea may slope, as the geoid does.
const levelToleranceMM = 500

// maneuverHeight keeps a maneuver away from the ground. Where that is unknown, a maneuver may not
// change height. Where it leaves the filed line sideways or downward, it stays above the policy's
// floor, or above the greatest height that was filed for that stretch if this is lower.
func maneuverHeight(c Case) Result {
	for changes := c.Terms.Changes; len(changes) > 1; {
		// An excursion runs from one change on the filed line to the next.
		end := 1 + slices.IndexFunc(changes[1:], flight.Change.OnFiledLine)
		if end == 0 {
			end = len(changes) - 1
		}
		if result := excursionHeight(c, changes[:end+1]); result.Status == Failed {
			return result
		}
		changes = changes[end:]
	}
	return passed()
}

func excursionHeight(c Case, changes []flight.Change) Result {
	changesHeight := slices.ContainsFunc(changes, func(change flight.Change) bool { return change.UpM != 0 })
	needsFloor := slices.ContainsFunc(changes, func(change flight.Change) bool { return change.Sideways() || change.UpM < 0 })
	if !changesHeight && !needsFloor {
		return passed()
	}
	flown := c.Flight.Path.Between(changes[0].Time.UnixMilli(), changes[len(changes)-1].Time.UnixMilli())
	filed, filedTopMM := make(geometry.Path, len(flown)), int64(math.MinInt64)
	for i, point := range flown {
		filed[i] = onFiledLine(point, changes)
		filedTopMM = max(filedTopMM, filed[i].HeightMM)
	}
	for i := 1; i < len(flown); i++ {
		from, to := flown[i-1], flown[i]
		groundMM, known := highestGroundUnder(c, from, to)
		if changesHeight && !known {
			return failedAt(from, "changes height where the ground is unknown; import terrain, or if it is level give ground_alt_m (--ground-alt)")
		}
		filedGroundMM, _ := highestGroundUnder(c, filed[i-1], filed[i])
		clearanceMM := min(from.HeightMM, to.HeightMM) - groundMM
		highEnough := clearanceMM-to.VerticalAllowanceMM >= geometry.Millimetres(c.Policy.ManeuverFloorM)-roundingMM
		if needsFloor && !highEnough && clearanceMM < filedTopMM-filedGroundMM-levelToleranceMM {
			return failedAt(from, "leaves the filed line %.1f m above the ground; a maneuver keeps %g m, or the filed height if that is lower",
				geometry.Metres(clearanceMM-to.VerticalAllowanceMM), c.Policy.ManeuverFloorM)
		}
	}
	return passed()
}

// onFiledLine takes a maneuver's offset away from a point that lies between two of its changes.
func onFiledLine(point geometry.Point, changes []flight.Change) geometry.Point {
	next := max(slices.IndexFunc(changes, func(change flight.Change) bool { return change.Time.UnixMilli() >= point.TimeMS }), 1)
	from, to := changes[next-1], changes[next]
	share := float64(point.TimeMS-from.Time.UnixMilli()) / float64(max(to.Time.Sub(from.Time).Milliseconds(), 1))
	backMM := func(fromM, toM float64) float64 { return -1000 * (fromM + (toM-fromM)*share) }
	east, north, _ := point.Ground.Axes()
	point.Ground = point.Ground.Moved(east.Mul(backMM(from.EastM, to.EastM)).Add(north.Mul(backMM(from.NorthM, to.NorthM))))
	point.HeightMM += int64(backMM(from.UpM, to.UpM))
	return point
}

// highestGroundUnder gives the ground beneath a leg. Where it is unknown, the lowest filed height stands in for it.
func highestGroundUnder(c Case, from, to geometry.Point) (heightMM int64, known bool) {
	ground := c.GroundAlong(from.Ground, to.Ground, to.HorizontalAllowanceMM)
	if !ground.Complete {
		return max(ground.HighMM, geometry.Millimetres(c.Terms.FiledLowestAltM)), false
	}
	return ground.HighMM, c.Terms.knowsGround() || c.Sky.Terrain.Along(from.Ground, to.Ground, to.HorizontalAllowanceMM).Complete
}
