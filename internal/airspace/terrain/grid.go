package terrain

import (
	"errors"
	"fmt"
	"math"
)

// Void stands in a grid where the height is not known.
const Void = math.MinInt16

// The heights between which all dry land lies.
const (
	LowestM  = -500
	HighestM = 9000
)

const (
	arcSecondDeg = 1.0 / 3600
	// A grid that is finer than finestStepDeg, about 15 m, is thinned. One that is coarser than
	// coarsestStepDeg, about 300 m, could hide a whole ridge.
	finestStepDeg   = arcSecondDeg / 2
	coarsestStepDeg = 10 * arcSecondDeg

	// MaxPatches bounds the patches of one tile. Five degrees by five fit.
	MaxPatches = 100_000
)

// Grid is heights at evenly spaced latitudes and longitudes. Between its samples the ground is
// interpolated bilinearly.
type Grid struct {
	// NorthDeg and WestDeg place the first sample.
	NorthDeg, WestDeg      float64
	LatStepDeg, LonStepDeg float64
	Rows, Columns          int
	// HeightsM are whole metres above sea level, or Void, row by row from the north.
	HeightsM []int16
}

// Box is the area between the grid's outermost samples.
func (g *Grid) Box() Box {
	return Box{
		North: g.NorthDeg, South: g.NorthDeg - float64(g.Rows-1)*g.LatStepDeg,
		West: g.WestDeg, East: g.WestDeg + float64(g.Columns-1)*g.LonStepDeg,
	}
}

// CheckLayout refuses a grid that is off the Earth, too coarse or too large. It does not read the heights.
func (g *Grid) CheckLayout() error {
	box := g.Box()
	switch blocks := ((box.North-box.South)*blocksPerDeg + 2) * ((box.East-box.West)*blocksPerDeg + 2); {
	case g.Rows < 2 || g.Columns < 2:
		return errors.New("it has fewer than two rows or columns")
	case !(g.LatStepDeg > 0 && g.LonStepDeg > 0):
		return errors.New("its rows do not run from north to south, or its columns from west to east")
	case !(box.South >= -90.1 && box.North <= 90.1 && box.West >= -360 && box.East <= 360):
		return errors.New("its corners are not latitudes and longitudes in degrees")
	case g.LatStepDeg > coarsestStepDeg || g.LonStepDeg > 1.0/blocksPerDeg:
		return fmt.Errorf("its samples are %.0f by %.0f arc-seconds apart, too far to show a ridge: use data of 1 or 3 arc-seconds",
			g.LatStepDeg/arcSecondDeg, g.LonStepDeg/arcSecondDeg)
	case blocks > MaxPatches:
		return errors.New("it covers more than about 5° by 5°: cut it into smaller tiles")
	}
	return nil
}

// Patches cuts the grid into a patch for each block in which it knows some ground.
func (g *Grid) Patches() ([]Patch, error) {
	if err := g.CheckLayout(); err != nil {
		return nil, err
	}
	var patches []Patch
	thinned := g.thinned()
	for block := range g.Box().Blocks {
		if part, known := thinned.cut(block.Box()); known {
			patches = append(patches, newPatch(block, part))
		}
	}
	if len(patches) == 0 {
		return nil, errors.New("every sample in it is a void")
	}
	return patches, nil
}

// thinned merges the samples of a very fine grid. It keeps the highest of each group, so that no
// mast or roof is lost, and a group with a void in it is a void.
func (g *Grid) thinned() *Grid {
	down, across := int(math.Ceil(finestStepDeg/g.LatStepDeg-1e-6)), int(math.Ceil(finestStepDeg/g.LonStepDeg-1e-6))
	if down == 1 && across == 1 {
		return g
	}
	thin := &Grid{
		NorthDeg: g.NorthDeg - float64(down-1)/2*g.LatStepDeg, WestDeg: g.WestDeg + float64(across-1)/2*g.LonStepDeg,
		LatStepDeg: float64(down) * g.LatStepDeg, LonStepDeg: float64(across) * g.LonStepDeg,
		Rows: (g.Rows + down - 1) / down, Columns: (g.Columns + across - 1) / across,
	}
	thin.HeightsM = make([]int16, thin.Rows*thin.Columns)
	for i, heightM := range g.HeightsM {
		row, column := i/g.Columns, i%g.Columns
		merged := &thin.HeightsM[row/down*thin.Columns+column/across]
		if isFirst := row%down == 0 && column%across == 0; isFirst || heightM == Void || (*merged != Void && heightM > *merged) {
			*merged = heightM
		}
	}
	return thin
}

// cut copies the samples that cover a box, and reports whether any is known. The outermost samples
// are repeated one step further out, since many tiles stop one step short of their neighbours.
func (g *Grid) cut(box Box) (part Grid, known bool) {
	// Find the box's longitudes in the grid's own turn of the Earth.
	_, gridLon := g.Box().centre()
	turnDeg := 360 * math.Round((gridLon-box.West)/360)
	top, left := g.position(box.North, box.West+turnDeg)
	bottom, right := g.position(box.South, box.East+turnDeg)
	firstRow, lastRow := max(int(math.Floor(top)), -1), min(int(math.Ceil(bottom)), g.Rows)
	firstColumn, lastColumn := max(int(math.Floor(left)), -1), min(int(math.Ceil(right)), g.Columns)

	part = Grid{
		NorthDeg: g.NorthDeg - float64(firstRow)*g.LatStepDeg, WestDeg: g.WestDeg + float64(firstColumn)*g.LonStepDeg - turnDeg,
		LatStepDeg: g.LatStepDeg, LonStepDeg: g.LonStepDeg, Rows: lastRow - firstRow + 1, Columns: lastColumn - firstColumn + 1,
	}
	part.HeightsM = make([]int16, 0, part.Rows*part.Columns)
	for row := firstRow; row <= lastRow; row++ {
		for column := firstColumn; column <= lastColumn; column++ {
			heightM := g.HeightsM[min(max(row, 0), g.Rows-1)*g.Columns+min(max(column, 0), g.Columns-1)]
			part.HeightsM, known = append(part.HeightsM, heightM), known || heightM != Void
		}
	}
	return part, known
}

// position gives a place as a fractional row and column. Within rounding of a sample, it is that sample's.
func (g *Grid) position(latDeg, lonDeg float64) (row, column float64) {
	snap := func(steps float64) float64 {
		if whole := math.Round(steps); math.Abs(steps-whole) < 1e-3 {
			return whole
		}
		return steps
	}
	return snap((g.NorthDeg - latDeg) / g.LatStepDeg), snap((lonDeg - g.WestDeg) / g.LonStepDeg)
}

// extremes gives the lowest and highest known ground in a box, and whether all of the box is known.
// If none of it is, lowM is above highM.
func (g *Grid) extremes(box Box) (lowM, highM float64, complete bool) {
	top, left := g.position(box.North, box.West)
	bottom, right := g.position(box.South, box.East)
	lastRow, lastColumn := float64(g.Rows-1), float64(g.Columns-1)
	complete = top >= 0 && left >= 0 && bottom <= lastRow && right <= lastColumn
	top, left, bottom, right = max(top, 0), max(left, 0), min(bottom, lastRow), min(right, lastColumn)

	lowM, highM = math.Inf(1), math.Inf(-1)
	// A bilinear surface has its extremes where the grid's lines and the box's edges meet.
	for row := top; row <= bottom; row = nextLine(row, bottom) {
		for column := left; column <= right; column = nextLine(column, right) {
			heightM := g.heightAt(row, column)
			if heightM < lowM {
				lowM = heightM
			}
			if heightM > highM {
				highM = heightM
			}
			complete = complete && !math.IsNaN(heightM)
		}
	}
	return lowM, highM, complete
}

// nextLine steps to the next whole number, or to end if that comes first, and then past end.
func nextLine(at, end float64) float64 {
	next := float64(int(at) + 1)
	if at < end && next > end {
		return end
	}
	return next
}

// heightAt interpolates at a position within the grid. It is NaN next to a void.
func (g *Grid) heightAt(row, column float64) float64 {
	i := int(row)*g.Columns + int(column)
	south, east := row-float64(int(row)), column-float64(int(column))
	heightM := g.alongRow(i, east)
	if south > 0 {
		heightM += south * (g.alongRow(i+g.Columns, east) - heightM)
	}
	return heightM
}

func (g *Grid) alongRow(i int, east float64) float64 {
	heightM := sampleM(g.HeightsM[i])
	if east > 0 {
		heightM += east * (sampleM(g.HeightsM[i+1]) - heightM)
	}
	return heightM
}

func sampleM(heightM int16) float64 {
	if heightM == Void {
		return math.NaN()
	}
	return float64(heightM)
}
