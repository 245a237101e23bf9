package zonefile

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

const (
	triangle = `[[[8.54, 47.39], [8.55, 47.39], [8.55, 47.40], [8.54, 47.39]]]`

	sampleED269 = `{"title": "Test", "features": [
		{"identifier": "A", "name": "Field", "restriction": "REQ_AUTHORISATION", "reason": ["AIR_TRAFFIC"],
		 "applicability": [{"permanent": "YES", "startDateTime": "", "dailyPeriod": [{"day": [], "startTime": null}]}],
		 "geometry": [{"uomDimensions": "FT", "lowerLimit": "100", "lowerVerticalReference": "AGL", "upperLimit": 2000,
		   "upperVerticalReference": "AMSL", "horizontalProjection": {"type": "Circle", "center": [8.5456, 47.3978], "radius": "500"}}]},
		{"identifier": "A", "restriction": "NO_RESTRICTION",
		 "geometry": [{"upperLimit": null, "horizontalProjection": {"type": "Polygon", "coordinates": ` + triangle + `}}]}]}`

	sampleED318 = `{"type": "FeatureCollection", "metadata": {"validFrom": "2027-01-01T00:00:00Z"}, "features": [{"type": "Feature",
		"properties": {"identifier": 7, "name": [{"text": "Tower", "lang": "en"}], "type": "REQ_AUTHORIZATION",
		  "limitedApplicability": [{"endDateTime": "2027-01-12T00:00:00Z",
		    "schedule": [{"day": ["MON"], "startTime": "23:00:00+02:00", "endTime": "03:00:00+02:00"}]}]},
		"geometry": {"type": "GeometryCollection", "geometries": [
		  {"type": "Polygon", "coordinates": ` + triangle + `,
		   "layer": {"lower": 500, "lowerReference": "WGS84", "upper": 150, "upperReference": "AGL", "uom": "m"}},
		  {"type": "Point", "coordinates": [8.5, 47.4], "extent": {"subType": "Circle", "radius": 300},
		   "layer": {"lower": 0, "lowerReference": "AGL", "upper": 600, "upperReference": "WGS84"}}]}}]}`
)

func plainZone(properties string) string {
	return `{"type": "Feature", "properties": {` + properties + `}, "geometry": {"type": "Polygon", "coordinates": ` + triangle + `}}`
}

func mustRead(t *testing.T, file string) File {
	t.Helper()
	read, err := Read([]byte(file))
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestED269(t *testing.T) {
	for _, list := range []string{"features", "UASZoneList"} {
		read := mustRead(t, strings.Replace(sampleED269, "features", list, 1))
		if read.Format != geofile.FormatED269 || len(read.Zones) != 2 || !read.Zones[0].Blocks() || read.Zones[1].Blocks() {
			t.Fatalf("got %+v", read)
		}
		layer := read.Zones[0].Layers[0]
		if *layer.Circle != (zone.Circle{Center: zone.Point{Lat: 47.3978, Lon: 8.5456}, RadiusM: 500}) || layer.LowerM != nil || read.Zones[0].Periods != nil {
			t.Errorf("got %+v", read.Zones[0])
		}
		if want := 609.6 + 47.35; math.Abs(*layer.UpperM-want) > 0.1 {
			t.Errorf("2000 ft AMSL became %.2f m W84, want %.2f", *layer.UpperM, want)
		}
		expectMention(t, read.Notes, "A: a limit counts from the ground")
	}
}

func TestED318(t *testing.T) {
	read := mustRead(t, sampleED318)
	z := read.Zones[0]
	if read.Format != geofile.FormatED318 || z.Identifier != "7" || z.Name != "Tower" || z.Restriction != zone.NeedsAuthorisation {
		t.Errorf("got %+v", read)
	}
	polygon, circle := z.Layers[0], z.Layers[1]
	if len(polygon.Outline) != 3 || *polygon.LowerM != 500 || polygon.UpperM != nil || circle.Circle.RadiusM != 300 || *circle.UpperM != 600 {
		t.Errorf("got %+v", z.Layers)
	}
	expectMention(t, heightsOf(z), "from 500 W84 to 150 AGL; to 600 W84")
}

func TestSchedules(t *testing.T) {
	daily := func(window string) string { return plainZone(`"schedule": [{` + window + `}]`) }
	// 4 January 2027 is a Monday.
	from, to := time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC), time.Date(2027, 1, 13, 0, 0, 0, 0, time.UTC)
	for _, test := range []struct{ file, want string }{
		{sampleED318, "[Tue 00:00-Tue 01:00 Mon 21:00-Tue 00:00]"},
		{plainZone(`"type": "park"`), "[Tue 00:00-Wed 00:00]"},
		{plainZone(`"end": "2026-12-01T00:00:00Z"`), "[]"},
		{daily(`"day": "SUNDAY", "startTime": "08:00Z", "endTime": "23:59Z"`), "[Sun 08:00-Mon 00:00]"},
		{daily(`"day": ["SAT"], "startTime": "00:00:00-08:00", "endTime": "24:00:00-08:00"`), "[Sat 08:00-Sun 08:00]"},
		{daily(`"day": ["FRI"]`), "[Fri 00:00-Sat 00:00]"},
	} {
		var spans []string
		for _, span := range mustRead(t, test.file).Zones[0].ActiveSpans(from, to) {
			spans = append(spans, span.Start.Format("Mon 15:04")+"-"+span.End.Format("Mon 15:04"))
		}
		if got := fmt.Sprint(spans); got != test.want {
			t.Errorf("got %s, want %s, for %s", got, test.want, test.file)
		}
	}

	bySun := mustRead(t, daily(`"day": ["MON"], "startEvent": "SR", "endEvent": "SS"`))
	expectMention(t, bySun.Notes, "around the clock")
	if len(bySun.Zones[0].ActiveSpans(departure, departure)) == 0 {
		t.Error("a schedule that follows the sun left the zone open")
	}
}

func TestFaultyZonesRefuseTheFile(t *testing.T) {
	for _, test := range []struct{ file, want string }{
		{strings.Replace(sampleED318, `"2027-01-01T00:00:00Z"`, `{"not": "a time"}`, 1), "metadata.validFrom"},
		{strings.Replace(sampleED318, "REQ_AUTHORIZATION", "MAYBE", 1), `zone 1 (7): the restriction "MAYBE"`},
		{strings.Replace(sampleED318, "23:00:00+02:00", "23:00:00", 1), "not a time of day with a UTC offset"},
		{strings.Replace(sampleED318, `"radius": 300`, `"radius": -1`, 1), "geometry 2: a radius of -1 m"},
		{strings.Replace(sampleED269, `"FT"`, `"NM"`, 1), `the unit "NM"`},
		{strings.Replace(plainZone(""), "[8.54, 47.39]]]", "[8.55, 47.39]]]", 1), "zone 1 (zone-1): layer 1"},
		{plainZone(`"lower_m": 900, "upper_m": 100, "altitude_reference": "AMSL"`), "lower limit is above"},
		{plainZone(`"start": "2027-02-01T00:00:00Z", "end": "2027-01-01T00:00:00Z"`), "ends before it starts"},
		{plainZone(`"name": "a\u0000b"`), "NUL"},
		{`{"type": "FeatureCollection", "features": [` + plainZone("") + `, {"type": "Feature", "geometry": null}]}`, "zone 2 (zone-2): it has no geometry"},
	} {
		_, err := Read([]byte(test.file))
		expectMention(t, err, test.want)
	}
}

var departure = time.Date(2027, 1, 5, 10, 0, 0, 0, time.UTC)

func expectMention(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v\nwant a mention of %q", got, want)
	}
}
