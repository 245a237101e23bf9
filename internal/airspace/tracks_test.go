package airspace_test

import (
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/track"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// fromTheEast is 10.29 m/s.
var fromTheEast = flight.Weather{WindKn: 20, WindFromDeg: 90}

// pastFlight was to fly 1,500 m east at plannedMPS, some hours before noon, and made flownMPS.
func (s site) pastFlight(hoursAgo int, plannedMPS, flownMPS float64) airspace.TrackRequest {
	startS := -3600 * float64(24+hoursAgo)
	r := airspace.TrackRequest{
		Vehicle: flight.Vehicle{ID: "earlier", Class: "medium-cargo"}, Weather: &fromTheEast, AltitudeReference: "W84",
		Planned: []flight.Waypoint{s.at(0, 0, 100, startS), s.at(1500, 0, 100, startS+1500/plannedMPS)},
	}
	for eastM := 1500.0; eastM >= 0; eastM -= 50 {
		r.Positions = append(r.Positions, s.at(eastM, 0, 100, startS+eastM/flownMPS))
	}
	return r
}

// teach files flights that made 6 m/s into the wind, so that their class can count on 4.97.
func (s sky) teach(here site, count int) (ids []string) {
	for i := range count {
		ids = append(ids, apptest.Post[airspace.TrackFiled](s.t, s.kestrel, "/v1/tracks", here.pastFlight(1000+i, 15, 6)).ID)
	}
	slices.Sort(ids)
	return ids
}

func (s site) intoTheWind() airspace.PlanRequest {
	r := request(s.at(0, 0, 100, 0), s.at(1500, 0, 100, 100))
	r.Weather = fromTheEast
	return r
}

func wantLanding(t *testing.T, route airspace.Route, afterS float64) {
	t.Helper()
	if gotS := route.Trajectory[len(route.Trajectory)-1].Time.Sub(noon).Seconds(); math.Abs(gotS-afterS) > 1 {
		t.Fatalf("it lands after %g s, want %g; it learned %+v", gotS, afterS, route.Learned)
	}
}

func TestTracksRetimeTheirOwnClassAndTheReceiptCitesThem(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	shown := s.plan(s.kestrel, here.intoTheWind())
	ids := s.teach(here, 5)

	otherClass, forgetful := here.intoTheWind(), here.intoTheWind()
	otherClass.Vehicle.Class, forgetful.UseMemory = "survey", new(false)
	for _, route := range []airspace.Route{shown, s.plan(s.kestrel, otherClass), s.plan(s.kestrel, forgetful), s.plan(s.orbital, here.intoTheWind())} {
		if wantLanding(t, route, 100); route.Learned != nil {
			t.Errorf("it learned %+v", route.Learned)
		}
	}

	route := s.do(s.kestrel, "commit", shown)
	wantLanding(t, route, 302)
	if route.Verdict != airspace.Clear || route.Maneuver != nil || !slices.Equal(route.Filed, shown.Filed) {
		t.Errorf("retiming made it %s, filed as %+v", route.Verdict, route.Filed)
	}
	// The sky is held for the booked times, long after the filed ones.
	late := request(here.at(1400, 0, 100, 270), here.at(1400, 0, 100, 290))
	if s.plan(s.orbital, rigid(late)).Verdict != airspace.Blocked {
		t.Error("another route may be where the retimed one is")
	}

	apptest.Post[airspace.Removed](t, s.kestrel, "/v1/tracks/"+ids[0]+"/remove", nil)
	wantLanding(t, s.plan(s.kestrel, later(here.intoTheWind(), time.Hour)), 3700)
	export := apptest.Get[receipt.Export](t, s.Admin, "/v1/receipts/"+route.ReceiptID+"/export")
	issued, err := export.Verify(apptest.Get[signing.KeySet](t, s.Admin, "/.well-known/jwks.json"))
	if err != nil || !slices.Equal(issued.Decision.Learned.Airspeed.TrackIDs, ids) || issued.Proof.Terms.DelayS != 0 {
		t.Errorf("the receipt has %+v, %v", issued, err)
	}
}

func TestARetimedRouteCanStillYieldAndBeExtended(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.teach(here, 5)
	s.book(s.orbital, request(here.at(750, -300, 100, 131), here.at(750, 300, 100, 171)))
	route := s.book(s.kestrel, overGround(here.intoTheWind()))
	if route.Maneuver == nil || route.Learned.RetimedS < 200 {
		t.Fatalf("it is %s, and learned %+v", route.Verdict, route.Learned)
	}
	onward := airspace.ExtendRequest{Shape: airspace.Shape{Waypoints: []flight.Waypoint{here.at(2000, 0, 100, 350)}}}
	wantLanding(t, apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+route.RouteID+"/extend", onward), 402.5+route.Maneuver.DelayS)
}

func TestADiversionIntoTheWindIsWidened(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.teach(here, 5)
	route := s.book(s.kestrel, here.intoTheWind())
	route = s.divert(s.takeOff(s.kestrel, route), here.at(0, 0, 100, 0), here.at(1500, 100, 100, 100))
	if wantLanding(t, route, 100); route.DueAt.Sub(noon) < 300*time.Second || route.Learned == nil {
		t.Errorf("it is due at %s, and learned %+v", route.DueAt, route.Learned)
	}
}

func TestAWingIsWidenedSinceItCannotSlowDown(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.teach(here, 5)
	wing := here.intoTheWind()
	wing.Vehicle.Airframe = flight.FixedWing
	route := s.book(s.kestrel, wing)
	if wantLanding(t, route, 100); route.DueAt.Sub(noon) < 302*time.Second {
		t.Errorf("it is due at %s, and learned %+v", route.DueAt, route.Learned)
	}
}

func TestAClassKeepsItsLimitWhileManyFlightsKeepWithinIt(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.teach(here, 5)
	var group sync.WaitGroup
	for i := range track.Kept + 5 {
		group.Go(func() {
			if _, err := client.Post[airspace.TrackFiled](t.Context(), s.kestrel, "/v1/tracks", here.pastFlight(i, 4.9, 4.9)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	lesson := apptest.Get[airspace.LessonList](t, s.kestrel, "/v1/lessons").Lessons[0]
	if lesson.Airspeed == nil || len(lesson.Timing[0].TrackIDs) != track.Kept {
		t.Errorf("got %+v", lesson)
	}
	first := apptest.Get[airspace.TrackList](t, s.kestrel, "/v1/tracks?limit=67")
	rest := apptest.Get[airspace.TrackList](t, s.kestrel, "/v1/tracks?cursor="+url.QueryEscape(first.Cursor))
	if len(rest.Tracks) != 3 || !first.Tracks[0].FlownAt.After(rest.Tracks[0].FlownAt) {
		t.Errorf("the last page is %+v", rest)
	}
}

func TestAFlightFiledAgainCountsOnceAndBadInputIsNamed(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.teach(here, 5)
	corrected := here.pastFlight(1000, 15, 6)
	corrected.Vehicle.Class = "survey"
	apptest.Post[airspace.TrackFiled](t, s.kestrel, "/v1/tracks", corrected)
	if s.count("tracks") != 5 || s.count("lessons") != 0 {
		t.Errorf("there are %d tracks and %d lessons", s.count("tracks"), s.count("lessons"))
	}
	for field, spoil := range map[string]func(*airspace.TrackRequest){
		"vehicle.class":      func(r *airspace.TrackRequest) { r.Vehicle.Class = "" },
		"weather.wind_kn":    func(r *airspace.TrackRequest) { r.Weather = &flight.Weather{WindKn: -1} },
		"altitude_reference": func(r *airspace.TrackRequest) { r.AltitudeReference = "" },
		"planned[1].time":    func(r *airspace.TrackRequest) { slices.Reverse(r.Planned) },
		"planned needs":      func(r *airspace.TrackRequest) { r.Planned = nil },
		"positions[3].lat":   func(r *airspace.TrackRequest) { r.Positions[3].Lat = 91 },
		"positions needs":    func(r *airspace.TrackRequest) { r.Positions = nil },
		"route_id":           func(r *airspace.TrackRequest) { r.RouteID = "any" },
	} {
		bad := here.pastFlight(1, 15, 6)
		spoil(&bad)
		if problem := s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, "/v1/tracks", bad); !strings.Contains(problem.Detail, field) {
			t.Errorf("%s: %s", field, problem.Detail)
		}
	}
}
