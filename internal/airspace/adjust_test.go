package airspace_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

func flexible(r airspace.PlanRequest, flexibility planner.Flexibility) airspace.PlanRequest {
	r.Flexibility = flexibility
	return r
}

func TestAFlightLeavesAsSoonAsItIsClearWithinItsFlexibility(t *testing.T) {
	s, here := newSky(t), site{12, 77}
	hovering := s.book(s.orbital, here.hovering(0, 0, 900))
	filed := rigid(here.crossing(0, 900))

	s.blocked(s.kestrel, flexible(filed, planner.Flexibility{DepartWithinS: 64}), rules.Separation)
	route := s.book(s.kestrel, flexible(filed, planner.Flexibility{DepartWithinS: 300}))
	// The hover ends at 60 s, each may be 1 s off, and 30 m takes 2.2 s.
	if route.Verdict != airspace.Adjusted || *route.Adjustment != (planner.Adjustment{DepartLaterS: 65, LandLaterS: 65}) {
		t.Fatalf("it is %s by %+v", route.Verdict, route.Adjustment)
	}
	if want := filed.Waypoints[0].Time.Add(65 * time.Second); !route.Trajectory[0].Time.Equal(want) {
		t.Errorf("it leaves at %s, want %s", route.Trajectory[0].Time, want)
	}
	wantSeparated(t, hovering, route)
	s.blocked(s.orbital, later(filed, 65*time.Second), rules.Separation)

	if clear := s.book(s.kestrel, flexible(here.crossing(0, 1000), planner.Flexibility{DepartWithinS: 300})); clear.Verdict != airspace.Clear {
		t.Errorf("a clear route is %s", clear.Verdict)
	}
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, "/v1/routes/plan", flexible(filed, planner.Flexibility{DepartWithinS: 3601}))
}

func TestAManeuverIsFlownInPlaceOfAWaitOnlyIfItLandsSooner(t *testing.T) {
	s, here, within := newSky(t), site{13, 77}, planner.Flexibility{DepartWithinS: 300}
	s.book(s.orbital, here.crossing(90, 900))
	if route := s.plan(s.kestrel, flexible(here.crossing(0, 900), within)); route.Verdict != airspace.Adjusted || route.Maneuver != nil {
		t.Errorf("a short wait beats a hover, yet it is %s", route.Verdict)
	}
	wantChoice(t, s.plan(s.kestrel, flexible(overGround(here.crossing(0, 900)), within)), climb, "")
}

func TestVolumesWaitToo(t *testing.T) {
	s, here := newSky(t), site{14, 77}
	s.book(s.orbital, reserving(here.square(100), 800, 900))
	planned := s.plan(s.kestrel, flexible(reserving(here.square(50), 800, 900), planner.Flexibility{DepartWithinS: 900}))
	route := s.do(s.kestrel, "commit", planned)
	if start := route.Volumes[0].TimeStart.Value; !start.Equal(noon.Add(301 * time.Second)) {
		t.Errorf("it starts at %s, and the other ends at %s", start, noon.Add(5*time.Minute))
	}
}
