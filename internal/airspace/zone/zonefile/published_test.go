package zonefile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

const (
	kmlRing = `<outerBoundaryIs><LinearRing><coordinates>8.54,47.39,H 8.541, 47.39, H
		8.541,47.391,H 8.54,47.39,H</coordinates></LinearRing></outerBoundaryIs>`

	sampleFacilityMap = `{"type": "FeatureCollection", "features": [{"type": "Feature", "id": 31,
		"properties": {"OBJECTID": 31, "CEILING": 200, "UNIT": "Feet", "MAP_EFF": "7/10/2025", "APT1_FAAID": "XYZ", "APT1_NAME": "Example Field"},
		"geometry": {"type": "Polygon", "coordinates": [[[-97.5, 38.2], [-97.4917, 38.2], [-97.4917, 38.2083], [-97.5, 38.2083], [-97.5, 38.2]]]}}]}`
)

var sampleKML = kmlOf(`<name>Mast</name><description><![CDATA[<b>No</b> flying]]></description>` + kmlPolygonAt(90, "relativeToGround", true))

func kmlOf(placemarks ...string) string {
	return `<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder><Placemark>` +
		strings.Join(placemarks, "</Placemark><Placemark>") + `</Placemark></Folder></Document></kml>`
}

func kmlPolygonAt(heightM int, mode string, extruded bool) string {
	return fmt.Sprintf(`<Polygon><extrude>%v</extrude><altitudeMode>%s</altitudeMode>%s</Polygon>`,
		extruded, mode, strings.ReplaceAll(kmlRing, "H", fmt.Sprint(heightM)))
}

// heightsOf describes a zone's layers, to the metre.
func heightsOf(z zone.Zone) string {
	var layers []string
	for _, layer := range z.Layers {
		var words []string
		for i, limit := range []*float64{layer.LowerM, layer.LowerAGLM, layer.UpperM, layer.UpperAGLM, layer.CeilingAGLM} {
			if limit != nil {
				words = append(words, fmt.Sprintf([]string{"from %.0f W84", "from %.0f AGL", "to %.0f W84", "to %.0f AGL", "ceiling %.0f"}[i], *limit))
			}
		}
		layers = append(layers, strings.Join(words, " "))
	}
	return strings.Join(layers, "; ")
}

func TestLimitsAreReadWhereverThePublisherPutThem(t *testing.T) {
	wall := `<Polygon><altitudeMode>absolute</altitudeMode><outerBoundaryIs><LinearRing><coordinates>
		8.54,47.39,600 8.541,47.39,600 8.541,47.39,900 8.54,47.39,900 8.54,47.39,600</coordinates></LinearRing></outerBoundaryIs></Polygon>`
	elsewhere := strings.NewReplacer("8.54", "8.55").Replace
	edge := strings.NewReplacer("<outerBoundaryIs>", "", "</outerBoundaryIs>", "", "LinearRing", "LineString", "H", "0").Replace(kmlRing)
	fence := strings.NewReplacer("<coordinates>", "<extrude>1</extrude><altitudeMode>absolute</altitudeMode><coordinates>", ",0", ",900").Replace(edge)
	_, err := Read([]byte(kmlOf(`<MultiGeometry>` + kmlPolygonAt(0, "", false) + strings.Repeat(elsewhere(wall), 3) + `</MultiGeometry>`)))
	expectMention(t, err, "no floor or roof")
	limits := `"uomDimensions": "FT", "lowerLimit": 0, "lowerVerticalReference": "AGL", "upperLimit": 400, "upperVerticalReference": "AGL"`
	for _, test := range []struct{ file, want string }{
		{plainZone(limits), "to 122 AGL"},
		{plainZone(`"geometry": {` + limits + `}`), "to 122 AGL"},
		{plainZone(`"geometry": [{` + limits + `}, {"lowerLimit": 900, "lowerVerticalReference": "AMSL"}]`), "to 122 AGL; from 947 W84"},
		{`{"type": "Feature", "geometry": null, "properties": {"geometry": [{` + limits + `,
			"horizontalProjection": {"type": "Circle", "center": [8, 47], "radius": 90}}]}}`, "to 122 AGL"},
		{plainZone(`"geometry": "polygon", "ceiling": 50`), ""},
		{plainZone(`"lower_m": 120, "upper_m": 300, "altitude_reference": "AGL"`), "from 120 AGL to 300 AGL"},
		{sampleFacilityMap, "ceiling 61"},

		{sampleKML, "to 90 AGL"},
		{kmlOf(kmlPolygonAt(900, "absolute", true)), "to 947 W84"},
		{kmlOf(kmlPolygonAt(900, "absolute", false)), ""},
		{kmlOf(kmlPolygonAt(900, "clampToGround", true)), ""},
		{kmlOf(kmlPolygonAt(0, "relativeToGround", true)), ""},
		{kmlOf(`<MultiGeometry>` + kmlPolygonAt(600, "absolute", false) + wall + kmlPolygonAt(900, "absolute", false) + `</MultiGeometry>`), "from 647 W84 to 947 W84"},
		{kmlOf(`<MultiGeometry>` + kmlPolygonAt(60, "relativeToGround", true) + kmlPolygonAt(900, "absolute", true) + `</MultiGeometry>`), ""},
		{kmlOf(`<MultiGeometry>` + kmlPolygonAt(900, "absolute", true) + elsewhere(kmlPolygonAt(800, "absolute", true)) + `</MultiGeometry>`), "to 947 W84; to 947 W84"},
		{kmlOf(`<MultiGeometry>` + kmlPolygonAt(900, "absolute", true) + elsewhere(kmlPolygonAt(800, "absolute", false)) + `</MultiGeometry>`), "; "},
		{kmlOf(`<MultiGeometry>` + kmlPolygonAt(900, "absolute", true) + edge + `</MultiGeometry>`), "to 947 W84"},
		{kmlOf(`<MultiGeometry>` + kmlPolygonAt(550, "absolute", true) + fence + `</MultiGeometry>`), "to 947 W84"},
		{kmlOf(`<MultiGeometry>` + kmlPolygonAt(900, "absolute", true) + elsewhere(edge) + `</MultiGeometry>`), "; "},
		{kmlOf(`<ExtendedData><Data name="upperLimit"><value>150</value></Data><Data name="upperVerticalReference"><value>AGL</value></Data>
			<Data name="restriction"><value>No drones</value></Data></ExtendedData>` + kmlPolygonAt(20, "relativeToGround", true)), "to 150 AGL"},
		{kmlOf(`<ExtendedData><SchemaData><SimpleData name="CEILING">100</SimpleData><SimpleData name="APT1_FAAID">XYZ</SimpleData>
			</SchemaData></ExtendedData>` + kmlPolygonAt(0, "", false)), "ceiling 30"},
		{kmlOf(`<LineString><coordinates>8,47 8.001,47 8.001,47.001 8,47</coordinates></LineString>`), ""},
	} {
		if zones := mustRead(t, test.file).Zones; len(zones) != 1 || !zones[0].Blocks() || heightsOf(zones[0]) != test.want {
			t.Errorf("got %q, want %q, for %s", heightsOf(zones[0]), test.want, test.file)
		}
	}
}

func TestAFacilityMapCellKeepsItsIdentifierFromOneEditionToTheNext(t *testing.T) {
	for _, edition := range []string{sampleFacilityMap, strings.ReplaceAll(sampleFacilityMap, "31", "77")} {
		read := mustRead(t, edition)
		z := read.Zones[0]
		if read.Format != FormatFacilityMap || z.Identifier != "UASFM 38.2000,-97.5000" || z.Name != "Example Field, 200 ft" || z.Restriction != zone.NeedsAuthorisation {
			t.Errorf("got %+v", read)
		}
	}
}

func TestAZoneOverTheRestOfTheWorldClosesTheBorder(t *testing.T) {
	read := mustRead(t, `{"type": "Polygon", "coordinates": [[[-180, -90], [180, -90], [180, 90], [-180, 90]], [[6, 46], [10, 46], [10, 48], [6, 48]]]}`)
	expectMention(t, read.Notes, "rest of the world")
	area, err := read.Zones[0].Layers[0].Area()
	if err != nil {
		t.Fatal(err)
	}
	for place, want := range map[zone.Point]bool{
		{Lat: 47, Lon: 8}: false, {Lat: 48.001, Lon: 8}: true, {Lat: 47, Lon: 11.3}: true, {Lat: 45.2, Lon: 8}: true, {Lat: 40, Lon: 8}: false,
	} {
		if area.Intersects(geometry.Area{Centre: place.Ground()}) != want {
			t.Errorf("want %v closed = %v", place, want)
		}
	}
}

func TestKMLInAKMZ(t *testing.T) {
	hole := `<innerBoundaryIs><LinearRing><coordinates>8.5407,47.3901 8.5409,47.3901 8.5409,47.3903</coordinates></LinearRing></innerBoundaryIs></Polygon>`
	kml := kmlOf(`<name>Fair</name><description>&lt;p&gt;Ask  first&lt;/p&gt;</description><TimeSpan><begin>2027-01-05</begin><end>2027-01-06T12:00:00Z</end></TimeSpan>`+
		strings.Replace(kmlPolygonAt(0, "", false), "</Polygon>", hole, 1), `<name>Label</name><Point><coordinates>8,47</coordinates></Point>`)
	var kmz bytes.Buffer
	archive := zip.NewWriter(&kmz)
	entry, err := archive.Create("doc.kml")
	if err == nil {
		_, err = entry.Write([]byte(kml))
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}

	read := mustRead(t, kmz.String())
	z := read.Zones[0]
	if len(read.Zones) != 1 || z.Identifier != "Fair" || z.Message != "Ask first" || len(z.Layers[0].Outline) != 3 || len(z.Layers[0].Holes) != 1 {
		t.Errorf("got %+v", read.Zones)
	}
	expectMention(t, z.Periods, "2027-01-04 10:00:00 +0000 UTC 2027-01-06 12:00:00")
	expectMention(t, read.Notes, "Label: a point or an open line")
}

func TestFaultyPublishedFilesAreRefused(t *testing.T) {
	for _, test := range []struct{ file, want string }{
		{strings.Replace(sampleFacilityMap, "200", "null", 1), "CEILING"},
		{strings.Replace(sampleFacilityMap, "200", "-1", 1), "ceiling is below the ground"},
		{strings.Replace(sampleKML, "47.391", "north", 1), `zone 1 (Mast): point 3: "north" is not a number`},
		{strings.Replace(sampleKML, "<Folder>", "<NetworkLink/><Folder>", 1), "links to another file"},
		{sampleKML[:len(sampleKML)-20], "not well-formed"},
		{kmlOf(`<Polygon/>`), "no coordinates"},
		{kmlOf(`<Point><coordinates>8,47</coordinates></Point>`), "holds no geozones"},
	} {
		_, err := Read([]byte(test.file))
		expectMention(t, err, test.want)
	}
}
