package airspace_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/cli/clitest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

const exampleFlights = "../../../examples/flights/"

func TestMain(m *testing.M) { dbtest.Main(m) }

func pointOf(w client.Waypoint) geometry.Point {
	return flight.Waypoint{Lat: w.Lat, Lon: w.Lon, AltM: w.AltM, Time: w.Time}.Point()
}

func TestAFlightFromItsFileToItsEpisode(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Format("2006-01-02T15:04:05Z")
	north := o.File("lat,lon,alt_amsl\n46.997,8,500\n47.003,8,500\n")
	east := o.File("lat,lon,alt_amsl\n47,7.9956,500\n47,8.0044,500\n")
	flags := []string{"--depart", depart, "--speed", "10", "--time-uncertainty", "1"}
	o.Refuses("give --speed", "plan", north)
	o.Says("is committed: clear as filed", append([]string{"plan", north, "--commit"}, flags...)...)
	o.Refuses("✗ separation", append([]string{"plan", east, "--commit", "--maneuvers=false"}, flags...)...)

	planned := o.Route(append([]string{"plan", east, "--vehicle", "K-7", "--battery", "80", "--class", "cargo"}, flags...)...)
	id := planned.RouteID
	o.Refuses("not_committed", "route", "export", id)
	o.Says("→ MANEUVER-07", "route", "commit", id)
	committed := o.Route("route", "show", id)

	for _, name := range []string{"flown.csv", "flown.geojson"} {
		path := filepath.Join(t.TempDir(), name)
		o.Says("", "route", "export", id, "--output", path)
		again := o.Route("plan", path, "--depart", depart, "--maneuvers=false").Filed
		if len(again) != len(committed.Trajectory) {
			t.Fatalf("%s read back as %v, not %v", name, again, committed.Trajectory)
		}
		for i, want := range committed.Trajectory {
			got, want := pointOf(again[i]), pointOf(want)
			if got.Ground.DistanceMM(want.Ground) > 20 || max(got.HeightMM-want.HeightMM, want.HeightMM-got.HeightMM, got.TimeMS-want.TimeMS, want.TimeMS-got.TimeMS) > 20 {
				t.Errorf("%s, waypoint %d: got %v, want %v", name, i, got, want)
			}
		}
	}

	o.Says("is active", "route", "activate", id)
	extend := []string{"route", "extend", id, o.File("lat,lon,alt_amsl\n47,8.0044,500\n47,8.01,500\n"), "--speed", "10"}
	// Times from a nominal speed are uncertain by 15 s, which the hold does not leave room for.
	o.Refuses("loses separation", extend...)
	extended := o.Route(append(extend, "--time-uncertainty", "1")...)
	if len(extended.Trajectory) != len(committed.Trajectory)+1 || extended.ReceiptID == committed.ReceiptID {
		t.Errorf("the extension gave %v", extended.Trajectory)
	}
	o.Says("is delivered", "route", "acknowledge", extended.CommandID)
	o.Says("is completed", "route", "complete", id)
	episodeID := o.Route("route", "outcome", id, "safe").EpisodeID

	t.Setenv("FLEETLINE_KEY", o.Agent(t, "safety", "a").Key)
	o.Says("is claim", "episodes", "review", episodeID, "verified-safe", "--reason", "logs agree")
	t.Setenv("FLEETLINE_KEY", o.Agent(t, "safety", "b").Key)
	o.Says("reviewers disagree", "episodes", "review", episodeID, "rejected", "--reason", "it drifted")
	o.Says(episodeID, "episodes", "list", "--standing", "disputed")
	o.Says("is verified-safe", "episodes", "resolve", episodeID, "verified-safe", "--reason", "the drift was 2 m")
}

func TestZonesAndCorridorsFromFiles(t *testing.T) {
	o := clitest.Start(t)
	booked := o.Route("plan", exampleFlights+"delivery.plan", "--commit")
	for _, example := range []string{"crossing.waypoints", "inspection.csv"} {
		o.Says("is planned", "plan", exampleFlights+example, "--depart", "+2h", "--airframe", "multirotor", "--autopilot", "ardupilot")
	}
	o.Says("2 new", "zones", "import", exampleFlights+"zones.geojson")
	o.Says("0 new, 2 already there", "zones", "import", exampleFlights+"zones.geojson")
	o.Refuses("holds geozones", "plan", exampleFlights+"zones.geojson")

	overTheRoute := o.File(`{"type": "Feature", "properties": {"name": "Fair", "radius_m": 50}, "geometry": {"type": "Point", "coordinates": [7.44, 46.948]}}`)
	out := o.Says(booked.RouteID, "zones", "import", overTheRoute)
	zoneID := out[strings.Index(out, "zone-"):]
	zoneID, _, _ = strings.Cut(zoneID, " ")
	later := []string{"plan", exampleFlights + "delivery.plan", "--commit", "--depart", "+3h"}
	o.Refuses(`enters "Fair"`, later...)
	o.Says("default", "zones", "authorise", zoneID, "default")
	o.Says("is committed", later...)

	o.Says("2 a minute", "corridors", "add", "fairway", overTheRoute, "--capacity", "2")
	o.Says("fairway", "world")
	o.Says("Removed", "zones", "remove", zoneID)
	o.Says("revocation", "route", "cancel", booked.RouteID)
}

func TestAReceiptVerifiesOfflineAndAForgeryDoesNot(t *testing.T) {
	o := clitest.Start(t)
	o.StartFeed(t)
	receiptID := o.Route("plan", exampleFlights+"delivery.plan", "--commit").ReceiptID
	o.AwaitFeed(t)
	o.Says("position", "receipt", "get", receiptID)
	export, keys := o.Says("evidence", "receipt", "export", receiptID), o.File(o.Says("keys", "receipt", "jwks"))

	t.Setenv("FLEETLINE_URL", "not a server")
	o.Says("✓ It is entry", "receipt", "verify", o.File("\ufeff"+export), "--jwks", keys)
	o.Refuses("does not verify", "receipt", "verify", o.File(strings.Replace(export, `"agent":"admin"`, `"agent":"other"`, 1)), "--jwks", keys)
	o.Refuses("is not a key set", "receipt", "verify", o.File(export), "--jwks", o.File(`{"keys": []}`))
}
