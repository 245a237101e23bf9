package airspace_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func urgent(r airspace.PlanRequest) airspace.PlanRequest {
	r.Priority, r.Reason = airspace.Emergency, "blood delivery"
	return r
}

func (s sky) hospital() client.Client {
	return s.Agent(s.t, "hospital", "dispatch", scope.Read, scope.Fly, scope.Emergency)
}

func wantPreempts(t *testing.T, emergency airspace.Route, want ...airspace.Route) {
	t.Helper()
	var ids []string
	for _, route := range want {
		ids = append(ids, route.RouteID)
	}
	if !emergency.Safety.Safe || !slices.Equal(slices.Sorted(slices.Values(emergency.Preempts)), slices.Sorted(slices.Values(ids))) {
		t.Fatalf("it is %s and pre-empts %v, want %v", emergency.Verdict, emergency.Preempts, ids)
	}
}

func TestAnEmergencyNeedsItsRoleAndAReason(t *testing.T) {
	s, here := newSky(t), site{50, 77}
	r := urgent(here.crossing(0, 900))
	s.refused(http.StatusForbidden, "missing_role", s.kestrel, "/v1/routes/plan", r)
	planned := s.plan(s.hospital(), r)
	for _, body := range []airspace.CommitRequest{{}, {AsPlanned: true}} {
		s.refused(http.StatusForbidden, "missing_role", s.Agent(t, "hospital", "pilot"), "/v1/routes/"+planned.RouteID+"/commit", body)
	}
	r.Reason = " "
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.hospital(), "/v1/routes/plan", r)
}

func TestAnEmergencyPreemptsBookingsAndOffersEachADeparture(t *testing.T) {
	s, here := newSky(t), site{51, 77}
	first := s.book(s.kestrel, rigid(here.crossing(90, 900)))
	second := s.book(s.kestrel, later(rigid(here.crossing(90, 900)), 6*time.Second))
	above := s.book(s.kestrel, here.hovering(0, 0, 1000))
	r := urgent(here.hovering(0, 0, 900))

	wantPreempts(t, s.plan(s.hospital(), r), first, second)
	if s.reread(first).State != airspace.Committed {
		t.Fatal("a plan pre-empted a booking")
	}
	emergency := s.book(s.hospital(), r)
	wantPreempts(t, emergency, first, second)
	if decision := s.verifiedExport(emergency).Decision; decision.EmergencyReason != r.Reason || len(decision.Preempts) != 2 {
		t.Errorf("its receipt says %+v", decision)
	}
	if s.reread(above).State != airspace.Committed || !slices.Contains(s.commandKinds(s.kestrel), airspace.Revoke) || s.revocation(first.ReceiptID).Reason != "preempted" {
		t.Error("the wrong bookings were told")
	}
	s.cannot("activate", first)

	// The later one takes its offer first, and still leaves room for the other's.
	routes := []airspace.Route{emergency}
	for _, route := range []airspace.Route{second, first} {
		offered := s.reread(route).Preemption.OfferedDeparture
		again := s.do(s.kestrel, "commit", route)
		if again.State != airspace.Committed || !again.Trajectory[0].Time.Equal(offered) || again.MovedS > 95 || s.revocation(route.ReceiptID).ReplacedBy != again.ReceiptID {
			t.Errorf("it was offered %s, and is %s for %s", offered, again.State, again.Trajectory[0].Time)
		}
		s.verifiedExport(again)
		routes = append(routes, again)
	}
	wantSeparated(t, routes...)
	s.wantCleanAudit()
}

func TestAnEmergencyGoesRoundWhatItCanButDoesNotWait(t *testing.T) {
	s, here, there := newSky(t), site{52, 77}, site{53, 77}
	s.book(s.kestrel, here.crossing(90, 900))
	round := s.book(s.hospital(), urgent(overGround(here.crossing(0, 900))))
	if wantPreempts(t, round); round.Maneuver == nil {
		t.Errorf("it is %s", round.Verdict)
	}
	survey := s.book(s.kestrel, reserving(there.square(200), 800, 1000))
	wantPreempts(t, s.book(s.hospital(), urgent(flexible(there.crossing(0, 900), planner.Flexibility{DepartWithinS: 3600}))), survey)
}

func TestAnEmergencyNeverTakesTheSpaceOfAFlightInTheAirOrOfAnotherEmergency(t *testing.T) {
	s, here, there := newSky(t), site{54, 77}, site{55, 77}
	waiting := s.book(s.kestrel, here.hovering(0, 200, 900))
	s.launch(s.kestrel, here.hovering(0, 0, 900))
	refusal := s.blocked(s.hospital(), urgent(rigid(here.crossing(0, 900))), rules.Separation)
	if len(refusal.Overlaps) != 1 || s.reread(waiting).State != airspace.Committed {
		t.Errorf("it was refused for %+v, and the booking is %s", refusal.Overlaps, s.reread(waiting).State)
	}
	s.book(s.hospital(), urgent(there.hovering(0, 0, 900)))
	s.blocked(s.hospital(), urgent(rigid(there.crossing(0, 900))), rules.Separation)
}

func TestAnEmergencyTakesTheLatestPlaceInAFullCorridor(t *testing.T) {
	s, here := newSky(t), site{56, 77}
	apptest.Post[airspace.CorridorAdded](t, s.Admin, "/v1/corridors", corridorOver(here, 2))
	s.book(s.kestrel, here.crossing(0, 20))
	latest := s.book(s.kestrel, here.crossing(0, 60))
	emergency := s.book(s.hospital(), urgent(rigid(here.crossing(0, 100))))
	wantPreempts(t, emergency, latest)
	s.verifiedExport(emergency)
	s.verifiedExport(s.do(s.kestrel, "commit", latest))
	s.wantCleanAudit()
}

func TestAnEmergencyThatLeavesLateKeepsItsPriority(t *testing.T) {
	s, here := newSky(t), site{57, 77}
	emergency := s.book(s.hospital(), urgent(here.crossing(0, 900)))
	behind := s.book(s.kestrel, later(rigid(here.crossing(90, 900)), 20*time.Second))
	s.advanceTo(0)
	wantPreempts(t, s.do(s.hospital(), "activate", emergency), behind)
}

func TestATakeOffAndAnEmergencyNeverBothWin(t *testing.T) {
	s := newSky(t)
	hospital := s.hospital()
	s.advanceTo(-60)
	for n := range 12 {
		here := site{58, float64(n)}
		booked := s.book(s.kestrel, here.hovering(0, 0, 900))
		var activation, emergency error
		var both sync.WaitGroup
		both.Go(func() {
			time.Sleep(time.Duration(n) * time.Millisecond)
			_, activation = s.kestrel.ActivateRoute(t.Context(), booked.RouteID)
		})
		both.Go(func() {
			_, emergency = client.Post[airspace.Route](t.Context(), hospital, "/v1/routes/plan", urgent(rigid(here.crossing(0, 900))))
		})
		both.Wait()
		if (activation == nil) == (emergency == nil) {
			t.Fatalf("the take-off got %v, and the emergency %v", activation, emergency)
		}
	}
}
