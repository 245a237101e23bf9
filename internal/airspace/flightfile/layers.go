package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/twpayne/go-geom"

	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// layers gives a layer for each polygon or circle of a geometry.
func (r *zoneReader) layers(geometry geoObject, limits ed318Layer) ([]Layer, error) {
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
		if err := layer.validateFootprint(); err != nil {
			return nil, err
		}
		// Sea level slopes under a large zone, so each limit takes the offset that makes the zone largest.
		var lowOffsetM, highOffsetM float64
		if lower.datum == AMSL || upper.datum == AMSL {
			lowOffsetM, highOffsetM = geoid.RangeM(layer.bounds())
		}
		layers[i].LowerM, layers[i].UpperM = lower.onEllipsoid(lowOffsetM), upper.onEllipsoid(highOffsetM)
	}
	return layers, nil
}

func (o geoObject) radius() scalar {
	return cmp.Or(o.Extent.Radius, o.Radius)
}

func footprints(geometry geoObject) ([]Layer, error) {
	if geometry.Type == "Circle" {
		geometry.Type = "Point"
		if geometry.Center != nil {
			geometry.Coordinates = geometry.Center
		}
	}
	shape, err := geometry.shape()
	if err != nil {
		return nil, err
	}
	switch shape := shape.(type) {
	case *geom.Point:
		radiusM, err := parseNumber(string(geometry.radius()))
		if err != nil {
			return nil, errors.New("a point needs a radius in metres")
		}
		return []Layer{{Circle: &Circle{Center: Point{Lat: shape.Y(), Lon: shape.X()}, RadiusM: radiusM}}}, nil
	case *geom.Polygon:
		return []Layer{polygonLayer(shape)}, nil
	case *geom.MultiPolygon:
		var layers []Layer
		for i := range shape.NumPolygons() {
			layers = append(layers, polygonLayer(shape.Polygon(i)))
		}
		return layers, nil
	default:
		return nil, fmt.Errorf("a %s encloses no area", geometry.Type)
	}
}

func polygonLayer(polygon *geom.Polygon) Layer {
	var layer Layer
	for i, coords := range polygon.Coords() {
		ring := make([]Point, len(coords))
		for j, coord := range coords {
			ring[j] = Point{Lat: coord.Y(), Lon: coord.X()}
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

// bounds gives a box around the layer, whose east may pass 180°.
func (l Layer) bounds() (southDeg, westDeg, northDeg, eastDeg float64) {
	if c := l.Circle; c != nil {
		const shortestDegreeM = 110_574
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

// limit is a zone's floor or ceiling. With no datum it is unbounded.
type limit struct {
	metres float64
	datum  Datum
}

// limit leaves what it cannot place unbounded, and says so.
func (r *zoneReader) limit(value, reference, unit scalar, ifUnplaced caution) (limit, error) {
	if value == "" && ifUnplaced == openAbove {
		r.warn(noCeiling)
	}
	if slices.Contains([]string{"", "SFC", "GND", "UNL", "UNLIMITED"}, value.upper()) {
		return limit{}, nil
	}
	amount, err := parseNumber(string(value))
	if err != nil {
		return limit{}, err
	}
	if unit.upper() == "FL" || reference.upper() == "STD" {
		r.warn(ifUnplaced)
		return limit{}, nil
	}
	// ED-318 makes metres the default.
	scale, known := map[string]float64{"": 1, "M": 1, "FT": metresPerFoot}[unit.upper()]
	if !known {
		return limit{}, fmt.Errorf("the unit %.40q is not M or FT", unit)
	}
	datum, err := parseDatum(string(reference))
	switch startsAtGround := amount == 0 && ifUnplaced == openBelow; {
	case err != nil:
		return limit{}, err
	case datum == W84 || datum == AMSL || startsAtGround:
	case datum == "":
		r.warn(noDatum)
	default:
		r.warn(ifUnplaced)
	}
	return limit{amount * scale, datum}, nil
}

func (l limit) onEllipsoid(geoidOffsetM float64) *float64 {
	switch l.datum {
	case W84:
		return &l.metres
	case AMSL:
		return new(l.metres + geoidOffsetM)
	default:
		return nil
	}
}
