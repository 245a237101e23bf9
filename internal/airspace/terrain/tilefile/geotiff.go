package tilefile

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

// The GeoTIFF keys that are read.
const (
	keyModelType      = 1024
	keyRasterType     = 1025
	keyCitation       = 1026
	keyGeographicCRS  = 2048
	keyGeographicName = 2049
	keyDatum          = 2050
	keyAngleUnit      = 2054
	keyProjectedCRS   = 3072
	keyProjectedName  = 3073
	keyVerticalCRS    = 4096
	keyVerticalName   = 4097
	keyVerticalDatum  = 4098
	keyVerticalUnit   = 4099
)

// Values of those keys. Most are EPSG codes.
const (
	modelGeographic = 2
	pixelIsPoint    = 2
	userDefined     = 32767

	crsWGS84     = 4326
	crsWGS84In3D = 4979
	datumWGS84   = 6326
	unitDegree   = 9102

	seaLevelInFeet = 8050
)

// seaLevels are the vertical systems and datums that count as EGM96: itself, EGM2008, and mean sea
// level in metres or feet.
var seaLevels = []int{5773, 5171, 3855, 1027, 5714, 5100, seaLevelInFeet}

// metresPer gives units of height, by EPSG code and by the names that GDAL's metadata uses.
var metresPer = map[string]float64{
	"": 1, "9001": 1, "m": 1, "metre": 1, "metres": 1, "meter": 1, "meters": 1,
	"9002": 0.3048, "ft": 0.3048, "foot": 0.3048, "feet": 0.3048,
	"9003": 1200.0 / 3937, "us survey foot": 1200.0 / 3937,
}

func readGeoTIFF(file []byte) (*terrain.Grid, error) {
	images, err := readImages(file)
	if err != nil {
		return nil, err
	}
	const maskFlag = 4
	if slices.ContainsFunc(images, func(i image) bool { return i.number(tagSubfileType, 0)&maskFlag != 0 }) {
		return nil, fmt.Errorf("it marks its voids with a mask, not a nodata value: %s", rewriteAdvice)
	}
	stored, err := layoutOf(images[0])
	if err != nil {
		return nil, err
	}
	keys := geoKeysOf(images[0])
	if err := keys.checkReferenceSystem(); err != nil {
		return nil, err
	}
	grid, err := placeGrid(stored, keys)
	if err != nil {
		return nil, err
	}
	scale, err := scaleOf(stored, keys)
	if err != nil {
		return nil, err
	}

	grid.HeightsM = slices.Repeat([]int16{terrain.Void}, grid.Rows*grid.Columns)
	var filter heightFilter
	err = stored.eachSample(func(index int, value float64) {
		if scale.noData == nil || value != *scale.noData {
			grid.HeightsM[index] = filter.sample((value*scale.factor + scale.offset) * scale.metresPerUnit)
		}
	})
	return grid, cmp.Or(err, filter.check(len(grid.HeightsM)))
}

// geoKeys say what an image's coordinates mean. A key that is absent reads as 0 or as blank.
type geoKeys struct {
	codes map[int]int
	names map[int]string
}

func geoKeysOf(i image) geoKeys {
	keys := geoKeys{codes: map[int]int{}, names: map[int]string{}}
	directory, text := i.uints(tagGeoKeys), i.text(tagGeoText)
	// Each key is four numbers, and so is the header before them.
	for n := 4; n+4 <= len(directory); n += 4 {
		id, heldIn, length, value := int(directory[n]), directory[n+1], directory[n+2], directory[n+3]
		if heldIn == 0 {
			keys.codes[id] = int(value)
		} else if size := uint64(len(text)); heldIn == tagGeoText && value <= size {
			keys.names[id], _, _ = strings.Cut(text[value:value+min(length, size-value)], "|")
		}
	}
	return keys
}

// describe names a reference system for an error.
func (k geoKeys) describe(codeKey int, nameKeys ...int) string {
	name := "an unnamed system"
	for _, key := range slices.Backward(nameKeys) {
		name = cmp.Or(k.names[key], name)
	}
	if code := k.codes[codeKey]; code != 0 && code != userDefined {
		return fmt.Sprintf("%.80q (EPSG:%d)", name, code)
	}
	return fmt.Sprintf("%.80q", name)
}

// checkReferenceSystem accepts only WGS 84 degrees, and heights above sea level. Most tiles do not
// say what their heights count from, and mean sea level.
func (k geoKeys) checkReferenceSystem() error {
	const toSeaLevel = "convert it with `gdalwarp -t_srs EPSG:4326+5773 IN OUT.tif`"
	const verticalWGS84Ellipsoid = 5030
	crs, vertical := k.codes[keyGeographicCRS], k.codes[keyVerticalCRS]
	switch {
	case k.codes[keyModelType] == 0 && crs == 0 && k.codes[keyProjectedCRS] == 0:
		return errors.New("it is a TIFF that names no coordinate system: if it is in WGS 84 degrees, say so with `gdal_translate -a_srs EPSG:4326 IN OUT.tif`")
	case k.codes[keyModelType] != modelGeographic:
		return fmt.Errorf("it is projected in %s, not in WGS 84 degrees: %s", k.describe(keyProjectedCRS, keyProjectedName, keyCitation), rewriteAdvice)
	case crs == crsWGS84In3D || vertical == crsWGS84In3D || vertical == verticalWGS84Ellipsoid:
		return fmt.Errorf("its heights count from the WGS 84 ellipsoid, not from sea level: %s", toSeaLevel)
	case crs != crsWGS84 && k.codes[keyDatum] != datumWGS84:
		return fmt.Errorf("its datum is that of %s, not WGS 84: %s", k.describe(keyGeographicCRS, keyGeographicName, keyCitation), rewriteAdvice)
	case crs != crsWGS84 && cmp.Or(k.codes[keyAngleUnit], unitDegree) != unitDegree:
		return fmt.Errorf("its angles are not degrees: %s", rewriteAdvice)
	case vertical != 0 && !slices.Contains(seaLevels, vertical) && !slices.Contains(seaLevels, k.codes[keyVerticalDatum]):
		return fmt.Errorf("its heights count from %s, not from EGM96 or EGM2008: %s", k.describe(keyVerticalCRS, keyVerticalName, keyCitation), toSeaLevel)
	}
	return nil
}

// placeGrid gives a grid with no heights yet.
func placeGrid(stored layout, keys geoKeys) (*terrain.Grid, error) {
	grid := &terrain.Grid{Rows: stored.height, Columns: stored.width}
	step, tie, matrix := stored.doubles(tagPixelScale), stored.doubles(tagTiePoints), stored.doubles(tagTransformation)
	switch {
	case len(step) >= 2 && len(tie) == 6:
		// A tie point is a column, a row and a sample's value, and then the longitude, latitude and height there.
		grid.LonStepDeg, grid.LatStepDeg = step[0], step[1]
		grid.WestDeg, grid.NorthDeg = tie[3]-tie[0]*step[0], tie[4]+tie[1]*step[1]
	case len(matrix) == 16 && matrix[1] == 0 && matrix[4] == 0:
		grid.LonStepDeg, grid.LatStepDeg, grid.WestDeg, grid.NorthDeg = matrix[0], -matrix[5], matrix[3], matrix[7]
	}
	if !(grid.LatStepDeg > 0) || stored.number(tagOrientation, 1) != 1 {
		return nil, fmt.Errorf("it is not a plain grid with north at the top: %s", rewriteAdvice)
	}
	// Otherwise the file places the corner of the first pixel, and the sample lies in its middle.
	if keys.codes[keyRasterType] != pixelIsPoint {
		grid.WestDeg, grid.NorthDeg = grid.WestDeg+grid.LonStepDeg/2, grid.NorthDeg-grid.LatStepDeg/2
	}
	return grid, grid.CheckLayout()
}

// scale turns a sample's value into metres.
type scale struct {
	noData                        *float64
	factor, offset, metresPerUnit float64
}

func scaleOf(stored layout, keys geoKeys) (s scale, err error) {
	s.factor = 1
	unit := map[int]string{seaLevelInFeet: "ft"}[keys.codes[keyVerticalCRS]]
	if code := keys.codes[keyVerticalUnit]; code != 0 {
		unit = strconv.Itoa(code)
	}
	if step, tie := stored.doubles(tagPixelScale), stored.doubles(tagTiePoints); keys.codes[keyVerticalCRS] != 0 && len(step) > 2 && step[2] != 0 && len(tie) == 6 {
		s.factor, s.offset = step[2], tie[5]-tie[2]*step[2]
	}

	var metadata struct {
		Items []struct {
			Role  string `xml:"role,attr"`
			Value string `xml:",chardata"`
		} `xml:"Item"`
	}
	if text := stored.text(tagGDALMetadata); text != "" {
		err = xml.Unmarshal([]byte(text), &metadata)
	}
	number := func(text string) float64 {
		value, failure := strconv.ParseFloat(strings.TrimSpace(text), 64)
		err = cmp.Or(err, failure)
		return value
	}
	for _, item := range metadata.Items {
		switch item.Role {
		case "scale":
			s.factor = number(item.Value)
		case "offset":
			s.offset = number(item.Value)
		case "unittype":
			unit = strings.ToLower(strings.TrimSpace(item.Value))
		}
	}
	if text := stored.text(tagGDALNoData); text != "" {
		if s.noData = new(number(text)); stored.sampleType == float32Samples {
			*s.noData = float64(float32(*s.noData))
		}
	}
	if err != nil {
		return s, fmt.Errorf("its scale, offset or nodata value cannot be read: %w", err)
	}
	if s.metresPerUnit = metresPer[unit]; s.metresPerUnit == 0 {
		return s, fmt.Errorf("its samples are in %.40q, not in metres or feet", unit)
	}
	return s, nil
}
