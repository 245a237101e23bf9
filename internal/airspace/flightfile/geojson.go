package flightfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// routeProperties are the properties of a feature that bear on a route.
type routeProperties struct {
	Name, Title       geofile.Label
	AltitudeReference geofile.Scalar `json:"altitude_reference"`
	GroundAltM        geofile.Scalar `json:"ground_alt_m"`
	Time              geofile.Scalar
	// Converters from GPX and KML put a line's times under one of these.
	Times, CoordTimes    json.RawMessage
	CoordinateProperties struct{ Times json.RawMessage }

	// times are those of whichever list was given.
	times []geofile.Scalar
}

func routePropertiesOf(o geofile.Object) (p routeProperties, err error) {
	if o.Properties != nil {
		if err := geofile.DecodeJSON(o.Properties, &p); err != nil {
			return routeProperties{}, err
		}
	}
	p.Name = geofile.Label(strings.TrimSpace(cmp.Or(string(p.Name), string(p.Title), string(o.ID))))
	for _, listed := range []json.RawMessage{p.CoordinateProperties.Times, p.CoordTimes, p.Times} {
		byPart, err := geofile.DecodeOneOrMany[geofile.List[geofile.Scalar]](listed)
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
func isCircle(o geofile.Object) bool {
	return bytes.Contains(o.Properties, []byte(`"radius_m"`)) ||
		slices.ContainsFunc(o.Geometry.Parts(), func(part geofile.Object) bool { return part.CircleRadius() != "" })
}

func readGeoJSON(text []byte, options Options) ([]route, error) {
	objects, err := geofile.DecodeOneOrMany[geofile.Object](text)
	if err != nil {
		return nil, err
	}
	var features []geofile.Object
	for _, object := range objects {
		more, err := object.AllFeatures()
		if err != nil {
			return nil, err
		}
		features = append(features, more...)
	}

	var routes []route
	loose := route{name: looseName, loose: true, usualDatum: geofile.W84}
	// Circles are written as points, and are waypoints only for whoever asks for those.
	hasAreas := options.Name == "" && slices.ContainsFunc(features, isCircle)
	var tally routeTally
	for i, feature := range features {
		// Read once, however many parts share them.
		properties := sync.OnceValues(func() (routeProperties, error) { return routePropertiesOf(feature) })
		for _, part := range feature.Geometry.Parts() {
			switch label := fmt.Sprintf("feature %d", i+1); part.Type {
			case "LineString", "MultiLineString":
				lines := geoJSONRoutes(label, properties, part)
				for i := range lines {
					lines[i].properties = feature.Properties
				}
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
func geoJSONRoutes(label string, readProperties func() (routeProperties, error), geometry geofile.Object) []route {
	line := route{usualDatum: geofile.W84}
	flawed := func(err error) []route {
		line.flaw = fmt.Errorf("%s: %w", label, err)
		return []route{line}
	}
	properties, err := readProperties()
	if line.name = string(properties.Name); err != nil {
		return flawed(err)
	}
	shape, err := geometry.Shape()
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
		if geometry.Type == "MultiLineString" && end > start && end < len(stops) && stops[end-1].place().DistanceM(stops[end].place()) > negligibleM {
			line.stops, start = stops[start:end], end
			routes = append(routes, line)
		}
	}
	line.stops = stops[start:]
	return append(routes, line)
}

// stopAt reads a position of GeoJSON or KML: longitude, latitude and perhaps a height.
func stopAt(item string, position []float64) stop {
	s := stop{item: item, Point: zone.Point{Lat: position[1], Lon: position[0]}}
	if len(position) > 2 {
		s.altM = &position[2]
	}
	return s
}

func (p routeProperties) applyTo(line *route) (err error) {
	if line.datum, err = geofile.ParseDatum(string(p.AltitudeReference)); err != nil {
		return err
	}
	if p.GroundAltM != "" {
		groundAltM, err := geofile.ParseNumber(string(p.GroundAltM))
		if err != nil {
			return fmt.Errorf("ground_alt_m: %w", err)
		}
		line.groundAltM = &groundAltM
	}

	times := p.times
	if len(times) == 0 && len(line.stops) == 1 && p.Time != "" {
		times = []geofile.Scalar{p.Time}
	}
	if len(times) > 0 && len(times) != len(line.stops) {
		return fmt.Errorf("it has %d times for %d points", len(times), len(line.stops))
	}
	for i, text := range times {
		if line.stops[i].at, err = geofile.ParseOptionalTime(string(text)); err != nil {
			return fmt.Errorf("point %d: %w", i+1, err)
		}
	}
	return nil
}
