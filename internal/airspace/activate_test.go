package airspace_test

import (
	"math"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// takeOff activates a route at the time that it is booked for.
func (s sky) takeOff(operator client.Client, route airspace.Route) airspace.Route {
	s.t.Helper()
	s.Advance(route.Trajectory[0].Time.Sub(s.Now()))
	return s.do(operator, "activate", route)
}

// grounded expects an activation to be refused, and returns the next time that works.
func (s sky) grounded(route airspace.Route) time.Time {
	s.t.Helper()
	var refusal airspace.Finding
	if err := wire.Unmarshal(s.refused(http.StatusConflict, "not_clear", s.kestrel, "/v1/routes/"+route.RouteID+"/activate", nil).Body, &refusal); err != nil {
		s.t.Fatal(err)
	}
	return refusal.EarliestDeparture
}

func (s sky) revocation(receiptID string) receipt.Revocation {
	if revoked := apptest.Get[receipt.Reply](s.t, s.Admin, "/v1/receipts/"+receiptID).Revoked; revoked != nil {
		return *revoked
	}
	return receipt.Revocation{}
}

func (s sky) commandKinds(operator client.Client) (kinds []airspace.CommandKind) {
	for _, command := range apptest.Get[airspace.CommandList](s.t, operator, "/v1/commands").Commands {
		kinds = append(kinds, command.Kind)
	}
	return kinds
}

func (s sky) watch() {
	s.t.Helper()
	if err := s.Services.Airspace.Watch(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
}

// wantBarredBy checks the route alone, in its project's list and in the world. No rule means that nothing bars it.
func (s sky) wantBarredBy(route airspace.Route, want ...rules.Rule) {
	s.t.Helper()
	shown := slices.Concat([]airspace.Route{s.reread(route)}, apptest.Get[airspace.World](s.t, s.Admin, "/v1/world").Routes,
		apptest.Get[airspace.RouteList](s.t, s.kestrel, "/v1/routes").Routes)
	for _, r := range slices.DeleteFunc(shown, func(r airspace.Route) bool { return r.RouteID != route.RouteID }) {
		var got []rules.Rule
		for _, failure := range r.BarredBy {
			got = append(got, failure.Rule)
		}
		if !slices.Equal(got, want) {
			s.t.Fatalf("the route is barred by %+v, want %v", r.BarredBy, want)
		}
	}
}

func TestATakeOffOnScheduleKeepsItsReceipt(t *testing.T) {
	s, r := newSky(t), site{10, 10}.crossing(0, 100)
	r.TimeUncertaintyS = new(10.0)
	booked := s.book(s.kestrel, r)
	s.advanceTo(-15)
	if active := s.do(s.kestrel, "activate", booked); active.ReceiptID != booked.ReceiptID || !slices.Equal(active.Trajectory, booked.Trajectory) {
		t.Errorf("it became %+v", active)
	}
}

func TestATakeOffOffScheduleMovesTheBookingAndItsManeuver(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.book(s.orbital, here.crossing(90, 100))
	booked := s.book(s.kestrel, here.crossing(0, 100))
	s.advanceTo(-3620)
	moved := s.do(s.kestrel, "activate", booked)

	shift := moved.Trajectory[0].Time.Sub(booked.Trajectory[0].Time)
	if math.Abs(moved.MovedS+3600) > 20 || shift.Seconds() != moved.MovedS || moved.Changes[0].Time.Sub(booked.Changes[0].Time) != shift {
		t.Errorf("it moved by %v s, its line by %v, and its changes to %+v", moved.MovedS, shift, moved.Changes)
	}
	if issued := s.verifiedExport(moved); issued.Replaces != booked.ReceiptID || issued.Extends != "" || moved.State != airspace.Active {
		t.Errorf("the route is %s, and its receipt is %+v", moved.State, issued)
	}
	s.verifiedExport(booked)
	if old := s.revocation(booked.ReceiptID); old != (receipt.Revocation{Reason: "replaced", ReplacedBy: moved.ReceiptID}) || s.revocation(moved.ReceiptID).Reason != "" {
		t.Errorf("the old receipt says %+v", old)
	}
	s.blocked(s.orbital, rigid(later(here.hovering(0, -200, 100), -time.Hour)), rules.Separation)
	s.book(s.orbital, rigid(here.hovering(0, -200, 100)))
}

func TestATakeOffIntoTrafficIsRefusedWithATimeThatWorks(t *testing.T) {
	for name, earlyBy := range map[string]time.Duration{"early": time.Hour, "late": -20 * time.Second} {
		t.Run(name, func(t *testing.T) {
			s, here := newSky(t), site{10, 10}
			mine := s.book(s.kestrel, here.crossing(0, 100))
			s.book(s.orbital, rigid(later(here.crossing(90, 100), -earlyBy)))
			s.advanceTo(-20 - earlyBy.Seconds())
			next := s.grounded(mine)
			if kept := s.reread(mine); kept.Version != mine.Version || !next.After(s.Now()) || next.Sub(s.Now()) > 15*time.Second {
				t.Fatalf("at %s it is clear at %s, and the route is at version %d", s.Now(), next, kept.Version)
			}
			s.Advance(next.Sub(s.Now()))
			s.verifiedExport(s.do(s.kestrel, "activate", mine))
		})
	}
}

func TestTheBookedTimeIsOfferedWhenNothingSoonerWorks(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	mine := s.book(s.kestrel, here.crossing(0, 100))
	s.book(s.orbital, request(here.at(0, 0, 100, -4000), here.at(0, 0, 100, -2000)))
	s.advanceTo(-3600)
	if next := s.grounded(mine); !next.Equal(mine.Trajectory[0].Time) {
		t.Errorf("it was offered %s", next)
	}
}

func TestAnOverdueFlightBarsThoseBehindItUntilAnAdminEndsIt(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	lost := s.takeOff(s.orbital, s.book(s.orbital, later(here.crossing(0, 100), -10*time.Minute)))
	mine := s.book(s.kestrel, here.crossing(0, 100))
	s.wantBarredBy(mine)
	s.advanceTo(-20)
	s.wantBarredBy(mine, rules.Separation)
	if next := s.grounded(mine); !next.IsZero() {
		t.Errorf("it was offered %s", next)
	}
	s.watch()
	s.watch()
	if kinds := s.commandKinds(s.kestrel); !slices.Equal(kinds, []airspace.CommandKind{airspace.Move, airspace.Warn}) ||
		s.count("outbox WHERE type = 'route.affected' AND project = 'kestrel'") != 1 {
		t.Errorf("its commands are %v", kinds)
	}

	admin := s.As(t, scope.Caller{Tenant: scope.DefaultTenant, Project: "tower", Agent: "duty", Roles: []scope.Role{scope.Admin}})
	complete := "/v1/routes/" + lost.RouteID + "/complete"
	s.refused(http.StatusNotFound, "not_found", s.kestrel, complete, airspace.Ending{Reason: "in my way"})
	s.refused(http.StatusUnprocessableEntity, "invalid_input", admin, complete, nil)
	ended := apptest.Post[airspace.Route](t, admin, complete, airspace.Ending{Reason: "seen on the ground"})
	if ended.EndedBy != "tower/duty" || ended.CompleteReason != "seen on the ground" || !slices.Contains(s.commandKinds(s.orbital), airspace.Revoke) ||
		s.count("outbox WHERE type = 'route.completed' AND project = 'orbital' AND facts LIKE '%seen on the ground%'") != 1 {
		t.Errorf("it ended as %+v", ended.Amendments)
	}
	s.wantBarredBy(mine)
	s.watch()
	if s.count("outbox WHERE type = 'route.cleared'") != 1 {
		t.Error("the operator was not told that the way is clear")
	}
}

func TestAStricterPolicyBarsABooking(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	mine := s.book(s.kestrel, here.crossing(0, 100))
	s.book(s.orbital, here.crossing(90, 140))
	s.setPolicy(func(p *policy.Policy) { p.VerticalSeparationM = 45 })
	s.wantBarredBy(mine, rules.Separation)
	s.advanceTo(-20)
	s.grounded(mine)
}

func TestAZoneBarsOnlyWhatIsStillAhead(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	flying := s.takeOff(s.kestrel, s.book(s.kestrel, request(here.at(0, -500, 100, 0), here.at(0, 2500, 100, 300))))
	for range 2 {
		if added := s.addZone(zone.Layer{Outline: here.square(50)}); len(added.Affected) != 1 {
			t.Errorf("the zone affects %+v", added.Affected)
		}
	}
	s.wantBarredBy(flying, rules.Geozones)
	if kinds := s.commandKinds(s.kestrel); !slices.Equal(kinds, []airspace.CommandKind{airspace.Move, airspace.Warn}) {
		t.Errorf("its commands are %v", kinds)
	}
	s.advanceTo(100)
	s.wantBarredBy(flying)
}

func TestACommitCanInsistOnThePlannedTrajectory(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	insist := airspace.CommitRequest{AsPlanned: true}
	straight := s.plan(s.kestrel, here.crossing(0, 100))
	other := s.book(s.orbital, here.crossing(90, 100))
	s.refused(http.StatusConflict, "not_clear", s.kestrel, "/v1/routes/"+straight.RouteID+"/commit", insist)

	yielding := s.plan(s.kestrel, here.crossing(0, 100))
	s.do(s.orbital, "cancel", other)
	if revoked := s.revocation(other.ReceiptID); revoked.Reason != "cancelled" {
		t.Errorf("a cancelled booking's receipt says %+v", revoked)
	}
	booked := apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+yielding.RouteID+"/commit", insist)
	if wantChoice(t, booked, hold, ""); !slices.Equal(booked.Trajectory, yielding.Trajectory) || booked.State != airspace.Committed {
		t.Errorf("it is %s as %+v", booked.State, booked.Trajectory)
	}
	s.verifiedExport(booked)
}
