package zonefile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// kmlShapes are the geometries of a Placemark or a MultiGeometry.
type kmlShapes struct {
	Polygons []kmlPolygon `xml:"Polygon"`
	Rings    []kmlLine    `xml:"LinearRing"`
	Lines    []kmlLine    `xml:"LineString"`
	Groups   []*kmlShapes `xml:"MultiGeometry"`
}

type kmlPolygon struct {
	kmlHeightMode
	Outline string   `xml:"outerBoundaryIs>LinearRing>coordinates"`
	Holes   []string `xml:"innerBoundaryIs>LinearRing>coordinates"`
}

type kmlLine struct {
	kmlHeightMode
	Coordinates string `xml:"coordinates"`
}

type kmlHeightMode struct {
	AltitudeMode string `xml:"altitudeMode"`
	Extrude      string `xml:"extrude"`
}

func (m kmlHeightMode) isExtruded() bool {
	return slices.Contains([]string{"1", "true"}, strings.TrimSpace(m.Extrude))
}

// areas lists the polygons and the closed lines, which is how some publishers draw an outline.
// A line that only traces a polygon's edge is left out, since it would fill the polygon's holes.
func (s kmlShapes) areas() []kmlPolygon {
	polygons, outlines := s.appendAreas(nil, nil)
	if len(outlines) == 0 {
		return polygons
	}
	drawn := map[string]bool{}
	for _, polygon := range polygons {
		for _, ring := range polygon.rings() {
			drawn[cornersOf(ring)] = true
		}
	}
	return append(polygons, slices.DeleteFunc(outlines, func(line kmlPolygon) bool { return !line.isExtruded() && drawn[cornersOf(line.Outline)] })...)
}

func (p kmlPolygon) rings() []string { return append([]string{p.Outline}, p.Holes...) }

// cornersOf is equal for rings with the same corners, at whatever height. An unreadable ring is equal only to itself.
func cornersOf(text string) string {
	ring, _, err := parseRing(text)
	if err != nil {
		return text
	}
	slices.SortFunc(ring, func(a, b position) int { return slices.Compare(a[:], b[:]) })
	return fmt.Sprint(slices.Compact(ring))
}

func (s kmlShapes) appendAreas(polygons, outlines []kmlPolygon) (_, _ []kmlPolygon) {
	polygons = append(polygons, s.Polygons...)
	for _, line := range slices.Concat(s.Rings, slices.DeleteFunc(s.Lines, kmlLine.isOpen)) {
		outlines = append(outlines, kmlPolygon{kmlHeightMode: line.kmlHeightMode, Outline: line.Coordinates})
	}
	for _, group := range s.Groups {
		polygons, outlines = group.appendAreas(polygons, outlines)
	}
	return polygons, outlines
}

// isOpen is false of a line that cannot be read, so that its error is reported.
func (l kmlLine) isOpen() bool {
	ring, _, err := parseRing(l.Coordinates)
	return err == nil && (len(ring) < 4 || ring[0] != ring[len(ring)-1])
}

// position is a longitude and a latitude.
type position [2]float64

// spacedComma matches the spaces that KML forbids inside a tuple, but that Google Earth accepts.
var spacedComma = regexp.MustCompile(`\s*,\s*`)

func parseRing(text string) (ring []position, heightsM []float64, err error) {
	for tuple := range strings.FieldsSeq(spacedComma.ReplaceAllString(text, ",")) {
		if len(ring) == geofile.MaxPoints {
			return nil, nil, fmt.Errorf("a ring has more than %d points", geofile.MaxPoints)
		}
		fields := strings.SplitN(strings.TrimSuffix(tuple, ","), ",", 4)
		if len(fields) != 2 && len(fields) != 3 {
			return nil, nil, fmt.Errorf("point %d is not longitude,latitude or longitude,latitude,altitude", len(ring)+1)
		}
		var numbers [3]float64
		for i, field := range fields {
			if numbers[i], err = geofile.ParseNumber(field); err != nil {
				return nil, nil, fmt.Errorf("point %d: %w", len(ring)+1, err)
			}
		}
		ring, heightsM = append(ring, position{numbers[0], numbers[1]}), append(heightsM, numbers[2])
	}
	if len(ring) == 0 {
		return nil, nil, errors.New("a ring has no coordinates")
	}
	return ring, heightsM, nil
}
