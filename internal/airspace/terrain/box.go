package terrain

import (
	"math"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

const (
	blocksPerDeg = 60
	blockRows    = 180 * blocksPerDeg
	blockColumns = 360 * blocksPerDeg

	// degreeMM is the shortest degree of latitude, so a length converted with it errs on the large side.
	degreeMM = 110_574_000
)

// Block numbers a square of one arc-minute, at most 1.9 km across. Terrain is stored and loaded by block.
type Block int32

// Valid reports whether the number is that of a block.
func (b Block) Valid() bool {
	return b >= 0 && b < blockRows*blockColumns
}

// Box is the ground that the block covers.
func (b Block) Box() Box {
	row, column := float64(b/blockColumns-blockRows/2), float64(b%blockColumns-blockColumns/2)
	return Box{South: row / blocksPerDeg, West: column / blocksPerDeg, North: (row + 1) / blocksPerDeg, East: (column + 1) / blocksPerDeg}
}

// Box is an area between two latitudes and two longitudes, in degrees. West is never more than East,
// so one of them passes ±180 in a box that crosses the antimeridian.
type Box struct {
	South float64 `json:"south"`
	West  float64 `json:"west"`
	North float64 `json:"north"`
	East  float64 `json:"east"`
}

// BoxAround holds everything within a distance of the straight way between two points.
func BoxAround(from, to geometry.Ground, distanceMM int64) Box {
	fromLat, fromLon := from.LatLon()
	toLat, toLon := to.LatLon()
	toLon = fromLon + math.Remainder(toLon-fromLon, 360)
	box := Box{South: min(fromLat, toLat), North: max(fromLat, toLat), West: min(fromLon, toLon), East: max(fromLon, toLon)}

	// A straight way bows towards the nearer pole, by less than this.
	bowDeg := from.DistanceMM(to) / degreeMM * radians(box.East-box.West) / 4
	latDeg := float64(distanceMM) / degreeMM
	box.South, box.North = max(box.South-latDeg-bowDeg, -90), min(box.North+latDeg+bowDeg, 90)
	lonDeg := latDeg / math.Cos(radians(max(-box.South, box.North)))
	if box.West, box.East = box.West-lonDeg, box.East+lonDeg; box.East-box.West > 360 {
		box.West, box.East = -180, 180
	}
	return box
}

// Blocks yields each block that the box touches, with the part of the box that lies in it.
func (b Box) Blocks(yield func(Block, Box) bool) {
	firstRow, lastRow := blockSpan(b.South+90, b.North+90)
	firstColumn, lastColumn := blockSpan(b.West+180, b.East+180)
	for row := min(max(firstRow, 0), blockRows-1); row <= min(lastRow, blockRows-1); row++ {
		for column := firstColumn; column <= lastColumn; column++ {
			wrapped := (column%blockColumns + blockColumns) % blockColumns
			block, turnDeg := Block(row*blockColumns+wrapped), float64(wrapped-column)/blocksPerDeg
			whole := block.Box()
			part := Box{
				South: max(b.South, whole.South), North: min(b.North, whole.North),
				West: max(b.West+turnDeg, whole.West), East: min(b.East+turnDeg, whole.East),
			}
			if !yield(block, part) {
				return
			}
		}
	}
}

// blockSpan numbers the blocks from one offset to another. A span that ends on a block's edge, give
// or take rounding, stays out of the next block.
func blockSpan(fromDeg, toDeg float64) (first, last int) {
	const rounding = 1e-6 // of a block: 2 mm
	first = int(math.Floor(fromDeg*blocksPerDeg + rounding))
	return first, max(first, int(math.Floor(toDeg*blocksPerDeg-rounding)))
}

// Union is the smallest box that holds two.
func (b Box) Union(other Box) Box {
	return Box{South: min(b.South, other.South), West: min(b.West, other.West), North: max(b.North, other.North), East: max(b.East, other.East)}
}

func (b Box) centre() (latDeg, lonDeg float64) {
	return (b.South + b.North) / 2, (b.West + b.East) / 2
}

// circle is a circle that holds the box.
func (b Box) circle() geometry.Area {
	const overTheCurve = 1.01 // a distance over the ground is a little longer than the straight line
	centre := geometry.GroundAt(b.centre())
	radiusMM := max(centre.DistanceMM(geometry.GroundAt(b.South, b.West)), centre.DistanceMM(geometry.GroundAt(b.North, b.West)))
	return geometry.Area{Centre: centre, RadiusMM: int64(radiusMM*overTheCurve) + 1}
}

func (b Box) quarters() [4]Box {
	lat, lon := b.centre()
	return [4]Box{
		{b.South, b.West, lat, lon}, {b.South, lon, lat, b.East},
		{lat, b.West, b.North, lon}, {lat, lon, b.North, b.East},
	}
}

func radians(deg float64) float64 {
	return deg * math.Pi / 180
}
