package zonefile

import (
	"fmt"
	"math"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

const (
	// edgeToleranceMM is how far a zone's edge may lie from the line that its file means.
	edgeToleranceMM = 100
	// maxAddedCorners keeps a small file of very long edges from taking a lot of memory.
	maxAddedCorners = 500_000
)

// followMapLines adds corners to the long edges of a plain GeoJSON polygon. RFC 7946 draws an edge
// straight in longitude and latitude, while zones are judged by great circles: along one degree of
// a parallel in Europe, the two lie 120 m apart.
func (r *zoneReader) followMapLines(layer *zone.Layer) error {
	layer.Outline = r.alongMapLines(layer.Outline)
	for i, hole := range layer.Holes {
		layer.Holes[i] = r.alongMapLines(hole)
	}
	if r.addedCorners >= maxAddedCorners {
		return fmt.Errorf("following the file's long edges takes more than %d corners: split the file", maxAddedCorners)
	}
	return nil
}

func (r *zoneReader) alongMapLines(ring []zone.Point) (corners []zone.Point) {
	for i, from := range ring {
		corners = r.appendEdge(corners, from, ring[(i+1)%len(ring)])
	}
	return corners
}

// appendEdge adds an edge's start and the corners within it, halving it until the two lines agree.
func (r *zoneReader) appendEdge(corners []zone.Point, from, to zone.Point) []zone.Point {
	halfwayLon := from.Lon + math.Remainder(to.Lon-from.Lon, 360)/2
	onMap := zone.Point{Lat: (from.Lat + to.Lat) / 2, Lon: math.Remainder(halfwayLon, 360)}
	if r.addedCorners >= maxAddedCorners || onMap.Ground().DistanceMM(midway(from.Ground(), to.Ground())) <= edgeToleranceMM {
		return append(corners, from)
	}
	r.addedCorners++
	return r.appendEdge(r.appendEdge(corners, from, onMap), onMap, to)
}

func midway(from, to geometry.Ground) geometry.Ground {
	return from.Moved(from.To(to).Mul(0.5))
}
