package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// kmlFolder is the root, a Document or a Folder. The lists hold pointers, since a list that grows is briefly in memory twice.
type kmlFolder struct {
	Name       string          `xml:"name"`
	Documents  []*kmlFolder    `xml:"Document"`
	Folders    []*kmlFolder    `xml:"Folder"`
	Placemarks []*kmlPlacemark `xml:"Placemark"`
}

// kmlPlacemark is a Placemark, or a group of geometries inside one.
type kmlPlacemark struct {
	Name         string          `xml:"name"`
	AltitudeMode string          `xml:"altitudeMode"`
	Points       []*kmlGeometry  `xml:"Point"`
	Lines        []*kmlGeometry  `xml:"LineString"`
	Tracks       []*kmlGeometry  `xml:"Track"`
	Polygons     []struct{}      `xml:"Polygon"`
	Groups       []*kmlPlacemark `xml:"MultiGeometry"`
	TrackGroups  []*kmlPlacemark `xml:"MultiTrack"`
}

type kmlGeometry struct {
	AltitudeMode string   `xml:"altitudeMode"`
	Coordinates  string   `xml:"coordinates"`
	TrackCoords  []string `xml:"coord"`
	TrackTimes   []string `xml:"when"`
}

type kmlReader struct {
	routes   []route
	loose    route
	tally    routeTally
	hasAreas bool
	// err ends the reading of a file that holds too much.
	err error
}

func readKML(text []byte, options Options) ([]route, error) {
	var root kmlFolder
	if err := geofile.NewXMLDecoder(text).Decode(&root); err != nil {
		return nil, fmt.Errorf("the KML is not well-formed: %w", err)
	}
	reader := kmlReader{loose: route{name: looseName, loose: true}}
	reader.readFolder(&root)
	if reader.hasAreas && len(reader.routes) == 0 && options.Name == "" {
		return nil, ErrHoldsZones
	}
	return append(reader.routes, reader.loose), reader.err
}

func (r *kmlReader) readFolder(folder *kmlFolder) {
	for _, placemark := range folder.Placemarks {
		r.readPlacemark(placemark, route{name: strings.TrimSpace(placemark.Name), folder: strings.TrimSpace(folder.Name)})
	}
	for _, child := range slices.Concat(folder.Documents, folder.Folders) {
		r.readFolder(child)
	}
}

func (r *kmlReader) readPlacemark(placemark *kmlPlacemark, named route) {
	if r.err != nil {
		return
	}
	r.hasAreas = r.hasAreas || len(placemark.Polygons) > 0
	for _, line := range slices.Concat(placemark.Lines, placemark.Tracks) {
		line.AltitudeMode = cmp.Or(line.AltitudeMode, placemark.AltitudeMode)
		read := line.asRoute(named)
		if r.err = r.tally.count(read); r.err != nil {
			return
		}
		r.routes = append(r.routes, read)
	}
	for _, point := range placemark.Points {
		read := point.asRoute(named)
		if r.err = r.tally.countPoints(read); r.err != nil {
			return
		}
		r.loose.absorb([]route{read})
	}
	for _, group := range slices.Concat(placemark.Groups, placemark.TrackGroups) {
		r.readPlacemark(group, named)
	}
}

// spacedComma matches the spaces that KML forbids inside a tuple, but that Google Earth accepts.
var spacedComma = regexp.MustCompile(`\s*,\s*`)

var spaces = regexp.MustCompile(`\s+`)

func (g kmlGeometry) asRoute(line route) route {
	mode := strings.TrimSpace(g.AltitudeMode)
	switch mode {
	case "absolute":
		line.datum = geofile.AMSL
	case "relativeToGround", "relativeToSeaFloor":
		line.datum = geofile.AboveTerrain
	}

	// Counting first keeps too long a line from being split. A tuple has at most five words and three commas.
	if words, commas := countWords(g.Coordinates), strings.Count(g.Coordinates, ","); max(words/5, commas/3) > geofile.MaxPoints {
		line.flaw = errTooManyPoints
		return line
	}
	tuples := strings.Fields(spacedComma.ReplaceAllString(g.Coordinates, ","))
	for _, coord := range g.TrackCoords {
		tuples = append(tuples, spaces.ReplaceAllString(strings.TrimSpace(coord), ","))
	}
	if len(tuples) > geofile.MaxPoints {
		line.flaw = errTooManyPoints
		return line
	}
	if len(g.TrackTimes) > 0 && len(g.TrackTimes) != len(tuples) {
		line.flaw = fmt.Errorf("placemark %.60q has %d times for %d points", line.name, len(g.TrackTimes), len(tuples))
		return line
	}
	for i, tuple := range tuples {
		item := fmt.Sprintf("placemark %.60q, point %d", line.name, i+1)
		s, err := parseKMLTuple(item, tuple)
		if err == nil && len(g.TrackTimes) > 0 {
			s.at, err = geofile.ParseOptionalTime(g.TrackTimes[i])
		}
		if err != nil {
			line.flaw = fmt.Errorf("%s: %w", item, err)
			return line
		}
		if clampedToGround := line.datum == ""; clampedToGround {
			s.altM = nil
		}
		line.stops = append(line.stops, s)
	}
	return line
}

func countWords(text string) (words int) {
	for range strings.FieldsSeq(text) {
		words++
	}
	return words
}

func parseKMLTuple(item, tuple string) (stop, error) {
	fields := strings.SplitN(strings.TrimSuffix(tuple, ","), ",", 4)
	if len(fields) != 2 && len(fields) != 3 {
		return stop{}, errors.New("a position must be longitude,latitude or longitude,latitude,altitude")
	}
	position := make([]float64, len(fields))
	for i, field := range fields {
		var err error
		if position[i], err = geofile.ParseNumber(field); err != nil {
			return stop{}, err
		}
	}
	return stopAt(item, position), nil
}
