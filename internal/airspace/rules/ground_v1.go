package rules

import (
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// ceilingV1 measures a flight's points from the one ground height that the operator stated.
func ceilingV1(c Case) Result {
	p, terms, f := c.Policy, c.Terms, c.Ahead()
	if terms.Ground == nil {
		return lacks("ground_alt_m")
	}
	tops := append(geometry.Path{}, f.Path...)
	for _, prism := range f.Prisms {
		tops = append(tops, geometry.Point{Ground: prism.Area.Centre, HeightMM: prism.UpperMM, TimeMS: prism.StartMS})
	}
	for _, point := range tops {
		if aboveMM := point.HeightMM - geometry.Millimetres(terms.Ground.HighM); aboveMM > geometry.Millimetres(p.CeilingM)+roundingMM {
			return failedAt(point, "reaches %.1f m above ground; the ceiling is %g m", geometry.Metres(aboveMM), p.CeilingM)
		}
	}
	return passed()
}

// aboveGroundV1 keeps a path off known ground. Where the ground is unknown, only the heights that the
// operator filed are known to be above it.
func aboveGroundV1(c Case) Result {
	terms, f := c.Terms, c.Ahead()
	if f.Path == nil {
		return lacks("waypoints")
	}
	floorM, below := terms.FiledLowestAltM, "the lowest filed height, and the ground is unknown without ground_alt_m"
	if terms.Ground != nil {
		floorM, below = terms.Ground.LowM, "the ground"
	}
	for _, point := range f.Path {
		if depthMM := geometry.Millimetres(floorM) - point.HeightMM; depthMM > roundingMM {
			return failedAt(point, "goes %.1f m below %s", geometry.Metres(depthMM), below)
		}
	}
	if terms.Ground == nil {
		return lacks("ground_alt_m")
	}
	return passed()
}
