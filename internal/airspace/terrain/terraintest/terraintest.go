// Package terraintest makes terrain for tests.
package terraintest

import (
	"math"

	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

// Heights gives the ground's height above sea level at a place, or NaN for a void.
type Heights func(latDeg, lonDeg float64) (amslM float64)

// Flat is a plain.
func Flat(amslM float64) Heights {
	return func(_, _ float64) float64 { return amslM }
}

// Grid samples heights across a box, some arc-seconds apart.
func Grid(box terrain.Box, stepArcS float64, heights Heights) *terrain.Grid {
	stepDeg := stepArcS / 3600
	grid := &terrain.Grid{
		NorthDeg: box.North, WestDeg: box.West, LatStepDeg: stepDeg, LonStepDeg: stepDeg,
		Rows: 1 + int(math.Round((box.North-box.South)/stepDeg)), Columns: 1 + int(math.Round((box.East-box.West)/stepDeg)),
	}
	for row := range grid.Rows {
		for column := range grid.Columns {
			heightM := heights(box.North-float64(row)*stepDeg, box.West+float64(column)*stepDeg)
			if math.IsNaN(heightM) {
				heightM = terrain.Void
			}
			grid.HeightsM = append(grid.HeightsM, int16(math.Round(heightM)))
		}
	}
	return grid
}

// Map covers the whole Earth at one arc-second.
func Map(heights Heights) *terrain.Map {
	return terrain.NewLazyMap(func(block terrain.Block) ([]terrain.Patch, error) {
		patches, _ := Grid(block.Box(), 1, heights).Patches() // a block of nothing but voids has none
		return patches, nil
	})
}
