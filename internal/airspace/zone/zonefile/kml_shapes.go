package zonefile

import (
	"errors"
	"fmt"
	"math"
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

// solid is what a placemark's polygons enclose together: one outline, or a floor, a roof and walls.
type solid struct {
	// footprints are the coordinates of a GeoJSON MultiPolygon.
	footprints  [][][]position
	lowM, highM float64
	// reference is what all the heights count from. It is blank if they mean nothing, or differ.
	reference string
	// extruded means that the shape is drawn down to the ground, and walled that it has upright faces.
	extruded, walled bool
	// hasFlatPart means that some corner is drawn at one height alone.
	hasFlatPart bool
}

var kmlReferences = map[string]string{"absolute": "AMSL", "relativeToGround": "AGL"}

func solidOf(polygons []kmlPolygon) (solid, error) {
	s := solid{lowM: math.Inf(1), highM: math.Inf(-1), reference: kmlReferences[strings.TrimSpace(polygons[0].AltitudeMode)]}
	var walls [][]position
	seen, firstHeightM, isTall := map[string]bool{}, map[position]float64{}, map[position]bool{}
	for _, polygon := range polygons {
		if kmlReferences[strings.TrimSpace(polygon.AltitudeMode)] != s.reference {
			s.reference = ""
		}
		extruded := polygon.isExtruded()
		s.extruded = s.extruded || extruded
		var rings [][]position
		for _, text := range polygon.rings() {
			ring, heightsM, err := parseRing(text)
			if err != nil {
				return s, err
			}
			for i, heightM := range heightsM {
				s.lowM, s.highM = min(s.lowM, heightM), max(s.highM, heightM)
				if _, known := firstHeightM[ring[i]]; !known {
					firstHeightM[ring[i]] = heightM
				}
				isTall[ring[i]] = isTall[ring[i]] || extruded || heightM != firstHeightM[ring[i]]
			}
			rings = append(rings, ring)
		}
		if key := fmt.Sprint(rings); isWall(rings[0]) {
			s.walled, walls = true, append(walls, rings[0])
		} else if !seen[key] {
			s.footprints, seen[key] = append(s.footprints, rings), true
		}
	}
	if len(s.footprints) == 0 {
		return s, errors.New("its outline has fewer than three corners")
	}
	if s.leavesOut(walls) {
		return s, errors.New("some of its walls have no floor or roof: draw that outline as a polygon")
	}
	s.hasFlatPart = slices.ContainsFunc(s.footprints, func(rings [][]position) bool {
		return slices.ContainsFunc(rings[0], func(corner position) bool { return !isTall[corner] })
	})
	return s, nil
}

// leavesOut reports whether enough walls stand apart from every footprint to enclose an area of their own.
func (s solid) leavesOut(walls [][]position) bool {
	isCovered := map[position]bool{}
	for _, rings := range s.footprints {
		for _, corner := range slices.Concat(rings...) {
			isCovered[corner] = true
		}
	}
	isApart := func(corner position) bool { return !isCovered[corner] }
	return len(slices.DeleteFunc(walls, func(wall []position) bool { return !slices.ContainsFunc(wall, isApart) })) >= 3
}

// isWall reports whether a ring stands on a line, so that it encloses no ground.
func isWall(ring []position) bool {
	places := map[position]bool{}
	for _, place := range ring {
		places[place] = true
	}
	return len(places) == 2
}

// limits gives the heights between which the shape is drawn, if it is drawn as a solid. A blank lower
// limit is the ground. A polygon that only floats says nothing of where its zone begins or ends.
func (s solid) limits() (lowerM, upperM string, isSolid bool) {
	switch {
	case s.reference == "" || s.highM <= 0 || s.hasFlatPart:
		return "", "", false
	case s.extruded || s.walled && s.lowM <= 0:
		return "", fmt.Sprint(s.highM), true
	default:
		return fmt.Sprint(s.lowM), fmt.Sprint(s.highM), s.walled && s.lowM < s.highM
	}
}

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
