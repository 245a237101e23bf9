package flightfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

var departure = time.Date(2027, 1, 5, 10, 0, 0, 0, time.UTC)

// One route in every format: due north from 47° N 8° E at 500 m AMSL, then east and up to 520 m.
const (
	sampleGeoJSON = `{"type": "FeatureCollection", "features": [{"type": "Feature", "properties": {"name": "Loop"},
		"geometry": {"type": "LineString", "coordinates": [[8, 47, 500], [8, 47.01, 500], [8.01, 47.01, 520]]}}]}`
	sampleWPL = "QGC WPL 110\n0\t1\t0\t16\t0\t0\t0\t0\t47\t8\t450\t1\n1\t0\t3\t16\t0\t0\t0\t0\t47\t8\t50\t1\n" +
		"2\t0\t0\t16\t0\t0\t0\t0\t47.01\t8\t500\t1\n3\t0\t3\t16\t0\t0\t0\t0\t47.01\t8.01\t70\t1\n"
	sampleKML = `<?xml version="1.0" encoding="UTF-8"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document><Placemark>
		<name>Loop</name><LineString><altitudeMode>absolute</altitudeMode>
		<coordinates>8,47,500 8, 47.01, 500
		8.01,47.01,520</coordinates></LineString></Placemark></Document></kml>`
	sampleGPX = `<gpx version="1.1"><wpt lat="1" lon="1"/><wpt lat="2" lon="2"/><trk><name>Loop</name><trkseg>
		<trkpt lat="47" lon="8"><ele>500</ele></trkpt><trkpt lat="47.01" lon="8"><ele>500</ele></trkpt>
		<trkpt lat="47.01" lon="8.01"><ele>520</ele></trkpt></trkseg></trk></gpx>`
	sampleCSV     = "lat,lon,alt\n47,8,500\n47.01,8,500\n47.01,8.01,520\n"
	sampleRequest = `{"vehicle": {"id": "K-7"}, "commit": true, "altitude_reference": "AMSL", "waypoints": [
		{"lat": 47, "lon": 8, "alt_m": 500}, {"lat": 47.01, "lon": 8, "alt_m": 500}, {"lat": 47.01, "lon": 8.01, "alt_m": 520}]}`
)

var (
	samplePlan = planOf(2, item(cmdWaypoint, 3, 0, 47, 8, 50), item(cmdWaypoint, 0, 0, 47.01, 8, 500),
		`{"type": "ComplexItem", "complexItemType": "survey", "TransectStyleComplexItem": {"Items": [`+
			item(206, 2, 25, 0, 0, 0)+`,`+item(cmdWaypoint, 3, 0, 47.01, 8.01, 70)+`]}}`)
	samplePath    = []spot{{47, 8, 500, 0}, {47.01, 8, 500, 111.2}, {47.01, 8.01, 520, 187.2}}
	sampleOptions = Options{Depart: departure, SpeedMPS: 10, Datum: geofile.AMSL}
	// copterOptions answer all that a WPL file is asked.
	copterOptions = Options{
		Depart: departure, SpeedMPS: 10, DurationS: 600, Vehicle: flight.Profile{Airframe: flight.Multirotor, Autopilot: flight.ArduPilot},
	}
)

// spot is a waypoint with its time in seconds after departure.
type spot struct{ lat, lon, altM, seconds float64 }

// planOf makes a QGroundControl plan for PX4 whose home is at 47° N 8° E, 450 m.
func planOf(vehicleType int, items ...string) string {
	return fmt.Sprintf(`{"fileType": "Plan", "mission": {"firmwareType": 12, "vehicleType": %d, "hoverSpeed": 5, "cruiseSpeed": 20,
		"plannedHomePosition": [47, 8, 450], "items": [%s]}}`, vehicleType, strings.Join(items, ","))
}

func item(command, frame int, first, lat, lon, alt float64) string {
	return fmt.Sprintf(`{"type": "SimpleItem", "command": %d, "frame": %d, "params": [%v, 0, 0, null, %v, %v, %v]}`,
		command, frame, first, lat, lon, alt)
}

// wplOf numbers rows of "frame command p1 p2 p3 p4 lat lon alt" after a home at 47° N 8° E, 450 m.
func wplOf(rows ...string) string {
	text := "QGC WPL 110\n0 1 0 16 0 0 0 0 47 8 450 1\n"
	for i, row := range rows {
		text += fmt.Sprintf("%d 0 %s 1\n", i+1, row)
	}
	return text
}

func kmzOf(t testing.TB, name, content string) string {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	entry, err := archive.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	_, err = entry.Write([]byte(content))
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return zipped.String()
}

func mustRead(t *testing.T, file string, options Options) Reading {
	t.Helper()
	mission, err := Read([]byte(file), options)
	if err != nil {
		t.Fatal(err)
	}
	return mission
}

func placeOf(w flight.Waypoint) flightmodel.Place {
	return flightmodel.Place{Lat: w.Lat, Lon: w.Lon}
}

// expectPath wants times that a file gives to be exact. Those that come from speeds may be later by
// what starting, turning and stopping take.
func expectPath(t *testing.T, reading Reading, want []spot) {
	t.Helper()
	got, lateS := reading.Waypoints, 0.0
	if reading.settings["time_uncertainty_s"] != nil {
		lateS = 10
	}
	if len(got) != len(want) {
		t.Fatalf("got %d waypoints, want %d: %v", len(got), len(want), got)
	}
	for i, w := range want {
		seconds := got[i].Time.Sub(departure).Seconds()
		isThere := placeOf(got[i]).DistanceM(flightmodel.Place{Lat: w.lat, Lon: w.lon}) < 0.02 && math.Abs(got[i].AltM-w.altM) < 0.02
		if !isThere || seconds < w.seconds-0.1 || seconds > w.seconds+lateS+0.1 {
			t.Errorf("waypoint %d: got %v, want %v", i, spot{got[i].Lat, got[i].Lon, got[i].AltM, seconds}, w)
		}
	}
}

func expectMention(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v\nwant a mention of %q", got, want)
	}
}
