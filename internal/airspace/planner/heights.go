package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// Levels are tried this many each way, and each gap between two is cut into steps.
const levelsEachWay, stepsPerLevel = 4, 3

// climbs lists how much higher a flight might cruise, the nearest first. Levels lie one vertical minimum
// apart, so that flights on two of them never meet, while a flight between them blocks both. They count
// from the lowest cruise over the stated ground, or else from the ellipsoid.
func (s Search) climbs() (toLevelsM, betweenM []float64) {
	var levelM float64
	if ground := s.Case.Terms.Ground; ground != nil {
		levelM = math.Ceil(ground.HighM + s.Case.Policy.ManeuverFloorM)
	}
	cruiseM := slices.MaxFunc(s.Filed.Waypoints, func(a, b flight.Waypoint) int { return cmp.Compare(a.AltM, b.AltM) }).AltM
	gapM := s.Case.Policy.VerticalSeparationM
	nearestM := math.Remainder(levelM-cruiseM, gapM)

	toLevelsM, betweenM = []float64{0}, []float64{0}
	for n := -levelsEachWay * stepsPerLevel; n <= levelsEachWay*stepsPerLevel; n++ {
		switch climbM := flight.Round(nearestM+float64(n)*gapM/stepsPerLevel, 3); {
		case math.Abs(climbM) < 1:
		case n%stepsPerLevel == 0:
			toLevelsM = append(toLevelsM, climbM)
		default:
			betweenM = append(betweenM, climbM)
		}
	}
	nearestFirst := func(a, b float64) int { return cmp.Or(cmp.Compare(math.Abs(a), math.Abs(b)), cmp.Compare(b, a)) }
	slices.SortFunc(toLevelsM, nearestFirst)
	slices.SortFunc(betweenM, nearestFirst)
	return toLevelsM, betweenM
}
