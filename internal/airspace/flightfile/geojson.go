package flightfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twpayne/go-geom"
	"github.com/twpayne/go-geom/encoding/geojson"
)

// geoObject is any GeoJSON object, with the members that ED-269 and ED-318 add to a geometry.
type geoObject struct {
	Type        string
	ID          scalar
	Features    []geoObject
	Geometry    *geoObject
	Geometries  []geoObject
	Coordinates json.RawMessage
	Properties  json.RawMessage
	CRS         struct{ Properties struct{ Name string } }

	Metadata struct{ ValidFrom, ValidTo scalar }
	Layer    *ed318Layer
	Extent   struct{ Radius scalar }
	Center   json.RawMessage
	Radius   scalar
}

// wgs84CRS matches the names that GeoJSON from before RFC 7946 gave to plain longitude and latitude.
var wgs84CRS = regexp.MustCompile(`^$|CRS84h?$|\b(4326|4979)$`)

// features lists a file's features, wrapping a bare geometry in one.
func (o geoObject) features() ([]geoObject, error) {
	if name := o.CRS.Properties.Name; !wgs84CRS.MatchString(name) {
		return nil, fmt.Errorf("the coordinates are in %.60s: export the file in WGS 84 (EPSG:4326)", name)
	}
	switch {
	case o.Type == "FeatureCollection" || o.Features != nil:
		return o.Features, nil
	case o.Type == "Feature":
		return []geoObject{o}, nil
	default:
		return []geoObject{{Geometry: &o}}, nil
	}
}

// parts lists a feature's geometries, with collections opened. A part inherits its collection's layer.
func (o *geoObject) parts() []geoObject {
	if o == nil {
		return nil
	}
	return o.appendParts(nil)
}

func (o geoObject) appendParts(parts []geoObject) []geoObject {
	if o.Type != "GeometryCollection" {
		return append(parts, o)
	}
	parts = slices.Grow(parts, len(o.Geometries))
	for _, member := range o.Geometries {
		member.Layer = cmp.Or(member.Layer, o.Layer)
		parts = member.appendParts(parts)
	}
	return parts
}

func (o geoObject) shape() (geom.T, error) {
	// A null would be decoded as 0, which is a place.
	if o.Coordinates == nil || bytes.Contains(o.Coordinates, []byte("null")) {
		return nil, fmt.Errorf("the %.40s has missing coordinates", o.Type)
	}
	if countPositions(o.Coordinates) > MaxPoints {
		return nil, fmt.Errorf("the %.40s has more than %d points", o.Type, MaxPoints)
	}
	shape, err := (&geojson.Geometry{Type: o.Type, Coordinates: &o.Coordinates}).Decode()
	if _, isRagged := errors.AsType[geom.ErrStrideMismatch](err); isRagged {
		return nil, errors.New("some positions have a height and some do not")
	}
	if _, isMisshapen := errors.AsType[*json.UnmarshalTypeError](err); isMisshapen {
		return nil, fmt.Errorf("the coordinates are not numbers nested as a %.40s needs", o.Type)
	}
	if err == nil && shape.Empty() {
		return nil, fmt.Errorf("the %.40s has no coordinates", o.Type)
	}
	return shape, err
}

// routeProperties are the properties of a feature that bear on a route.
type routeProperties struct {
	Name, Title       label
	AltitudeReference scalar `json:"altitude_reference"`
	GroundAltM        scalar `json:"ground_alt_m"`
	Time              scalar
	// Converters from GPX and KML put a line's times under one of these.
	Times, CoordTimes    json.RawMessage
	CoordinateProperties struct{ Times json.RawMessage }

	// times are those of whichever list was given.
	times []scalar
}

func (o geoObject) routeProperties() (p routeProperties, err error) {
	if o.Properties != nil {
		if err := decodeJSON(o.Properties, &p); err != nil {
			return routeProperties{}, err
		}
	}
	p.Name = label(strings.TrimSpace(cmp.Or(string(p.Name), string(p.Title), string(o.ID))))
	for _, listed := range []json.RawMessage{p.CoordinateProperties.Times, p.CoordTimes, p.Times} {
		byPart, err := decodeOneOrMany[list[scalar]](listed)
		if err != nil {
			return p, err
		}
		if len(byPart) > 0 {
			p.times = slices.Concat(byPart...)
		}
	}
	return p, nil
}

// isCircle does not count a property named only radius, which waypoints often have.
func (o geoObject) isCircle() bool {
	return bytes.Contains(o.Properties, []byte(`"radius_m"`)) ||
		slices.ContainsFunc(o.Geometry.parts(), func(part geoObject) bool { return part.radius() != "" })
}

func readGeoJSON(text []byte, options Options) ([]route, error) {
	objects, err := decodeOneOrMany[geoObject](text)
	if err != nil {
		return nil, err
	}
	var features []geoObject
	for _, object := range objects {
		more, err := object.features()
		if err != nil {
			return nil, err
		}
		features = append(features, more...)
	}

	var routes []route
	loose := route{name: looseName, loose: true, usualDatum: W84}
	// Circles are written as points, and are waypoints only for whoever asks for those.
	hasAreas := options.Name == "" && slices.ContainsFunc(features, geoObject.isCircle)
	var tally routeTally
	for i, feature := range features {
		// Read once, however many parts share them.
		properties := sync.OnceValues(feature.routeProperties)
		for _, part := range feature.Geometry.parts() {
			switch label := fmt.Sprintf("feature %d", i+1); part.Type {
			case "LineString", "MultiLineString":
				lines := geoJSONRoutes(label, properties, part)
				routes, err = append(routes, lines...), tally.count(lines...)
			case "Point", "MultiPoint":
				points := geoJSONRoutes(label, properties, part)
				loose.absorb(points)
				err = tally.countPoints(points...)
			case "Polygon", "MultiPolygon":
				hasAreas = true
			default:
				err = fmt.Errorf("%s: %.40q is not a GeoJSON geometry", label, part.Type)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if len(routes) == 0 && hasAreas {
		return nil, ErrHoldsZones
	}
	return append(routes, loose), nil
}

// absorb adds loose points, which must all share one datum.
func (r *route) absorb(points []route) {
	for _, more := range points {
		if len(r.stops) > 0 && len(more.stops) > 0 && more.datum != r.datum {
			more.flaw = fmt.Errorf("%s: its height has another datum than the points before it", more.stops[0].item)
		}
		r.stops, r.datum, r.flaw = append(r.stops, more.stops...), more.datum, cmp.Or(r.flaw, more.flaw)
	}
}

// geoJSONRoutes gives a route for each unbroken line of a geometry.
func geoJSONRoutes(label string, readProperties func() (routeProperties, error), geometry geoObject) []route {
	line := route{usualDatum: W84}
	flawed := func(err error) []route {
		line.flaw = fmt.Errorf("%s: %w", label, err)
		return []route{line}
	}
	properties, err := readProperties()
	if line.name = string(properties.Name); err != nil {
		return flawed(err)
	}
	shape, err := geometry.shape()
	if err != nil {
		return flawed(err)
	}
	for position := range slices.Chunk(shape.FlatCoords(), shape.Stride()) {
		line.stops = append(line.stops, stopAt(fmt.Sprintf("%s, point %d", label, len(line.stops)+1), position))
	}
	if err := properties.applyTo(&line); err != nil {
		return flawed(err)
	}

	// RFC 7946 cuts a line at the antimeridian, so parts that meet are one route.
	var routes []route
	stops, start := line.stops, 0
	for _, flatEnd := range shape.Ends() {
		end := flatEnd / shape.Stride()
		if geometry.Type == "MultiLineString" && end > start && end < len(stops) && distanceM(stops[end-1].Point, stops[end].Point) > 0.01 {
			line.stops, start = stops[start:end], end
			routes = append(routes, line)
		}
	}
	line.stops = stops[start:]
	return append(routes, line)
}

// stopAt reads a position of GeoJSON or KML: longitude, latitude and perhaps a height.
func stopAt(item string, position []float64) stop {
	s := stop{item: item, Point: Point{Lat: position[1], Lon: position[0]}}
	if len(position) > 2 {
		s.altM = &position[2]
	}
	return s
}

func (p routeProperties) applyTo(line *route) (err error) {
	if line.datum, err = parseDatum(string(p.AltitudeReference)); err != nil {
		return err
	}
	if p.GroundAltM != "" {
		groundAltM, err := parseNumber(string(p.GroundAltM))
		if err != nil {
			return fmt.Errorf("ground_alt_m: %w", err)
		}
		line.groundAltM = &groundAltM
	}

	times := p.times
	if len(times) == 0 && len(line.stops) == 1 && p.Time != "" {
		times = []scalar{p.Time}
	}
	if len(times) > 0 && len(times) != len(line.stops) {
		return fmt.Errorf("it has %d times for %d points", len(times), len(line.stops))
	}
	for i, text := range times {
		if line.stops[i].at, err = parseOptionalTime(string(text)); err != nil {
			return fmt.Errorf("point %d: %w", i+1, err)
		}
	}
	return nil
}
