package tilefile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

// hgtName matches the south-west corner in names such as N47E008.hgt and n47e008.SRTMGL1.hgt.
var hgtName = regexp.MustCompile(`(?i)([NS])(\d\d)_?([EW])(\d\d\d)`)

// hgtSides are the samples along each side of a tile at 3 and at 1 arc-second, by the file's size.
var hgtSides = map[int]int{2 * 1201 * 1201: 1201, 2 * 3601 * 3601: 3601}

// readHGT reads a square degree of big-endian 16-bit metres, north row first.
func readHGT(name string, file []byte) (Tile, error) {
	side, isHGT := hgtSides[len(file)]
	if !isHGT {
		return Tile{}, fmt.Errorf("it is not a GeoTIFF, and its %d bytes are not a whole SRTM .hgt tile of 1201 or 3601 samples a side", len(file))
	}
	corner := hgtName.FindStringSubmatch(strings.ToUpper(name))
	if corner == nil {
		return Tile{}, errors.New("an .hgt file is placed by its name alone: name it after its south-west corner, as in N47E008.hgt")
	}
	southDeg, westDeg := signedDegrees(corner[1], corner[2]), signedDegrees(corner[3], corner[4])
	if southDeg < -90 || southDeg >= 90 || westDeg < -180 || westDeg >= 180 {
		return Tile{}, fmt.Errorf("%s is not the south-west corner of a square degree", corner[0])
	}

	stepDeg := 1 / float64(side-1)
	grid := &terrain.Grid{
		NorthDeg: southDeg + 1, WestDeg: westDeg, LatStepDeg: stepDeg, LonStepDeg: stepDeg,
		Rows: side, Columns: side, HeightsM: make([]int16, side*side),
	}
	var filter heightFilter
	for i := range grid.HeightsM {
		grid.HeightsM[i] = filter.sample(float64(int16(binary.BigEndian.Uint16(file[2*i:]))))
	}
	return Tile{Name: strings.Join(corner[1:], ""), Grid: grid}, filter.check(side * side)
}

func signedDegrees(hemisphere, digits string) float64 {
	degrees, _ := strconv.Atoi(digits) // hgtName matched only digits
	if hemisphere == "S" || hemisphere == "W" {
		degrees = -degrees
	}
	return float64(degrees)
}
