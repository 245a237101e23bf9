package zonefile

import (
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// outsideBandM is how far around its holes a zone that covers the rest of the world is kept.
const outsideBandM = 100_000

// coversTheWorld reports whether a layer means "everywhere but here", as some authorities close the
// land beyond their borders: an outline as large as the map, with the country as a hole in it.
func coversTheWorld(layer zone.Layer) bool {
	southDeg, westDeg, northDeg, eastDeg := 90.0, 180.0, -90.0, -180.0
	for _, p := range layer.Outline {
		southDeg, westDeg, northDeg, eastDeg = min(southDeg, p.Lat), min(westDeg, p.Lon), max(northDeg, p.Lat), max(eastDeg, p.Lon)
	}
	return len(layer.Holes) > 0 && len(layer.Holes[0]) > 0 && northDeg-southDeg > 120 && eastDeg-westDeg > 300
}

// bandAroundHoles gives the outline that takes the place of the world's. No flight can cross the
// border, and the tenant's flights in other countries are left to those countries' zones.
func bandAroundHoles(layer zone.Layer) []zone.Point {
	southDeg, westDeg, northDeg, eastDeg := bounds(zone.Layer{Outline: slices.Concat(layer.Holes...)})
	const latDeg = float64(outsideBandM) / shortestDegreeM
	southDeg, northDeg = max(southDeg-latDeg, -90), min(northDeg+latDeg, 90)
	lonDeg := latDeg / math.Cos(max(-southDeg, northDeg)*math.Pi/180)
	westDeg, eastDeg = math.Remainder(westDeg-lonDeg, 360), math.Remainder(eastDeg+lonDeg, 360)
	return []zone.Point{{Lat: southDeg, Lon: westDeg}, {Lat: southDeg, Lon: eastDeg}, {Lat: northDeg, Lon: eastDeg}, {Lat: northDeg, Lon: westDeg}}
}
