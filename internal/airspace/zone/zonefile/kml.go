package zonefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// kmlFolder is the root, a Document or a Folder. The lists hold pointers, since a list that grows is briefly in memory twice.
type kmlFolder struct {
	Documents    []*kmlFolder    `xml:"Document"`
	Folders      []*kmlFolder    `xml:"Folder"`
	Placemarks   []*kmlPlacemark `xml:"Placemark"`
	NetworkLinks []struct{}      `xml:"NetworkLink"`
}

type kmlPlacemark struct {
	Name        string     `xml:"name"`
	Description string     `xml:"description"`
	Begin       string     `xml:"TimeSpan>begin"`
	End         string     `xml:"TimeSpan>end"`
	Data        []kmlField `xml:"ExtendedData>Data"`
	SchemaData  []kmlField `xml:"ExtendedData>SchemaData>SimpleData"`
	kmlShapes
}

// kmlField has its value in an element or, under a schema, as its own text.
type kmlField struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value"`
	Text  string `xml:",chardata"`
}

// kmlFields are the extended data that mean what the GeoJSON properties of the same names do.
var kmlFields = []string{
	"identifier", "name", "message", "restriction", "lower_m", "upper_m", "altitude_reference",
	"uomdimensions", "lowerlimit", "lowerverticalreference", "upperlimit", "upperverticalreference",
	"ceiling", "map_eff", "apt1_faaid", "apt1_icao", "apt1_name",
}

// readKML makes a zone of each placemark that encloses an area, by way of a GeoJSON feature.
func (r *zoneReader) readKML(text []byte) error {
	var root kmlFolder
	if err := geofile.NewXMLDecoder(text).Decode(&root); err != nil {
		return fmt.Errorf("the KML is not well-formed: %w", err)
	}
	placemarks, err := root.appendPlacemarks(nil)
	if err != nil {
		return err
	}
	var skipped []string
	for i, placemark := range placemarks {
		polygons := placemark.areas()
		if len(polygons) == 0 {
			skipped = append(skipped, fmt.Sprintf("%.60s", cmp.Or(strings.TrimSpace(placemark.Name), fmt.Sprint("placemark ", i+1))))
		} else if err := r.add(r.placemarkZone(placemark, polygons)); err != nil {
			return err
		}
	}
	r.note(skipped, "a point or an open line encloses no area, so it is left out")
	return nil
}

func (f kmlFolder) appendPlacemarks(all []*kmlPlacemark) (_ []*kmlPlacemark, err error) {
	if len(f.NetworkLinks) > 0 {
		return nil, errors.New("the KML links to another file, whose zones would be missed: import the file that its NetworkLink names")
	}
	all = append(all, f.Placemarks...)
	for _, child := range slices.Concat(f.Documents, f.Folders) {
		if all, err = child.appendPlacemarks(all); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r *zoneReader) placemarkZone(placemark *kmlPlacemark, polygons []kmlPolygon) (zone.Zone, error) {
	named := zone.Zone{Name: strings.TrimSpace(placemark.Name)}
	solid, err := solidOf(polygons)
	if err != nil {
		return named, err
	}
	properties := placemark.properties()
	statesLimits := slices.ContainsFunc([]string{"lower_m", "upper_m", "lowerlimit", "upperlimit", "map_eff"}, func(name string) bool { return properties[name] != "" })
	if lowerM, upperM, isSolid := solid.limits(); isSolid && !statesLimits {
		properties["lower_m"], properties["upper_m"], properties["altitude_reference"] = lowerM, upperM, solid.reference
		r.warn(drawnHeights)
	}
	feature := geofile.Object{Geometry: &geofile.Object{Type: "MultiPolygon"}}
	if feature.Geometry.Coordinates, err = json.Marshal(solid.footprints); err != nil {
		return named, err
	}
	if feature.Properties, err = json.Marshal(properties); err != nil {
		return named, err
	}
	return r.featureZone(feature)
}

var htmlTag = regexp.MustCompile(`<[^>]*>`)

func (p kmlPlacemark) properties() map[string]string {
	const maxMessageRunes = 1000
	description := strings.Join(strings.Fields(htmlTag.ReplaceAllString(p.Description, " ")), " ")
	properties := map[string]string{
		"name": strings.TrimSpace(p.Name), "message": fmt.Sprintf("%.*s", maxMessageRunes, description),
		// A day begins 14 hours early in the easternmost time zone, and ends 12 hours late in the westernmost.
		"start": widenDate(p.Begin, -14*time.Hour), "end": widenDate(p.End, (24+12)*time.Hour),
	}
	for _, field := range slices.Concat(p.Data, p.SchemaData) {
		name, value := strings.ToLower(field.Name), strings.TrimSpace(cmp.Or(field.Value, field.Text))
		if value != "" && slices.Contains(kmlFields, name) {
			properties[name] = value
		}
	}
	// KML has no standard for it, so a restriction in a publisher's own words prohibits flight.
	if _, known := restrictionNames[strings.ToUpper(properties["restriction"])]; !known {
		delete(properties, "restriction")
	}
	return properties
}

// widenDate turns a date, which names no time zone, into an instant. Other text is left as it is.
func widenDate(text string, shift time.Duration) string {
	date, err := time.Parse(time.DateOnly, strings.TrimSpace(text))
	if err != nil {
		return text
	}
	return date.Add(shift).Format(time.RFC3339)
}
