package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

const exampleFlights = "../../examples/flights/"

// operator runs airspace verbs against an instance of its own.
type operator struct {
	*apptest.Instance
	t *testing.T
}

func newOperator(t *testing.T) operator {
	instance := apptest.Start(t)
	t.Setenv("FLEETLINE_URL", instance.Admin.URL)
	t.Setenv("FLEETLINE_KEY", instance.Admin.Key)
	return operator{instance, t}
}

func (o operator) try(words ...string) (string, error) {
	var out, notes strings.Builder
	root := rootCommand()
	root.SetArgs(words)
	root.SetOut(&out)
	root.SetErr(&notes)
	err := root.ExecuteContext(o.t.Context())
	return out.String(), err
}

func (o operator) says(want string, words ...string) string {
	o.t.Helper()
	out, err := o.try(words...)
	if err != nil || !strings.Contains(out, want) {
		o.t.Fatalf("%v: want %q, got error %v and\n%s", words, want, err, out)
	}
	return out
}

func (o operator) refuses(want string, words ...string) {
	o.t.Helper()
	out, err := o.try(words...)
	if err == nil || !strings.Contains(out+err.Error(), want) {
		o.t.Fatalf("%v: want a refusal with %q, got error %v and\n%s", words, want, err, out)
	}
}

func (o operator) route(words ...string) airspace.Route {
	o.t.Helper()
	route, err := client.Decode[airspace.Route]([]byte(o.says("route_id", append(words, "--json")...)), nil)
	if err != nil {
		o.t.Fatal(err)
	}
	return route
}

func (o operator) file(content string) string {
	path := filepath.Join(o.t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		o.t.Fatal(err)
	}
	return path
}

func TestAFlightFromItsFileToItsEpisode(t *testing.T) {
	o := newOperator(t)
	depart := o.Now().Format("2006-01-02T15:04:05Z")
	north := o.file("lat,lon,alt_amsl\n46.997,8,500\n47.003,8,500\n")
	east := o.file("lat,lon,alt_amsl\n47,7.9956,500\n47,8.0044,500\n")
	flags := []string{"--depart", depart, "--speed", "10", "--time-uncertainty", "1"}
	o.refuses("give --speed", "plan", north)
	o.says("is committed: clear as filed", append([]string{"plan", north, "--commit"}, flags...)...)
	o.refuses("✗ separation", append([]string{"plan", east, "--commit", "--maneuvers=false"}, flags...)...)

	planned := o.route(append([]string{"plan", east, "--vehicle", "K-7", "--battery", "80", "--class", "cargo"}, flags...)...)
	id := planned.RouteID
	o.refuses("not_committed", "route", "export", id)
	o.says("→ MANEUVER-07", "route", "commit", id)
	committed := o.route("route", "show", id)

	for _, name := range []string{"flown.plan", "flown.geojson"} {
		path := filepath.Join(t.TempDir(), name)
		o.says("", "route", "export", id, "--output", path)
		again := o.route("plan", path, "--depart", depart, "--maneuvers=false").Filed
		if len(again) != len(committed.Trajectory) {
			t.Fatalf("%s read back as %v, not %v", name, again, committed.Trajectory)
		}
		for i, want := range committed.Trajectory {
			got, want := again[i].Point(), want.Point()
			if got.Ground.DistanceMM(want.Ground) > 20 || max(got.HeightMM-want.HeightMM, want.HeightMM-got.HeightMM, got.TimeMS-want.TimeMS, want.TimeMS-got.TimeMS) > 20 {
				t.Errorf("%s, waypoint %d: got %v, want %v", name, i, got, want)
			}
		}
	}

	o.says("is active", "route", "activate", id)
	extend := []string{"route", "extend", id, o.file("lat,lon,alt_amsl\n47,8.0044,500\n47,8.01,500\n"), "--speed", "10"}
	// Times from a nominal speed are uncertain by 15 s, which the hold does not leave room for.
	o.refuses("loses separation", extend...)
	extended := o.route(append(extend, "--time-uncertainty", "1")...)
	if len(extended.Trajectory) != len(committed.Trajectory)+1 || extended.ReceiptID == committed.ReceiptID {
		t.Errorf("the extension gave %v", extended.Trajectory)
	}
	o.says("is delivered", "route", "acknowledge", extended.CommandID)
	o.says("is completed", "route", "complete", id)
	episodeID := o.route("route", "outcome", id, "safe").EpisodeID

	t.Setenv("FLEETLINE_KEY", o.Agent(t, "safety", "a").Key)
	o.says("is claim", "episodes", "review", episodeID, "verified-safe", "--reason", "logs agree")
	t.Setenv("FLEETLINE_KEY", o.Agent(t, "safety", "b").Key)
	o.says("reviewers disagree", "episodes", "review", episodeID, "rejected", "--reason", "it drifted")
	o.says(episodeID, "episodes", "list", "--standing", "disputed")
	o.says("is verified-safe", "episodes", "resolve", episodeID, "verified-safe", "--reason", "the drift was 2 m")
}

func TestZonesAndCorridorsFromFiles(t *testing.T) {
	o := newOperator(t)
	booked := o.route("plan", exampleFlights+"delivery.plan", "--commit")
	for _, example := range []string{"crossing.waypoints", "inspection.csv"} {
		o.says("is planned", "plan", exampleFlights+example, "--depart", "+2h")
	}
	o.says("2 new", "zones", "import", exampleFlights+"zones.geojson")
	o.says("0 new, 2 already there", "zones", "import", exampleFlights+"zones.geojson")
	o.refuses("holds geozones", "plan", exampleFlights+"zones.geojson")

	overTheRoute := o.file(`{"type": "Feature", "properties": {"name": "Fair", "radius_m": 50}, "geometry": {"type": "Point", "coordinates": [7.44, 46.948]}}`)
	out := o.says(booked.RouteID, "zones", "import", overTheRoute)
	zoneID := out[strings.Index(out, "zone-"):]
	zoneID, _, _ = strings.Cut(zoneID, " ")
	later := []string{"plan", exampleFlights + "delivery.plan", "--commit", "--depart", "+3h"}
	o.refuses(`enters "Fair"`, later...)
	o.says("default", "zones", "authorise", zoneID, "default")
	o.says("is committed", later...)

	o.says("2 a minute", "corridors", "add", "fairway", overTheRoute, "--capacity", "2")
	o.says("fairway", "world")
	o.says("Removed", "zones", "remove", zoneID)
	o.says("revocation", "route", "cancel", booked.RouteID)
}

func TestAReceiptVerifiesOfflineAndAForgeryDoesNot(t *testing.T) {
	o := newOperator(t)
	o.StartFeed(t)
	receiptID := o.route("plan", exampleFlights+"delivery.plan", "--commit").ReceiptID
	o.AwaitFeed(t)
	o.says("position", "receipt", "get", receiptID)
	export, keys := o.says("evidence", "receipt", "export", receiptID), o.file(o.says("keys", "receipt", "jwks"))

	t.Setenv("FLEETLINE_URL", "not a server")
	o.says("✓ It is entry", "receipt", "verify", o.file("\ufeff"+export), "--jwks", keys)
	o.refuses("does not verify", "receipt", "verify", o.file(strings.Replace(export, `"agent":"admin"`, `"agent":"other"`, 1)), "--jwks", keys)
	o.refuses("is not a key set", "receipt", "verify", o.file(export), "--jwks", o.file(`{"keys": []}`))
}
