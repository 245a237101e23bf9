package airspace_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/conformance"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// field is where the followed flights are.
var field = site{47, 8}

// eastward is a flight from the field at noon, for 200 s at 10 m/s.
func eastward() airspace.PlanRequest {
	return request(field.at(0, 0, 500, 0), field.at(2000, 0, 500, 200))
}

func (s sky) launch(operator client.Client, r airspace.PlanRequest) airspace.Route {
	s.t.Helper()
	return s.takeOff(operator, s.book(operator, r))
}

func reportOf(places ...flight.Waypoint) (report airspace.PositionReport) {
	for _, w := range places {
		report.Positions = append(report.Positions, conformance.Position{Lat: w.Lat, Lon: w.Lon, AltM: w.AltM, Time: w.Time})
	}
	return report
}

func positionsPath(route airspace.Route) string { return "/v1/routes/" + route.RouteID + "/positions" }

func (s sky) report(operator client.Client, route airspace.Route, report airspace.PositionReport) airspace.LiveFlight {
	s.t.Helper()
	return apptest.Post[airspace.LiveFlight](s.t, operator, positionsPath(route), report)
}

// flyEast has kestrel report each second of an eastward flight, some way north of its line.
func (s sky) flyEast(route airspace.Route, northM float64, fromS, toS int) (live airspace.LiveFlight) {
	s.t.Helper()
	for second := float64(fromS); second <= float64(toS); second++ {
		s.advanceTo(second)
		live = s.report(s.kestrel, route, reportOf(field.at(10*second, northM, 500, second)))
	}
	return live
}

func (s sky) wantCleanAudit() {
	s.t.Helper()
	s.StartFeed(s.t)
	s.AwaitFeed(s.t)
	reports, err := audit.Auditor{Store: app.AuditStore(s.Database.As(s.t, grants.Audit)), Keys: s.keys()}.Run(s.t.Context())
	if err != nil || len(reports[0].Findings) > 0 {
		s.t.Fatalf("the audit found %+v: %v", reports, err)
	}
}

func (s sky) warnings(operator client.Client, route airspace.Route) int {
	commands := apptest.Get[airspace.CommandList](s.t, operator, "/v1/commands").Commands
	return len(slices.DeleteFunc(commands, func(c airspace.Command) bool { return c.RouteID != route.RouteID || c.Kind != airspace.Warn }))
}

// waitingAt hovers north of the line for ten seconds.
func waitingAt(eastM, northM, fromS float64) airspace.PlanRequest {
	return rigid(request(field.at(eastM, northM, 500, fromS), field.at(eastM, northM, 500, fromS+10)))
}

func TestNoisyLateAndRepeatedPositionsRaiseNoAlarm(t *testing.T) {
	s := newSky(t)
	route := s.launch(s.kestrel, eastward())
	if route.Conformance != airspace.ConformanceUnknown {
		t.Fatalf("with no position it is %q", route.Conformance)
	}
	events := s.count("outbox")
	s.flyEast(route, 0, 0, 3)
	s.flyEast(route, 900, 4, 4)
	s.flyEast(route, 0, 5, 9)
	late := reportOf(field.at(0, 900, 500, 2.5), field.at(0, 900, 500, 1.5), field.at(0, 900, 500, 1.5), field.at(0, 900, 500, 9))
	s.report(s.kestrel, route, late)
	live := s.report(s.kestrel, route, late)
	if live.Conformance != airspace.Conforming || !live.LastPosition.OnBooking || s.count("outbox") != events {
		t.Fatalf("got %+v, and %d events", live, s.count("outbox")-events)
	}

	var marks string
	for cursor := ""; ; {
		page := apptest.Get[airspace.PositionList](t, s.kestrel, positionsPath(route)+"?limit=5&cursor="+cursor)
		for _, fix := range page.Positions {
			marks += map[bool]string{true: ".", false: "x"}[fix.OnBooking]
		}
		if cursor = page.Cursor; cursor == "" {
			break
		}
	}
	if marks != "..x.x.x....." {
		t.Errorf("the positions are %s", marks)
	}
}

func TestSilenceShowsWhereverAFlightIsRead(t *testing.T) {
	s := newSky(t)
	route := s.launch(s.kestrel, eastward())
	s.flyEast(route, 0, 0, 1)
	everywhere := func(conformance airspace.Conformance, silent bool) {
		t.Helper()
		for _, got := range []airspace.Following{
			s.reread(route).Following,
			apptest.Get[airspace.RouteList](t, s.kestrel, "/v1/routes").Routes[0].Following,
			apptest.Get[airspace.World](t, s.kestrel, "/v1/world").Routes[0].Following,
			apptest.Get[airspace.LiveFlightList](t, s.Admin, "/v1/flights").Flights[0].Following,
		} {
			if got.Conformance != conformance || got.Silent != silent || !got.LastPosition.Time.Equal(noon.Add(time.Second)) {
				t.Fatalf("got %+v", got)
			}
		}
	}
	everywhere(airspace.Conforming, false)
	s.advanceTo(12)
	everywhere(airspace.ConformanceUnknown, true)
	if flights := apptest.Get[airspace.LiveFlightList](t, s.orbital, "/v1/flights").Flights; len(flights) > 0 {
		t.Errorf("another operator sees %+v", flights)
	}
}

func TestAStrayFlightBlocksWhereItIsAndWarnsThoseInItsWay(t *testing.T) {
	s := newSky(t)
	near, further, aside := s.book(s.orbital, waitingAt(250, 300, 20)), s.book(s.orbital, waitingAt(600, 300, 55)), s.book(s.orbital, waitingAt(250, 700, 20))
	route := s.launch(s.kestrel, eastward())
	s.flyEast(route, 0, 0, 3)
	if live := s.flyEast(route, 300, 4, 5); live.Conformance != airspace.Nonconforming {
		t.Fatalf("got %+v", live)
	}
	told := func(want ...int) {
		t.Helper()
		got := []int{s.warnings(s.kestrel, route), s.warnings(s.orbital, near), s.warnings(s.orbital, further), s.warnings(s.orbital, aside)}
		if !slices.Equal(got, want) {
			t.Fatalf("the stray and the three others have %v warnings, not %v", got, want)
		}
	}
	told(1, 1, 0, 0)
	if barred := s.reread(near).BarredBy; len(barred) != 1 || barred[0].Locations[0].RouteID != route.RouteID || !barred[0].Locations[0].Nonconforming {
		t.Fatalf("barred by %+v", barred)
	}
	s.blocked(s.orbital, waitingAt(50, 300, 8), rules.Separation)
	s.blocked(s.orbital, waitingAt(1000, 0, 95), rules.Separation)
	beside := s.book(s.orbital, waitingAt(100, 600, 8))

	// The space moves with the vehicle, at the cost of a version now and then.
	if live := s.flyEast(route, 300, 6, 45); live.Version > route.Version+4 {
		t.Errorf("40 s of straying took it to version %d", live.Version)
	}
	told(1, 1, 1, 0)
	s.book(s.orbital, waitingAt(0, 300, 50))

	if live := s.flyEast(route, 0, 46, 51); live.Conformance != airspace.Conforming || !s.reread(route).DueAt.Equal(route.DueAt) {
		t.Fatalf("back on its line it is %+v", live)
	}
	if barred := s.reread(further).BarredBy; barred != nil {
		t.Errorf("still barred by %+v", barred)
	}
	s.verifiedExport(beside)
	if export := s.export(beside); !slices.ContainsFunc(export.Evidence.Neighbours, func(n rules.Neighbour) bool { return n.Nonconforming }) {
		t.Errorf("the receipt was proved against %+v", export.Evidence.Neighbours)
	}
	s.wantCleanAudit()
}

func TestAStrayFlightThatFallsSilentKeepsItsSpaceUntilItIsCompleted(t *testing.T) {
	s := newSky(t)
	route := s.launch(s.kestrel, eastward())
	// So far away that none of its holds or tiles is near.
	const northM = 60_000
	s.flyEast(route, northM, 1, 3)
	s.advanceTo(100)
	if got := s.reread(route); got.Conformance != airspace.Nonconforming || !got.Silent || !got.Overdue {
		t.Fatalf("got %+v, overdue %v", got.Following, got.Overdue)
	}
	s.blocked(s.orbital, waitingAt(30, northM, 3600), rules.Separation)
	s.do(s.kestrel, "complete", route)
	s.book(s.orbital, waitingAt(30, northM, 100))
	if live := s.flyEast(route, northM, 101, 103); live.State != airspace.Completed || live.Conformance != airspace.ConformanceUnknown {
		t.Errorf("positions after the landing made it %+v", live)
	}
}

func TestBothAStrayFlightAndOneInItsWayCanDivert(t *testing.T) {
	s := newSky(t)
	other := s.launch(s.orbital, request(field.at(200, 900, 500, 0), field.at(200, 900, 500, 200)))
	route := s.launch(s.kestrel, eastward())
	s.flyEast(route, 900, 1, 3)
	divert := func(operator client.Client, route airspace.Route, line ...flight.Waypoint) {
		t.Helper()
		apptest.Post[airspace.Route](t, operator, "/v1/routes/"+route.RouteID+"/divert", airspace.DivertRequest{Shape: request(line...).Shape})
	}
	divert(s.orbital, other, field.at(200, 900, 500, 3), field.at(200, 1500, 500, 63))
	divert(s.kestrel, route, field.at(30, 900, 500, 3), field.at(2000, 900, 500, 200))
	if live := s.flyEast(route, 900, 4, 10); live.Conformance != airspace.Conforming {
		t.Errorf("on its new line it is %+v", live)
	}
}

func TestAVehicleInTheAirWithoutClearanceIsFollowedAllTheSame(t *testing.T) {
	s := newSky(t)
	apptest.Post[airspace.CorridorAdded](t, s.Admin, "/v1/corridors", corridorOver(field, 1))
	route := s.book(s.kestrel, eastward())
	s.do(s.kestrel, "cancel", route)
	inItsPlace := s.book(s.orbital, waitingAt(100, 0, 5))
	planned := s.plan(s.kestrel, waitingAt(0, 5000, 0))
	s.advanceTo(1)

	report := reportOf(field.at(0, 0, 500, 0), field.at(10, 0, 500, 1))
	s.refused(http.StatusConflict, "wrong_state", s.kestrel, positionsPath(route), report)
	report.InAir = true
	s.refused(http.StatusConflict, "wrong_state", s.kestrel, positionsPath(planned), report)
	if live := s.report(s.kestrel, route, report); live.State != airspace.Active || live.Conformance != airspace.Nonconforming {
		t.Fatalf("got %+v", live)
	}
	if live := s.flyEast(route, 0, 2, 9); live.Conformance != airspace.Nonconforming || s.warnings(s.orbital, inItsPlace) != 1 {
		t.Fatalf("on the line that it gave up it is %+v", live)
	}
	s.wantCleanAudit()
	s.do(s.kestrel, "complete", route)
	if s.revocation(route.ReceiptID).Reason != "uncleared" {
		t.Error("flying made its receipt good again")
	}
}

func TestAMSLPositionsAreConverted(t *testing.T) {
	s := newSky(t)
	route := s.launch(s.kestrel, eastward())
	report := reportOf(field.at(0, 0, 500-geoid.OffsetM(field.lat, field.lon), 0))
	report.AltitudeReference = "AMSL"
	if last := s.report(s.kestrel, route, report).LastPosition; last.AltM < 499.99 || last.AltM > 500.01 {
		t.Errorf("got %+v", last)
	}
}

func TestABadReportNamesItsFaultAndStoresNothing(t *testing.T) {
	s := newSky(t)
	route := s.launch(s.kestrel, eastward())
	good := field.at(0, 0, 500, 0)
	for want, body := range map[string]any{
		"positions must have":         reportOf(),
		"from 1 to 5000":              reportOf(slices.Repeat([]flight.Waypoint{good}, 5001)...),
		"s in the future":             reportOf(good, field.at(0, 0, 500, 60.4)),
		"positions[1].time is over 7": reportOf(good, field.at(0, 0, 500, -8*86_400)),
		"positions[1].lat":            reportOf(good, flight.Waypoint{Lat: 91, Time: noon}),
		"alt_m":                       map[string]any{"positions": []any{map[string]any{"lat": 47, "lon": 8, "time": noon}}},
		"altitude_reference":          map[string]any{"altitude_reference": "AGL", "positions": reportOf(good).Positions},
	} {
		s.advanceTo(0)
		if problem := apptest.Refused(t, http.StatusUnprocessableEntity, s.kestrel, http.MethodPost, positionsPath(route), body); !strings.Contains(problem.Detail, want) {
			t.Errorf("got %q, not %q", problem.Detail, want)
		}
	}
	if stored := s.count("positions"); stored > 0 {
		t.Errorf("%d were stored", stored)
	}
}

func TestPositionsAreKeptForSevenDays(t *testing.T) {
	s := newSky(t)
	route := s.launch(s.kestrel, eastward())
	s.flyEast(route, 0, 0, 2)
	s.flyEast(route, 0, 100, 101)
	s.advanceTo(7*86_400 + 50)
	if listed := apptest.Get[airspace.PositionList](t, s.kestrel, positionsPath(route)).Positions; len(listed) != 2 {
		t.Errorf("listed %+v", listed)
	}
	if _, err := s.Services.Airspace.Sweep(t.Context(), scope.DefaultTenant); err != nil || s.count("positions") != 2 {
		t.Errorf("a sweep left %d: %v", s.count("positions"), err)
	}
}
