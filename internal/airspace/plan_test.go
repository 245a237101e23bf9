package airspace_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func TestEveryManeuverWinsSomewhere(t *testing.T) {
	s := newSky(t)
	for i, c := range []struct {
		name, want string
		others     func(site) []airspace.PlanRequest
		groundAltM float64
	}{
		{"a crossing passes by", hold, func(here site) []airspace.PlanRequest {
			return []airspace.PlanRequest{here.crossing(90, 100)}
		}, 50},
		{"a hover stays in the way", climb, func(here site) []airspace.PlanRequest {
			return []airspace.PlanRequest{here.hovering(0, 0, 100)}
		}, 50},
		{"a climb would break the ceiling", descend, func(here site) []airspace.PlanRequest {
			return []airspace.PlanRequest{here.hovering(0, 0, 100)}
		}, 0},
		{"there is traffic above and ground below", right, func(here site) []airspace.PlanRequest {
			return []airspace.PlanRequest{here.hovering(0, 0, 100), here.hovering(0, 0, 140)}
		}, 80},
		{"the right is taken too", left, func(here site) []airspace.PlanRequest {
			return []airspace.PlanRequest{here.hovering(0, 0, 100), here.hovering(0, 0, 140), here.hovering(50, 0, 100)}
		}, 80},
	} {
		here := site{float64(10 + i), 10}
		var routes []airspace.Route
		for _, other := range c.others(here) {
			routes = append(routes, s.book(s.kestrel, rigid(other)))
		}
		northbound := here.crossing(0, 100)
		northbound.GroundAltM = &c.groundAltM
		route := s.book(s.orbital, northbound)
		t.Log(c.name)
		wantChoice(t, route, c.want, "")
		wantSeparated(t, append(routes, route)...)
	}
}

func TestARefusalExplainsEachCandidateAndOffersALaterDeparture(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	wall := s.book(s.kestrel, reserving(here.square(100), 0, 500))
	wanted := here.crossing(0, 100)
	refusal := s.blocked(s.orbital, wanted, rules.Separation)

	if len(refusal.Candidates) != 1+len(policy.Default().Maneuvers) {
		t.Fatalf("candidates: %+v", refusal.Candidates)
	}
	for _, candidate := range refusal.Candidates {
		location := candidate.Failures[0].Locations[0]
		if candidate.Safe || location.RouteID != wall.RouteID || location.Time.IsZero() || *location.HorizontalM >= 30 {
			t.Errorf("%s has the location %+v", candidate.ID, location)
		}
	}
	wait := refusal.EarliestDeparture.Sub(wanted.Waypoints[0].Time)
	s.blocked(s.orbital, rigid(later(wanted, wait-time.Second)), rules.Separation)
	s.book(s.orbital, rigid(later(wanted, wait)))
}

func TestAPlanReservesNothingAndIsProvedAfreshAtCommit(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	planned := s.plan(s.orbital, here.crossing(87, 100))
	if planned.Verdict != airspace.Clear || planned.Token != "" || s.count("holds") != 0 {
		t.Fatalf("the plan is %s, with %d holds", planned.Verdict, s.count("holds"))
	}
	first := s.book(s.kestrel, rigid(here.crossing(0, 100)))
	committed := s.do(s.orbital, "commit", planned)
	wantChoice(t, committed, hold, "")
	wantSeparated(t, first, committed)
	if filed, flown := committed.Counterfactual.FiledClosestApproach, committed.Safety.ClosestApproach; *filed.HorizontalM > 1 || *flown.HorizontalM < 30 {
		t.Errorf("closest approach: %v m as filed, %v m as flown", *filed.HorizontalM, *flown.HorizontalM)
	}
	if blocked := s.plan(s.orbital, rigid(here.crossing(0, 100))); blocked.Verdict != airspace.Blocked || blocked.Overlaps[0].RouteID != first.RouteID {
		t.Errorf("a plan through a booking is %s, with overlaps %+v", blocked.Verdict, blocked.Overlaps)
	}
}

func TestARetriedCommitHappensOnce(t *testing.T) {
	s, wanted := newSky(t), site{10, 10}.crossing(0, 100)
	first := s.book(s.kestrel.Once("key"), wanted)
	s.Advance(48 * time.Hour)
	again := s.book(s.kestrel.Once("key"), wanted)
	if first.IdempotentReplay || !again.IdempotentReplay || again.Token != first.Token || s.count("receipts") != 1 {
		t.Errorf("the replay gave %+v", again)
	}
	s.refused(http.StatusConflict, "idempotency_mismatch", s.kestrel.Once("key"), "/v1/routes/plan", rigid(wanted))
}

func TestARetryLeavesNoTraceWhetherOrNotItCouldBeBookedAgain(t *testing.T) {
	s, wanted := newSky(t), site{10, 10}.crossing(0, 100)
	planned, booked := s.plan(s.kestrel.Once("plan"), wanted), s.book(s.kestrel.Once("book"), wanted)
	expectReplays := func() {
		t.Helper()
		events := s.count("outbox")
		plannedAgain, bookedAgain := s.plan(s.kestrel.Once("plan"), wanted), s.book(s.kestrel.Once("book"), wanted)
		if plannedAgain.RouteID != planned.RouteID || bookedAgain.Token != booked.Token || s.count("routes") != 2 || s.count("outbox") != events {
			t.Errorf("the retries gave %+v and %+v", plannedAgain, bookedAgain)
		}
	}
	expectReplays()
	s.do(s.kestrel, "cancel", booked)
	expectReplays()
}

func TestEachRouteBringsItsOwnTimeUncertainty(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	vague := here.crossing(0, 100)
	vague.TimeUncertaintyS = new(100.0)
	s.book(s.kestrel, vague)
	s.blocked(s.orbital, rigid(later(here.crossing(90, 100), 100*time.Second)), rules.Separation)
	s.book(s.orbital, rigid(later(here.crossing(90, 100), 110*time.Second)))
}

func TestRaisedMinimaFindRoutesHeldUnderTheOldOnes(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.book(s.kestrel, here.hovering(0, 0, 100))
	s.setPolicy(func(p *policy.Policy) { p.HorizontalSeparationM = 1000 })
	if refusal := s.blocked(s.orbital, rigid(here.hovering(990, 0, 100)), rules.Separation); refusal.Safety.PolicyVersion != 1 {
		t.Errorf("judged by policy %d", refusal.Safety.PolicyVersion)
	}
}

func TestLimitsOfTheVehicleAndTheGround(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	for rule, change := range map[rules.Rule]func(*airspace.PlanRequest){
		rules.BatteryFloor: func(r *airspace.PlanRequest) { r.Vehicle.BatteryPctPerMin = new(37.0) },
		rules.Ceiling:      func(r *airspace.PlanRequest) { r.GroundAltM = new(-20.1) },
		rules.AboveGround:  func(r *airspace.PlanRequest) { r.GroundAltM = new(100.1) },
		rules.ClimbRate:    func(r *airspace.PlanRequest) { r.Waypoints[1].AltM += 226 },
	} {
		wanted := here.crossing(0, 100)
		change(&wanted)
		s.blocked(s.kestrel, wanted, rule)
	}

	atEachLimit := here.crossing(0, 100)
	atEachLimit.Vehicle.BatteryPctPerMin, atEachLimit.GroundAltM = new(36.0), new(-20.0)
	exact, unknown := s.plan(s.kestrel, atEachLimit), s.book(s.kestrel, here.crossing(0, 100))
	for _, rule := range []rules.Rule{rules.BatteryFloor, rules.Ceiling, rules.AboveGround} {
		if statusOf(exact, rule) != rules.Passed || statusOf(unknown, rule) != rules.NotEvaluated {
			t.Errorf("%s: %s at its limit, %s without its input", rule, statusOf(exact, rule), statusOf(unknown, rule))
		}
	}

	tooFlatToYield := here.crossing(90, 100)
	tooFlatToYield.Vehicle.BatteryPct = new(22.0)
	s.blocked(s.orbital, tooFlatToYield, rules.Separation)
	s.setPolicy(func(p *policy.Policy) { p.MaxDelayS = 10 })
	wantChoice(t, s.plan(s.orbital, overGround(here.crossing(90, 100))), climb, "")
}

func TestAVehicleIsInOnePlace(t *testing.T) {
	s := newSky(t)
	first, farAway := site{10, 10}.crossing(0, 100), site{-40, 120}.crossing(0, 100)
	farAway.Vehicle = first.Vehicle
	s.book(s.kestrel, first)
	s.blocked(s.kestrel, farAway, rules.OneVehicle)
	s.book(s.kestrel, later(farAway, time.Minute))
	s.book(s.orbital, farAway) // another operator's vehicle of the same name
}

func TestVolumesOverlapOnlyWhereTheyIntersect(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.book(s.kestrel, reserving(here.square(100), 0, 50))
	s.book(s.orbital, reserving(here.square(100), 50.01, 60))
	s.blocked(s.orbital, reserving(here.square(10), 10, 20), rules.Separation)
	s.blocked(s.orbital, rigid(here.hovering(129.9, 0, 20)), rules.Separation)
	s.book(s.orbital, rigid(here.hovering(130.1, 0, 20)))
	s.book(s.orbital, rigid(here.crossing(0, 90)))
	s.blocked(s.kestrel, reserving(here.square(10), 119, 200), rules.Separation)
}

func TestBadPlansNameTheirFieldAndWriteNothing(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	changed := func(change func(*airspace.PlanRequest)) any {
		wanted := here.crossing(0, 100)
		change(&wanted)
		return wanted
	}
	encoded, _ := wire.Marshal(here.crossing(0, 100))
	var endless []flight.Waypoint
	for i := range flight.MaxWaypoints + 1 {
		endless = append(endless, here.at(0, 0, 100, float64(i)))
	}
	for mention, body := range map[string]any{
		"alt_m is required":  wire.Raw(strings.Replace(string(encoded), `"alt_m":100,`, "", 1)),
		"vehicle.id":         changed(func(r *airspace.PlanRequest) { r.Vehicle.ID = " " }),
		"battery_pct":        changed(func(r *airspace.PlanRequest) { r.Vehicle.BatteryPct = new(101.0) }),
		"altitude_reference": changed(func(r *airspace.PlanRequest) { r.AltitudeReference = "AGL" }),
		"time_uncertainty_s": changed(func(r *airspace.PlanRequest) { r.TimeUncertaintyS = new(0.0) }),
		"waypoints[1].lat":   changed(func(r *airspace.PlanRequest) { r.Waypoints[1].Lat = 91 }),
		"waypoints[1].time":  changed(func(r *airspace.PlanRequest) { r.Waypoints[1].Time = r.Waypoints[0].Time }),
		"m/s":                changed(func(r *airspace.PlanRequest) { r.Waypoints[1].Lat++ }),
		"at least two":       changed(func(r *airspace.PlanRequest) { r.Waypoints = r.Waypoints[:1] }),
		"or volumes":         request(),
		"ago":                later(here.crossing(0, 100), -48*time.Hour),
		"30 days ahead":      later(here.crossing(0, 100), 30*24*time.Hour),
		"limit is 5000":      request(endless...),
		"1000 km":            request(here.at(0, 0, 100, 0), site{30, 10}.at(0, 0, 100, 86_400)),
		"hours":              request(here.at(0, 0, 100, 0), here.at(0, 0, 100, 49*3600)),
		"cell-minutes":       reserving(here.square(300_000), 0, 50),
		"altitude_upper":     reserving(here.square(100), 50, 0),
	} {
		_, err := s.kestrel.Send(t.Context(), http.MethodPost, "/v1/routes/plan", body)
		if problem := client.ProblemOf(err); problem.Status != http.StatusUnprocessableEntity || !strings.Contains(problem.Detail, mention) {
			t.Errorf("want a 422 that mentions %q, got %v", mention, err)
		}
	}
	if written := s.count("route_versions") + s.count("holds"); written != 0 {
		t.Errorf("%d rows were written", written)
	}
}
