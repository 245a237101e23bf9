package rules

import (
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

// terrainRoundingMM is the most that storing terrain in whole metres can have moved it.
const terrainRoundingMM = 500

// orStated fills the gaps in some terrain with the ground that the operator stated, if there is one.
func (t Terms) orStated(ground terrain.Range) terrain.Range {
	if ground.Complete || t.Ground == nil {
		return ground
	}
	statedMM := geometry.Millimetres(t.Ground.HighM)
	return terrain.Range{LowMM: min(ground.LowMM, statedMM), HighMM: max(ground.HighMM, statedMM), Complete: true}
}

// knowsGround reports whether the operator vouches for the ground wherever there is no terrain.
func (t Terms) knowsGround() bool {
	return t.Ground != nil && !t.Ground.Assumed
}

// GroundAlong gives the ground within a distance of a leg: the terrain, or where that is unknown, ground_alt_m.
func (c Case) GroundAlong(from, to geometry.Ground, distanceMM int64) terrain.Range {
	return c.Terms.orStated(c.Sky.Terrain.Along(from, to, distanceMM))
}

// passedIfGroundKnown ends a rule that has found nothing wrong over the ground that is known.
func passedIfGroundKnown(c Case) Result {
	if c.Terms.knowsGround() {
		return passed()
	}
	if c.Sky.Terrain == nil && c.Terms.Ground != nil {
		return lacks("terrain; it holds if the ground is level")
	}
	if c.Sky.Terrain == nil {
		return lacks("terrain, or ground_alt_m")
	}
	gap, found := c.Sky.findUnderFlight(c.Ahead(), func(s stretch) bool { return !s.ground.Complete })
	if !found {
		return passed()
	}
	result := lacks("terrain under all of the route, or ground_alt_m; it holds wherever the ground is known")
	result.Locations = []Location{locationAt(gap.from)}
	return result
}

// lowestGroundMM is the least height that some ground may really have, which a ceiling counts from.
func (c Case) lowestGroundMM(known terrain.Range) int64 {
	if known.Any() {
		known.LowMM -= c.terrainErrorMM()
	}
	return c.Terms.orStated(known).LowMM
}

func ceiling(c Case) Result {
	c.Flight = c.intended()
	aboveMM := func(s stretch) int64 {
		return s.highest().HeightMM + s.to.VerticalAllowanceMM - c.lowestGroundMM(s.ground)
	}
	tooHigh, found := c.Sky.findUnderFlight(c.Ahead(), func(s stretch) bool {
		return aboveMM(s) > geometry.Millimetres(c.Policy.CeilingM)+roundingOver(s.ground)
	})
	if found && tooHigh.ground.Any() {
		return failedAt(tooHigh.highest(), "may reach %.1f m above the terrain, counting an error of %g m in its data; the ceiling is %g m",
			geometry.Metres(aboveMM(tooHigh)), c.Policy.TerrainErrorM, c.Policy.CeilingM)
	}
	if found {
		return failedAt(tooHigh.highest(), "reaches %.1f m above ground; the ceiling is %g m", geometry.Metres(aboveMM(tooHigh)), c.Policy.CeilingM)
	}
	return passedIfGroundKnown(c)
}

// roundingOver is what rounding may have added to a height above some ground.
func roundingOver(ground terrain.Range) int64 {
	if ground.Any() {
		return terrainRoundingMM
	}
	return roundingMM
}
