package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/app/apptest"
	"github.com/fleetline/fleetline/internal/flightfile"
)

func circularZones(count int, radiusM float64, message string) (request airspace.ZonesRequest) {
	for i := range count {
		request.Zones = append(request.Zones, flightfile.Zone{
			Identifier: fmt.Sprint(i), Restriction: flightfile.Prohibited, Message: message,
			Layers: []flightfile.Layer{{Circle: &flightfile.Circle{RadiusM: radiusM}}},
		})
	}
	return request
}

func TestWhatWouldCostTooMuchLaterIsRefusedNow(t *testing.T) {
	admin := apptest.Start(t).Admin
	deep := strings.Repeat(`{"a":`, 101) + "0" + strings.Repeat("}", 101)
	const episode = `"title": "t", "region": "r", "vehicle_class": "c", "maneuver_id": "MANEUVER-03",
		"encounter": {"merge_angle_deg": 1, "closing_speed_mps": 1, "crosswind_kn": 1, "battery_pct": 1, "other_battery_pct": 1}`
	for _, test := range []struct {
		path   string
		body   any
		status int
		want   string
	}{
		{"/v1/ingest", jsonBody(`{"source": "a", "source_id": "b", "text": "c", "extra": ` + deep + "}"), 422, "extra nests deeper"},
		{"/v1/episodes", jsonBody("{" + episode + `, "provenance": ` + deep + "}"), 422, "provenance nests deeper"},
		{"/v1/rulebook", jsonBody(`{"memory": ` + deep + "}"), 422, "memory nests deeper"},
		{"/v1/zones", circularZones(32, 1_000_000, ""), 422, "100 million km²"},
	} {
		if problem := apptest.Refused(t, test.status, admin, http.MethodPost, test.path, test.body); !strings.Contains(problem.Detail, test.want) {
			t.Errorf("%s: got %q, want %q", test.path, problem.Detail, test.want)
		}
	}
}

func TestAPageOfLargeItemsEndsEarlyAndLosesNone(t *testing.T) {
	admin := apptest.Start(t).Admin
	apptest.Post[airspace.ZonesAdded](t, admin, "/v1/zones", circularZones(3, 10, strings.Repeat("x", 4<<20)))
	first := apptest.Get[airspace.ZoneList](t, admin, "/v1/zones")
	rest := apptest.Get[airspace.ZoneList](t, admin, "/v1/zones?cursor="+first.Cursor)
	if len(first.Zones) != 2 || len(rest.Zones) != 1 || rest.Cursor != "" {
		t.Errorf("got pages of %d and %d zones, and then the cursor %q", len(first.Zones), len(rest.Zones), rest.Cursor)
	}
}
