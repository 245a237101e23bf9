package zonefile

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/twpayne/go-geom"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// layers gives a layer for each polygon or circle of a geometry.
func (r *zoneReader) layers(geometry geofile.Object, limits geofile.HeightLimits) ([]zone.Layer, error) {
	layers, err := footprints(geometry)
	if err != nil {
		return nil, err
	}
	lower, err := r.limit(limits.Lower, limits.LowerReference, limits.Uom, openBelow)
	if err != nil {
		return nil, fmt.Errorf("lower limit: %w", err)
	}
	upper, err := r.limit(limits.Upper, limits.UpperReference, limits.Uom, openAbove)
	if err != nil {
		return nil, fmt.Errorf("upper limit: %w", err)
	}
	if lower.datum == upper.datum && lower.datum != "" && lower.metres > upper.metres {
		return nil, errors.New("its lower limit is above its upper limit")
	}

	for i, layer := range layers {
		if err := layer.ValidateFootprint(); err != nil {
			return nil, err
		}
		// Counted here, since a small file can repeat one large outline for many limits.
		if r.corners += len(layer.Outline) + len(slices.Concat(layer.Holes...)); r.corners > geofile.MaxPositions {
			return nil, geofile.TooMany(geofile.MaxPositions, "positions")
		}
		if coversTheWorld(layer) {
			layer.Outline = bandAroundHoles(layer)
			layers[i] = layer
			r.warn(restOfWorld)
		}
		// Sea level slopes under a large zone, so each limit takes the offset that makes the zone largest.
		var lowOffsetM, highOffsetM float64
		if lower.datum == geofile.AMSL || upper.datum == geofile.AMSL {
			lowOffsetM, highOffsetM = geoid.RangeM(bounds(layer))
		}
		layers[i].LowerM, layers[i].UpperM = lower.onEllipsoid(lowOffsetM), upper.onEllipsoid(highOffsetM)
		layers[i].LowerAGLM, layers[i].UpperAGLM = lower.aboveGround(), upper.aboveGround()
	}
	return layers, nil
}

func footprints(geometry geofile.Object) ([]zone.Layer, error) {
	if geometry.Type == "Circle" {
		geometry.Type = "Point"
		if geometry.Center != nil {
			geometry.Coordinates = geometry.Center
		}
	}
	shape, err := geometry.Shape()
	if err != nil {
		return nil, err
	}
	switch shape := shape.(type) {
	case *geom.Point:
		radiusM, err := geofile.ParseNumber(string(geometry.CircleRadius()))
		if err != nil {
			return nil, errors.New("a point needs a radius in metres")
		}
		return []zone.Layer{{Circle: &zone.Circle{Center: zone.Point{Lat: shape.Y(), Lon: shape.X()}, RadiusM: radiusM}}}, nil
	case *geom.Polygon:
		return []zone.Layer{polygonLayer(shape)}, nil
	case *geom.MultiPolygon:
		var layers []zone.Layer
		for i := range shape.NumPolygons() {
			layers = append(layers, polygonLayer(shape.Polygon(i)))
		}
		return layers, nil
	default:
		return nil, fmt.Errorf("a %s encloses no area", geometry.Type)
	}
}

func polygonLayer(polygon *geom.Polygon) zone.Layer {
	var layer zone.Layer
	for i, coords := range polygon.Coords() {
		ring := make([]zone.Point, len(coords))
		for j, coord := range coords {
			ring[j] = zone.Point{Lat: coord.Y(), Lon: coord.X()}
		}
		ring = slices.Compact(ring)
		if last := len(ring) - 1; last > 0 && ring[0] == ring[last] {
			ring = ring[:last]
		}
		if i == 0 {
			layer.Outline = ring
		} else {
			layer.Holes = append(layer.Holes, ring)
		}
	}
	return layer
}

// shortestDegreeM is a degree of latitude at the equator, so a distance converted with it errs on the large side.
const shortestDegreeM = 110_574

// bounds gives a box around the layer, whose east may pass 180°.
func bounds(l zone.Layer) (southDeg, westDeg, northDeg, eastDeg float64) {
	if c := l.Circle; c != nil {
		latDeg := c.RadiusM / shortestDegreeM
		lonDeg := min(latDeg/math.Cos(min(math.Abs(c.Center.Lat)+latDeg, 90)*math.Pi/180), 180)
		return c.Center.Lat - latDeg, c.Center.Lon - lonDeg, c.Center.Lat + latDeg, c.Center.Lon + lonDeg
	}
	first := l.Outline[0]
	southDeg, westDeg, northDeg, eastDeg = first.Lat, first.Lon, first.Lat, first.Lon
	for _, p := range l.Outline {
		lon := first.Lon + math.Remainder(p.Lon-first.Lon, 360)
		southDeg, westDeg, northDeg, eastDeg = min(southDeg, p.Lat), min(westDeg, lon), max(northDeg, p.Lat), max(eastDeg, lon)
	}
	return southDeg, westDeg, northDeg, eastDeg
}

// metresPer gives the units of height. ED-318 makes metres the default.
var metresPer = map[string]float64{
	"": 1, "M": 1, "METERS": 1, "METRES": 1, "FT": geofile.MetresPerFoot, "FEET": geofile.MetresPerFoot,
}

// limit is a zone's floor or ceiling. With no datum it is unbounded.
type limit struct {
	metres float64
	datum  geofile.Datum
}

// limit reads one limit. One that cannot be placed is left unbounded, with the caution ifUnplaced.
func (r *zoneReader) limit(value, reference, unit geofile.Scalar, ifUnplaced caution) (limit, error) {
	if value == "" && ifUnplaced == openAbove {
		r.warn(noCeiling)
	}
	if slices.Contains([]string{"", "SFC", "GND", "UNL", "UNLIMITED"}, value.Upper()) {
		return limit{}, nil
	}
	amount, err := geofile.ParseNumber(string(value))
	if err != nil {
		return limit{}, err
	}
	if unit.Upper() == "FL" || reference.Upper() == "STD" {
		r.warn(ifUnplaced)
		return limit{}, nil
	}
	scale, known := metresPer[unit.Upper()]
	if !known {
		return limit{}, fmt.Errorf("the unit %.40q is not M or FT", unit)
	}
	datum, err := geofile.ParseDatum(string(reference))
	switch startsAtGround := amount <= 0 && ifUnplaced == openBelow; {
	case err != nil:
		return limit{}, err
	case datum == geofile.W84 || datum == geofile.AMSL:
	case startsAtGround:
		return limit{}, nil
	case datum == geofile.AboveTerrain:
		r.warn(fromGround)
	case datum == "":
		r.warn(noDatum)
	default:
		r.warn(ifUnplaced)
	}
	return limit{amount * scale, datum}, nil
}

func (l limit) onEllipsoid(geoidOffsetM float64) *float64 {
	switch l.datum {
	case geofile.W84:
		return &l.metres
	case geofile.AMSL:
		return new(l.metres + geoidOffsetM)
	default:
		return nil
	}
}

func (l limit) aboveGround() *float64 {
	if l.datum != geofile.AboveTerrain {
		return nil
	}
	return &l.metres
}
