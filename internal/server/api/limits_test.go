package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func circularZones(count int, radiusM float64, message string) (request airspace.ZonesRequest) {
	for i := range count {
		request.Zones = append(request.Zones, zone.Zone{
			Identifier: fmt.Sprint(i), Restriction: zone.Prohibited, Message: message,
			Layers: []zone.Layer{{Circle: &zone.Circle{RadiusM: radiusM}}},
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
	for _, letter := range []string{"a", "b", "c"} {
		apptest.Post[airspace.ZonesAdded](t, admin, "/v1/zones", circularZones(1, 10, strings.Repeat(letter, 4<<20)))
	}
	first := apptest.Get[airspace.ZoneList](t, admin, "/v1/zones")
	rest := apptest.Get[airspace.ZoneList](t, admin, "/v1/zones?cursor="+first.Cursor)
	if len(first.Zones) != 2 || len(rest.Zones) != 1 || rest.Cursor != "" {
		t.Errorf("got pages of %d and %d zones, and then the cursor %q", len(first.Zones), len(rest.Zones), rest.Cursor)
	}
}

func TestASearchOfLargeExtrasHoldsFewOfThemAndReturnsTheBestWhole(t *testing.T) {
	instance := apptest.Start(t)
	var lines strings.Builder
	for i := range 8 {
		fmt.Fprintf(&lines, `{"source": "a", "source_id": "%d", "text": "zebra", "extra": {"a": %q}}`+"\n", i, strings.Repeat("a", 600_000))
	}
	apptest.Post[any](t, instance.Admin, "/v1/ingest", jsonBody(lines.String()))

	caller := apptest.Get[scope.Caller](t, instance.Admin, "/v1/me")
	found, err := instance.Services.Search.Search(t.Context(), caller, search.Query{Text: "zebra", Limit: 8, MaxPerSourceID: 1})
	abridged := slices.DeleteFunc(found.Hits, func(hit search.Hit) bool { return !hit.Abridged })
	if err != nil || len(abridged) != 2 || string(abridged[0].Extra) != "{}" {
		t.Errorf("%d hits were abridged (%v), want the 2 that are past 4 MiB", len(abridged), err)
	}
	reply := apptest.Post[memory.Result](t, instance.Admin, "/v1/recall", memory.RecallRequest{Action: "search", Query: "zebra"})
	if hits := reply.Data.Hits; len(hits) != 1 || len(hits[0].Extra) < 600_000 || reply.Data.Cursor == "" {
		t.Errorf("got %d hits and the cursor %q, want one whole hit and a cursor", len(hits), reply.Data.Cursor)
	}
}
