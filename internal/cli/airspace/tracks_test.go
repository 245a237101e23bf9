package airspace_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/cli/clitest"
)

const (
	headwindLog = "testdata/headwind.tlog"
	// northAt16 is the line of headwindLog, at twice the speed that was flown.
	northAt16 = "lat,lon,alt_amsl,t\n47,8,500,0\n47.0036,8,500,25\n"
)

var fromTheNorth = []string{"--class", "quad", "--wind", "10", "--wind-from", "0"}

func TestLogsTeachAClassAndItsExportsStayRight(t *testing.T) {
	o := clitest.Start(t)
	line := o.File(northAt16)
	o.Refuses("give --route ROUTE_ID, or --plan FILE", "tracks", "import", headwindLog)
	o.Refuses("not a telemetry log", "tracks", "import", line, "--plan", line)
	for range 2 {
		o.Says("Filed 5 tracks", append([]string{"tracks", "import", headwindLog, "--plan", line}, fromTheNorth...)...)
	}
	o.Says("reaches 13.2 m/s through the air, and can count on 12.1 (5 flights)", "tracks", "lessons")

	o.Says("must not be flown: the booking flies slower into the wind", append([]string{"plan", line}, fromTheNorth...)...)
	retimed := o.Route(append([]string{"plan", line, "--commit", "--for-mission", "--ground-alt", "460"}, fromTheNorth...)...)
	o.Says("it arrives 32.4 s later", "receipt", "get", retimed.ReceiptID)
	o.Says("\t6.97", "route", "export", retimed.RouteID, "--format", "wpl")

	// A mission keeps its speeds, so its margins take in the delay, and it is flown as it was written.
	mission := append([]string{"plan", exampleFlights + "delivery.plan", "--depart", o.Now().Add(time.Hour).Format(time.RFC3339), "--commit"}, fromTheNorth...)
	plain := o.Route(append(mission, "--memory=false")...)
	original := o.Says("", "route", "export", plain.RouteID)
	o.Says("cancelled", "route", "cancel", plain.RouteID)
	widened := o.Route(mission...)
	if widened.Learned == nil || widened.Learned.RetimedS != 0 || o.Says("", "route", "export", widened.RouteID) != original {
		t.Errorf("the mission learned %+v, or its export changed", widened.Learned)
	}

	o.Says("Removed", "tracks", "remove", retimed.Learned.Airspeed.TrackIDs[0])
	o.Says("Nothing is learned yet", "tracks", "lessons")
}

func TestALogIsMeasuredAgainstItsBooking(t *testing.T) {
	o := clitest.Start(t)
	route := o.Route(append([]string{"plan", o.File(northAt16), "--depart", "now", "--commit"}, fromTheNorth...)...)
	o.Refuses("that is committed", "tracks", "import", headwindLog, "--route", route.RouteID)
	o.Says("", "route", "activate", route.RouteID)
	o.Says("", "route", "complete", route.RouteID)
	o.Says("50% of its planned speed at 13.2 m/s", "tracks", "import", headwindLog, "--route", route.RouteID)
	o.Refuses("too few of its positions", "tracks", "import", "../../airspace/mavlink/testdata/flights.tlog", "--route", route.RouteID)
	o.Says(route.RouteID, "tracks", "list", "--class", "quad")
}

func TestTracksAreImportedFromJSONAndAnErrorNamesItsTrack(t *testing.T) {
	o := clitest.Start(t)
	const line = `[{"lat": 5, "lon": 5, "alt_m": 50, "time": "2026-01-01T12:00:00Z"}, {"lat": 5, "lon": 5.01, "alt_m": 50, "time": "2026-01-01T12:02:00Z"}]`
	const body = `{"vehicle": {"id": "a", "class": "b"}, "altitude_reference": "W84", "planned": ` + line + `, "positions": ` + line + `}`
	for _, content := range []string{body + "\r\n" + body, "\ufeff[" + body + ",\n" + body + "]\n"} {
		o.Says("Filed 2 tracks", "tracks", "import", o.File(content))
	}
	for content, want := range map[string]string{
		"[]":                 "holds no tracks",
		"[" + body:           "track 2 is not valid JSON",
		body + body[:40]:     "track 2 is not valid JSON",
		body + `{"wind": 3}`: "track 2: ",
		body + strings.Replace(body, `"lat": 5`, `"lat": 95`, 1): "track 2: planned[0].lat",
	} {
		o.Refuses(want, "tracks", "import", o.File(content))
	}
}
