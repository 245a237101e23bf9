// Package geoid converts between heights above mean sea level and heights
// above the WGS 84 ellipsoid.
//
// The data is the EGM96 15-minute grid of the US National Geospatial-Intelligence
// Agency and NASA, which is in the public domain, as distributed by PROJ.
package geoid

import (
	"bytes"
	_ "embed"
	"image"
	"image/png"
	"math"
	"sync"
)

//go:generate go run generate.go /usr/share/proj/egm96_15.gtx egm96.png

// gridPNG has a 16-bit grey pixel per node, eastward from 180° W and northward
// from the South Pole: the offset in centimetres, plus zeroLevel.
//
//go:embed egm96.png
var gridPNG []byte

const (
	nodesPerDeg = 4
	columns     = 360 * nodesPerDeg
	zeroLevel   = 1 << 15
)

// grid is decoded on first use, so that a process that never converts a height does not pay for it.
var grid = sync.OnceValue(func() *image.Gray16 {
	decoded, err := png.Decode(bytes.NewReader(gridPNG))
	if err != nil {
		panic("geoid: the embedded grid is damaged: " + err.Error())
	}
	return decoded.(*image.Gray16)
})

// OffsetM is the height of mean sea level above the ellipsoid, so that
// W84 = AMSL + OffsetM. Longitude wraps, and latitude is clamped to the poles.
func OffsetM(latDeg, lonDeg float64) float64 {
	row, north := math.Modf((min(max(latDeg, -90), 90) + 90) * nodesPerDeg)
	column, east := math.Modf((math.Remainder(lonDeg, 360) + 180) * nodesPerDeg)
	alongRow := func(y int) float64 {
		return (1-east)*nodeM(int(column), y) + east*nodeM(int(column)+1, y)
	}
	return (1-north)*alongRow(int(row)) + north*alongRow(int(row)+1)
}

// RangeM gives the lowest and highest offset in a box of latitudes and
// longitudes. A box across the antimeridian has eastDeg above 180.
func RangeM(southDeg, westDeg, northDeg, eastDeg float64) (lowM, highM float64) {
	lowM, highM = math.Inf(1), math.Inf(-1)
	// Interpolation is bilinear, so the extremes lie where grid lines and the box's edges meet.
	longitudes := gridLines(westDeg, eastDeg)
	for _, lat := range gridLines(southDeg, northDeg) {
		for _, lon := range longitudes {
			offsetM := OffsetM(lat, lon)
			lowM, highM = min(lowM, offsetM), max(highM, offsetM)
		}
	}
	return lowM, highM
}

// gridLines lists both ends of a span and every grid line between them.
func gridLines(fromDeg, toDeg float64) []float64 {
	lines := []float64{fromDeg, toDeg}
	for node := math.Ceil(fromDeg * nodesPerDeg); node < toDeg*nodesPerDeg; node++ {
		lines = append(lines, node/nodesPerDeg)
	}
	return lines
}

func nodeM(column, row int) float64 {
	return (float64(grid().Gray16At(column%columns, row).Y) - zeroLevel) / 100
}
