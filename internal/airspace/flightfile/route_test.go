package flightfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone/zonefile"
)

func TestOneRouteReadsAlikeInEveryFormatHoweverItWasSaved(t *testing.T) {
	savings := map[string]func(string) string{
		"clean": func(text string) string { return text },
		"BOM":   func(text string) string { return "\ufeff" + text },
		"CRLF":  func(text string) string { return "\r\n" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n" },
		"UTF-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
	}
	for format, file := range map[geofile.Format]string{
		geofile.FormatGeoJSON: sampleGeoJSON, geofile.FormatKML: sampleKML,
		geofile.FormatGPX: sampleGPX, geofile.FormatCSV: sampleCSV, geofile.FormatRequest: sampleRequest,
	} {
		for saving, save := range savings {
			t.Run(string(format)+"/"+saving, func(t *testing.T) {
				mission := mustRead(t, save(file), sampleOptions)
				expectPath(t, mission, samplePath)
				if mission.Format != format || mission.Datum != geofile.AMSL || mission.PlanRequest()["time_uncertainty_s"] != 15 {
					t.Errorf("got %s, %v", mission.Format, mission.PlanRequest())
				}
			})
		}
	}
	expectPath(t, mustRead(t, kmzOf(t, "doc.kml", sampleKML), sampleOptions), samplePath)
}

func TestSpreadsheetsAsPeopleSaveThem(t *testing.T) {
	for name, file := range map[string]string{
		"semicolons and decimal commas": "sep=;\nLatitude;Longitude;Altitude\n47,0;8;500\n47,01;8;500,0\n47,01;8,01;520\n",
		"title, gaps, other columns":    "Bridge, day 2\n\nNo,Lng,Lat,Alt (m AMSL),Note\n1,8,47,500,\"a, b\"\n,,,,\n2,8,47.01,500\n3, 8.01, 47.01, 520,,,\n",
		"tabs and feet":                 "lat\tlon\taltitude(ft)\n47\t8\t1,640.42\n47.01\t8\t1640.42\n47.01\t8.01\t1706.04",
		"degrees and minutes":           "lat,lon,alt\n47°N,8°E,500\nN 47 0.6,E 8,500\n47°00'36\"N,8°0'36\"E,520\n",
		"units in cells, and totals":    "name,lat,lon,alt\na,47,8,500 m\nb,47.01,8,1640.42ft\nc,47.01,8.01,520\nTotal,1,24.01,2660\n",
		"aligned with spaces":           "lat    lon   alt\n47     8     500\n47.01  8     500\n47.01  8.01  520\n",
	} {
		t.Run(name, func(t *testing.T) { expectPath(t, mustRead(t, file, sampleOptions), samplePath) })
	}
}

func TestTimesSpeedsAndHeightsOfRoutes(t *testing.T) {
	hover := "lat,lon,alt_w84,time\n47,8,500,2027-01-05T12:00:00+02:00\n47,8,500,2027-01-05 10:01:00Z\n47.01,8,500,2027-01-05T10:02Z\n"
	for name, test := range map[string]struct {
		file    string
		options Options
		want    []spot
	}{
		"offsets are honoured and a hover is kept": {hover, Options{}, []spot{{47, 8, 500, 0}, {47, 8, 500, 60}, {47.01, 8, 500, 120}}},
		"a departure moves the file's times": {hover, Options{Depart: departure.Add(time.Hour)},
			[]spot{{47, 8, 500, 3600}, {47, 8, 500, 3660}, {47.01, 8, 500, 3720}}},
		"a speed keeps the hover": {hover, Options{SpeedMPS: 10}, []spot{{47, 8, 500, 0}, {47, 8, 500, 60}, {47.01, 8, 500, 171.2}}},
		"seconds of flight leave in a minute": {"lat,lon,alt_w84,t_s\n47,8,500,0\n47.01,8,500,90\n",
			Options{Now: departure.Add(-time.Minute)}, []spot{{47, 8, 500, 0}, {47.01, 8, 500, 90}}},
		"speeds and holds along the way": {"lat,lon,alt_rel,speed,hold\n47,8,50,20,4\n47.01,8,50,,\n", Options{Depart: departure, HomeAltM: new(450.0)},
			[]spot{{47, 8, 500, 0}, {47, 8, 500, 4}, {47.01, 8, 500, 59.6}}},
		"heights above the terrain": {"lat,lon,alt_agl,t\n47,8,50,0\n47.01,8,50,90\n", Options{Depart: departure, Ground: slope},
			[]spot{{47, 8, 500, 0}, {47.01, 8, 600, 90}}},
		"a level flight": {sampleGeoJSON, Options{Depart: departure, SpeedMPS: 10, AltM: new(600.0), Datum: geofile.W84},
			[]spot{{47, 8, 600, 0}, {47.01, 8, 600, 111.2}, {47.01, 8.01, 600, 187.2}}},
		"a line cut at the antimeridian is 223 m long": {
			`{"type": "MultiLineString", "coordinates": [[[179.999, 0, 90], [180, 0, 90]], [[-180, 0, 90], [-179.999, 0, 90]]]}`,
			Options{Depart: departure, SpeedMPS: 1}, []spot{{0, 179.999, 90, 0}, {0, 180, 90, 111.3}, {0, -179.999, 90, 222.6}}},
		"a KML track": {`<kml><Placemark><gx:Track><altitudeMode>absolute</altitudeMode><when>2027-01-05T10:00:00Z</when>
			<when>2027-01-05T10:01:30Z</when><gx:coord>8 47 500</gx:coord><gx:coord>8 47.01 500</gx:coord></gx:Track></Placemark></kml>`,
			Options{}, []spot{{47, 8, 500, 0}, {47.01, 8, 500, 90}}},
	} {
		t.Run(name, func(t *testing.T) { expectPath(t, mustRead(t, test.file, test.options), test.want) })
	}
}

func TestTheCallerNamesOneOfSeveralRoutes(t *testing.T) {
	other := `<Folder><name>Spare</name><Placemark><name>Broken</name><LineString><coordinates>x</coordinates></LineString></Placemark></Folder>`
	file := strings.Replace(sampleKML, "</Document>", other+"</Document>", 1)
	options := sampleOptions

	_, err := Read([]byte(file), options)
	expectMention(t, err, `2 routes: give --name "Loop" or "Broken"`)
	for _, options.Name = range []string{"loop", "#1"} {
		expectPath(t, mustRead(t, file, options), samplePath)
	}
	options.Name = "Spare"
	_, err = Read([]byte(file), options)
	expectMention(t, err, `placemark "Broken", point 1`)
}

func TestEverythingMissingIsAskedForAtOnce(t *testing.T) {
	_, err := Read([]byte(`{"type": "LineString", "coordinates": [[8, 47], [8, 47.01]]}`), Options{})
	missing, ok := errors.AsType[*flightmodel.IncompleteError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	var options []string
	for _, need := range missing.Needs {
		options = append(options, need.Option)
	}
	expectMention(t, options, "[alt altitude_reference speed]")
}

func TestRoutesThatCannotBePlacedAreRefusedWithTheItemAndTheCause(t *testing.T) {
	for _, test := range []struct{ file, want string }{
		{"", "empty"},
		{"hello", "not a QGroundControl plan"},
		{"{\n\"type\": ,}", "line 2 is not valid JSON"},
		{"[[8, 47], [8, 48]]", "not a QGroundControl plan"},
		{"[" + strings.Repeat("{},", geofile.MaxJSONEntries) + "{}]", "JSON objects"},
		{kmzOf(t, "doc.kml", strings.Repeat(" ", geofile.MaxKMLBytes+1)), "unpacks to more than"},
		{`{"vehicle": {"id": "a", "id": "b"}, "waypoints": []}`, `"/vehicle/id" is given twice`},
		{`{"volume": {"altitude_lower": 1, "altitude_lower": 2}}`, `"/volume/altitude_lower" is given twice`},
		{"<kml><Placemark><Polygon/></Placemark></kml>", "zones import"},
		{"<html></html>", "root element is <html>"},
		{kmzOf(t, "sheet.xml", "<x/>"), "holds no KML"},
		{strings.Replace(sampleKML, "<altitudeMode>absolute</altitudeMode>", "", 1), "no usable height: give --alt"},
		{strings.Replace(sampleKML, "absolute", "relativeToGround", 1), "no terrain data"},
		{sampleGPX, "does not say what its heights count from"},
		{`<gpx><wpt lat="1" lon="1"/><wpt lat="2" lon="2"/></gpx>`, `loose points, not a path, and they are flown in file order only if you ask: give --name "waypoints"`},
		{strings.Replace(sampleGPX, `<trkpt lat="47.01" lon="8">`, `</trkseg><trkseg><trkpt lat="47.01" lon="8">`, 1), `give --name "#1" or "#2"`},
		{`{"type": "LineString", "coordinates": [[47, 122, 9], [47, 123, 9]]}`, "feature 1, point 1: latitude 122"},
		{`{"type": "LineString", "coordinates": [[8, 47, 0], [8, 48, 0]]}`, "every height in the file is 0"},
		{`{"type": "LineString", "coordinates": [[8, 47, 9], [8, null, 9]]}`, "missing coordinates"},
		{`{"type": "LineString", "coordinates": [[8, 47, 9], [8, 48]]}`, "some positions have a height"},
		{`{"type": "LineString", "crs": {"properties": {"name": "EPSG:2056"}}, "coordinates": [[8, 47], [8, 48]]}`, "EPSG:2056"},
		{`{"type": "Polygon", "coordinates": [[[8, 47], [9, 47], [9, 48]]]}`, "zones import"},
		{`{"type": "Feature", "properties": {"radius_m": 50}, "geometry": {"type": "Point", "coordinates": [8, 47]}}`, "zones import"},
		{`{"type": "Feature", "geometry": {"type": "Point", "coordinates": [8, 47], "extent": {"radius": 50}}}`, "zones import"},
		{"lat,lon,alt_amsl,time\n47,8,500,2027-01-05T10:00:00\n", "line 2: time: the time \"2027-01-05T10:00:00\" has no UTC offset"},
		{"lat,lon,alt_amsl,time\n47,8,500,20\n47.1,8,500,10\n", "line 3: its time is not after that of line 2"},
		{"lat,lon,alt_amsl\n47,8,500\n47.1,8,\n", "line 3 has no usable height"},
		{"lat,lon,alt_amsl\n47,8,\"1,200\"\n", "could be a fraction or thousands"},
		{"lat,lon,alt_amsl\n47,1,8,2,500\n", "line 2 has 5 cells"},
		{"lat,lon,alt_amsl_m\n47,8,500 ft\n", "not in the header's unit"},
		{"lat,lon,alt_agl\n47,8,50\n47.1,8,50\n", "no terrain data"},
		{"lat,lon,alt (furlongs)\n47,8,50\n", "unit is not understood"},
		{"lat,lon,alt,elevation\n47,8,50,450\n", "both hold the altitude"},
		{"lat,lon,alt_amsl\n47,8,500\n", "only one point"},
	} {
		_, err := Read([]byte(test.file), Options{Depart: departure})
		expectMention(t, err, test.want)
	}
	_, err := Read([]byte(sampleKML), Options{SpeedMPS: 10, Datum: geofile.W84})
	expectMention(t, err, "count from AMSL, but --altitude-reference says W84")
}

func TestARequestKeepsItsSettingsButDoesNotCommitItself(t *testing.T) {
	request := mustRead(t, sampleRequest, sampleOptions).PlanRequest()
	expectMention(t, fmt.Sprintf("%s", request["vehicle"]), "K-7")
	if _, commits := request["commit"]; commits {
		t.Error("the file asked for a commit and got one")
	}
}

const sampleVolume = `{"volume": {"outline_circle": {"center": {"lat": 47, "lng": 8}, "radius": {"value": 50, "units": "M"}}},
	"time_start": {"value": "2020-06-09T16:58:00.00Z", "format": "RFC3339"}, "time_end": {"value": "2020-06-09T17:02:00Z", "format": "RFC3339"}}`

func TestVolumesAreFoundInAnyMessageAndMovedInTime(t *testing.T) {
	for _, wrapper := range []string{`%s`, `[%s]`, `{"extents": [%s], "key": []}`, `{"operational_intent": {"details": {"volumes": [%s]}}}`} {
		request, err := json.Marshal(mustRead(t, fmt.Sprintf(wrapper, sampleVolume), Options{Depart: departure}).PlanRequest())
		if err != nil {
			t.Fatal(err)
		}
		expectMention(t, string(request), `{"volumes":[{"volume":{"outline_circle"`)
		expectMention(t, string(request), `"time_end":{"value":"2027-01-05T10:04:00Z"`)
	}
}

func TestAMissionHoldsNoZones(t *testing.T) {
	for _, file := range []string{sampleGeoJSON, samplePlan, sampleKML, sampleCSV} {
		if _, err := zonefile.Read([]byte(file)); !errors.Is(err, zonefile.ErrNoZones) {
			t.Errorf("got %v for %.40s", err, file)
		}
	}
}

// slope is ground that is at 450 m at 47° N, and 100 m higher for each hundredth of a degree north.
func slope(lat, _ float64) (float64, bool) {
	return 450 + (lat-47)*10_000, true
}

func TestARouteWithManyCornersOutgrowsItsUsualUncertainty(t *testing.T) {
	file := "lat,lon,alt\n"
	for line := range 20 {
		file += fmt.Sprintf("47,%v,500\n47.001,%[1]v,500\n", 8+float64(line)/1000)
	}
	line := mustRead(t, file, sampleOptions).Waypoints
	if first, last := line[1].TimeUncertaintyS, line[len(line)-1].TimeUncertaintyS; first != 0 || last < 60 {
		t.Errorf("the uncertainty goes from %v to %v s", first, last)
	}
}
