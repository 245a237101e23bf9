package airspace_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func (s sky) advanceTo(secondsAfterNoon float64) {
	s.Advance(noon.Add(time.Duration(secondsAfterNoon * float64(time.Second))).Sub(s.Now()))
}

func (s sky) reread(route airspace.Route) airspace.Route {
	return apptest.Get[airspace.Route](s.t, s.Admin, "/v1/routes/"+route.RouteID)
}

func (s sky) cannot(verb string, route airspace.Route) {
	s.t.Helper()
	s.refused(http.StatusConflict, "wrong_state", s.kestrel, "/v1/routes/"+route.RouteID+"/"+verb, nil)
}

func TestCancellingFreesTheSkyAndRevokesTheToken(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	route := s.book(s.kestrel, here.crossing(0, 100))
	s.refused(http.StatusNotFound, "not_found", s.orbital, "/v1/routes/"+route.RouteID+"/cancel", nil)
	cancelled := apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+route.RouteID+"/cancel", airspace.Ending{Reason: " fog "})
	if reason := s.reread(route).CancelReason; reason != "fog" {
		t.Errorf("it was cancelled because of %q", reason)
	}
	s.cannot("activate", cancelled)
	s.book(s.orbital, rigid(here.crossing(0, 100)))
	s.do(s.kestrel, "cancel", s.plan(s.kestrel, here.crossing(0, 200))) // it has no token to revoke

	pending := func() []airspace.Command {
		return apptest.Get[airspace.CommandList](t, s.kestrel, "/v1/commands?state=pending").Commands
	}
	commands := pending()
	if len(commands) != 2 || commands[0].Kind != airspace.Move || commands[1].Kind != airspace.Revoke || commands[1].ID != cancelled.CommandID {
		t.Fatalf("pending: %+v", commands)
	}
	acknowledge := "/v1/commands/" + cancelled.CommandID + "/acknowledge"
	s.refused(http.StatusNotFound, "not_found", s.orbital, acknowledge, nil)
	first := apptest.Post[airspace.Command](t, s.kestrel, acknowledge, nil)
	again := apptest.Post[airspace.Command](t, s.kestrel, acknowledge, nil)
	if first.State != airspace.Delivered || again != first || len(pending()) != 1 {
		t.Errorf("acknowledged as %+v and then as %+v", first, again)
	}
}

func TestAnActiveFlightCanOnlyBeCompleted(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	planned := s.plan(s.kestrel, here.crossing(0, 100))
	s.cannot("activate", planned)
	committed := s.do(s.kestrel, "commit", planned)
	s.cannot("commit", committed)
	s.cannot("complete", committed)
	active := s.takeOff(s.kestrel, committed)
	s.cannot("cancel", active)
	s.blocked(s.orbital, rigid(here.crossing(90, 100)), rules.Separation)
	s.do(s.kestrel, "complete", active)
	s.book(s.orbital, rigid(here.crossing(90, 100)))
}

func TestARouteThatAZoneHasClosedCannotBeActivated(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	closed, beside := s.book(s.kestrel, here.crossing(0, 100)), s.book(s.kestrel, here.hovering(300, 0, 100))
	zone := s.addZone(zone.Layer{Outline: here.square(50)}).Zones[0]
	s.refused(http.StatusConflict, "zone_closed", s.kestrel, "/v1/routes/"+closed.RouteID+"/activate", nil)
	s.do(s.kestrel, "activate", beside)

	apptest.Post[airspace.Authorised](t, s.Admin, "/v1/zones/"+zone.ID+"/authorise", airspace.Authorisation{Project: "kestrel"})
	s.do(s.kestrel, "activate", closed)
}

func TestAnOverdueFlightBlocksItsWholePathUntilCompleted(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	lost := s.takeOff(s.kestrel, s.book(s.kestrel, here.crossing(0, 100)))
	s.advanceTo(5 * 3600)
	if !s.reread(lost).Overdue {
		t.Error("the flight is not flagged")
	}
	nextWeek := rigid(later(here.hovering(0, -200, 100), 7*24*time.Hour))
	if refusal := s.blocked(s.orbital, nextWeek, rules.Separation); !refusal.Overlaps[0].Overdue {
		t.Errorf("overlaps: %+v", refusal.Overlaps)
	}

	swept, err := s.Services.Airspace.Sweep(t.Context(), scope.DefaultTenant)
	if err != nil || swept.Overdue != 1 || s.count("holds") != 0 {
		t.Fatalf("swept %+v, error %v", swept, err)
	}
	s.blocked(s.orbital, nextWeek, rules.Separation)
	sameVehicle := later(site{20, 20}.crossing(0, 100), 6*time.Hour)
	sameVehicle.Vehicle = lost.Vehicle
	s.blocked(s.kestrel, sameVehicle, rules.OneVehicle)

	s.do(s.kestrel, "complete", lost)
	s.book(s.orbital, nextWeek)
}

func TestUnflownRoutesExpireAndTheirHoldsArePrunedLater(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	booked, planned := s.book(s.kestrel, here.crossing(0, 100)), s.plan(s.kestrel, here.crossing(0, 200))
	s.advanceTo(290)
	s.cannot("activate", booked)
	s.cannot("commit", planned)
	if expired := apptest.Get[airspace.RouteList](t, s.kestrel, "/v1/routes?state=expired").Routes; len(expired) != 2 {
		t.Errorf("%d routes are listed as expired", len(expired))
	}

	// The holds stay, since a departure may still be filed among them.
	s.watch()
	if s.reread(booked).Version != 2 || s.count("outbox WHERE type = 'route.expired'") != 2 {
		t.Errorf("the expiries were not announced")
	}
	s.blocked(s.orbital, rigid(request(here.at(0, 0, 100, 0), here.at(0, 0, 100, 600))), rules.Separation)
	s.advanceTo(3 * 3600)
	s.watch()
	if left := s.count("holds"); left != 0 {
		t.Errorf("%d past holds are left", left)
	}
}

func TestAnExtensionIsProvedAgainAndAFailedOneKeepsTheBooking(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	booked := s.takeOff(s.kestrel, s.book(s.kestrel, request(here.at(0, -800, 100, -80), here.at(0, -400, 100, -40))))
	other := s.book(s.orbital, here.crossing(90, 100))
	extend := "/v1/routes/" + booked.RouteID + "/extend"
	onward := airspace.ExtendRequest{
		Shape:          airspace.Shape{Waypoints: []flight.Waypoint{booked.Trajectory[1], here.at(0, 400, 100, 40)}},
		AllowManeuvers: new(false),
	}
	s.advanceTo(-60)

	s.refused(http.StatusConflict, "no_safe_route", s.kestrel, extend, onward)
	if kept := s.reread(booked); kept.Version != booked.Version || kept.Token != booked.Token {
		t.Fatalf("the failed extension left %+v", kept)
	}

	onward.AllowManeuvers = nil
	extended := apptest.Post[airspace.Route](t, s.kestrel, extend, onward)
	wantChoice(t, extended, hold, "")
	wantSeparated(t, extended, other)
	if extended.State != airspace.Active || !slices.Equal(extended.Trajectory[:2], booked.Trajectory) {
		t.Errorf("the extension is %s, and flies %+v", extended.State, extended.Trajectory)
	}
	if issued := s.verifiedExport(extended); issued.Extends != booked.ReceiptID {
		t.Errorf("its receipt extends %q", issued.Extends)
	}
	s.blocked(s.orbital, rigid(here.hovering(0, 300, 100)), rules.Separation)
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, extend, onward)
}

func TestAnExtensionInheritsAGeoidOffsetThatWasGiven(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	filed := here.crossing(0, 100)
	filed.AltitudeReference, filed.GeoidOffsetM = "AMSL", new(10.0)
	onward := airspace.ExtendRequest{Shape: airspace.Shape{AltitudeReference: "AMSL", Waypoints: []flight.Waypoint{here.at(0, 1000, 100, 100)}}}
	extended := apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+s.book(s.kestrel, filed).RouteID+"/extend", onward)
	if altM := extended.Trajectory[2].AltM; altM != 110 {
		t.Errorf("the extension flies at %v m", altM)
	}
}

func TestVolumesExtendVolumes(t *testing.T) {
	s, here, there := newSky(t), site{10, 10}, site{10.01, 10}
	booked := s.book(s.kestrel, reserving(here.square(100), 0, 50))
	more := airspace.ExtendRequest{Shape: reserving(there.square(100), 0, 50).Shape}
	s.verifiedExport(apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+booked.RouteID+"/extend", more))
	s.blocked(s.orbital, rigid(here.hovering(0, 0, 20)), rules.Separation)
	s.blocked(s.orbital, rigid(there.hovering(0, 0, 20)), rules.Separation)
}

func TestAnOverdueFlightCannotFreeItsPathByAnExtension(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	lost := s.takeOff(s.kestrel, s.book(s.kestrel, here.crossing(0, 100)))
	s.advanceTo(60)
	onward := airspace.ExtendRequest{Shape: request(here.at(0, 2000, 100, 200)).Shape}
	s.refused(http.StatusConflict, "wrong_state", s.kestrel, "/v1/routes/"+lost.RouteID+"/extend", onward)
	s.blocked(s.orbital, rigid(later(here.crossing(90, 100), 2*time.Minute)), rules.Separation)

	fromNow := zone.Period{Start: s.Now()}
	if added := s.addZone(zone.Layer{Outline: here.square(50)}, fromNow); len(added.Affected) != 1 {
		t.Errorf("a new zone on its path affected %+v", added.Affected)
	}
}

func TestAnExtendedFlightThatIsOverdueBlocksWhereItBegan(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	long := s.takeOff(s.kestrel, s.book(s.kestrel, request(here.at(0, 0, 100, 0), here.at(0, 60_000, 100, 3000))))
	s.advanceTo(2990)
	onward := airspace.ExtendRequest{Shape: request(here.at(0, 61_000, 100, 3050)).Shape}
	apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+long.RouteID+"/extend", onward)
	s.advanceTo(3600)
	s.blocked(s.orbital, rigid(later(here.hovering(0, 0, 100), 2*time.Hour)), rules.Separation)
}

func TestAnExtensionRaisesTheTimeUncertaintyAndNeverLowersIt(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	booked := s.book(s.kestrel, here.crossing(0, 100))
	for i, uncertaintyS := range []float64{100, 1} {
		northM := 1000 * float64(i+1)
		onward := airspace.ExtendRequest{Shape: request(here.at(0, northM, 100, northM/10)).Shape, TimeUncertaintyS: &uncertaintyS}
		s.verifiedExport(apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+booked.RouteID+"/extend", onward))
		s.blocked(s.orbital, rigid(later(here.crossing(90, 100), -95*time.Second)), rules.Separation)
	}
}
