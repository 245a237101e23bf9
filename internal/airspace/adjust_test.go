package airspace_test

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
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

// delivery goes up at 2.5 m/s from the ground at 400 m, 1,200 m east through the site at 12, and down at 1.5.
func (s site) delivery(heightM float64) airspace.PlanRequest {
	up := heightM / 2.5
	r := request(s.at(-600, 0, 400, -50-up), s.at(-600, 0, 400+heightM, -50), s.at(600, 0, 400+heightM, 50), s.at(600, 0, 400, 50+heightM/1.5))
	r.GroundAltM = new(400.0)
	return rigid(r)
}

func wantSameEnds(t *testing.T, filed, flown []flight.Waypoint) {
	t.Helper()
	for _, ends := range [][2]flight.Waypoint{{filed[0], flown[0]}, {filed[len(filed)-1], flown[len(flown)-1]}} {
		if a, b := ends[0], ends[1]; a.Lat != b.Lat || a.Lon != b.Lon || a.AltM != b.AltM {
			t.Errorf("an end moved from %+v to %+v", a, b)
		}
	}
}

func TestACruiseMovesToTheNearestClearLevel(t *testing.T) {
	s, heights := newSky(t), planner.Flexibility{Heights: true}
	for i, c := range []struct{ filedM, otherM, wantClimbM, wantTopM float64 }{
		{filedM: 60, otherM: 55, wantClimbM: 30, wantTopM: 490},
		{filedM: 100, otherM: 100, wantClimbM: -40, wantTopM: 460}, // the level above is too near, and the next is over the ceiling
		{filedM: 40, otherM: 55, wantClimbM: 50, wantTopM: 490},    // 20 m down is under the floor
	} {
		here := site{20 + float64(i), 77}
		other := s.book(s.orbital, here.hovering(0, 0, 400+c.otherM))
		filed := here.delivery(c.filedM)
		route := s.book(s.kestrel, flexible(filed, heights))
		top := slices.MaxFunc(route.Trajectory, func(a, b flight.Waypoint) int { return cmp.Compare(a.AltM, b.AltM) })
		if route.Adjustment.ClimbM != c.wantClimbM || top.AltM != c.wantTopM || route.Adjustment.LandLaterS > 0 {
			t.Errorf("%+v: it reaches %g m by %+v", c, top.AltM, route.Adjustment)
		}
		wantSameEnds(t, filed.Waypoints, route.Trajectory)
		wantSeparated(t, other, route)
		s.verifiedExport(route)

		filed.Vehicle.ID, filed.GroundAltM = "over unknown ground", nil
		s.refused(http.StatusConflict, "no_safe_route", s.kestrel, "/v1/routes/plan", flexible(filed, heights))
	}
}

func TestADetourGoesRoundOneZoneAfterAnother(t *testing.T) {
	s, here := newSky(t), site{30, 77}
	filed, detour := here.delivery(60), planner.Flexibility{Detour: true}
	circle := func(northM, radiusM float64) zone.Layer {
		centre := here.at(0, northM, 0, 0)
		return zone.Layer{Circle: &zone.Circle{Center: zone.Point{Lat: centre.Lat, Lon: centre.Lon}, RadiusM: radiusM}}
	}
	// longerM is what passing a distance to one side adds at the least.
	longerM := func(sideM float64) float64 { return 2*math.Hypot(600, sideM) - 1200 }
	wantPassing := func(northM float64) airspace.Route {
		t.Helper()
		route := s.plan(s.kestrel, flexible(filed, detour))
		if a := route.Adjustment; a == nil || a.LongerM < longerM(northM) || a.LongerM > 1.6*longerM(northM) || (route.Trajectory[2].Lat > 30) != (northM > 0) {
			t.Fatalf("it should pass %g m north, and is %s by %+v", northM, route.Verdict, a)
		}
		wantSameEnds(t, filed.Waypoints, route.Trajectory)
		return route
	}
	s.addZone(circle(-50, 150))
	wantPassing(115)
	s.addZone(circle(300, 200)) // which the filed line does not meet
	s.verifiedExport(s.do(s.kestrel, "commit", wantPassing(-215)))

	s.addZone(zone.Layer{Outline: here.square(700)})
	s.blocked(s.orbital, flexible(later(filed, time.Hour), detour), rules.Geozones)
}

func TestADetourLeavesABayAndDropsAWaypointInAZone(t *testing.T) {
	s, here := newSky(t), site{31, 77}
	var bay []zone.Point
	for _, corner := range [][2]float64{{-800, 100}, {-400, 100}, {-400, -100}, {-800, -100}, {-800, -200}, {100, -200}, {100, 200}, {-800, 200}} {
		at := here.at(corner[0], corner[1], 0, 0)
		bay = append(bay, zone.Point{Lat: at.Lat, Lon: at.Lon})
	}
	s.addZone(zone.Layer{Outline: bay})
	kept := here.at(400, 300, 460, 40)
	filed := request(here.at(-600, 0, 400, -80), here.at(-600, 0, 460, -50), here.at(0, 50, 460, 0), kept, here.at(600, 0, 460, 70))
	route := s.book(s.kestrel, flexible(filed, planner.Flexibility{Detour: true}))
	if !slices.ContainsFunc(route.Trajectory, func(w flight.Waypoint) bool { return w.Lat == kept.Lat && w.Lon == kept.Lon }) {
		t.Errorf("it leaves out a waypoint that is clear: %+v", route.Trajectory)
	}
	if speedMPS := flight.PathThrough(route.Trajectory).TopSpeedMPS(); speedMPS > flight.PathThrough(filed.Waypoints).TopSpeedMPS()+0.01 {
		t.Errorf("it speeds up to %g m/s", speedMPS)
	}
}

func TestARefusalOffersAlternativesThatCommit(t *testing.T) {
	s, here := newSky(t), site{32, 77}
	s.addZone(zone.Layer{Outline: here.square(50), UpperM: new(470.0)}, zone.Period{End: noon.Add(2 * time.Minute)})
	filed := here.delivery(60)
	offered := s.blocked(s.kestrel, filed, rules.Geozones).Alternatives
	if len(offered) != 3 || !offered[0].Flexibility.Heights || !offered[1].Flexibility.Detour || offered[2].Flexibility.DepartWithinS == 0 {
		t.Fatalf("want a height, a detour and a wait, soonest first; got %+v", offered)
	}
	for _, alternative := range offered {
		route := s.book(s.kestrel, flexible(filed, alternative.Flexibility))
		if !slices.Equal(route.Trajectory, alternative.Trajectory) {
			t.Errorf("%+v was offered, and %+v booked", alternative.Adjustment, route.Adjustment)
		}
		s.do(s.kestrel, "cancel", route)
	}

	// Behind a lasting zone and a busy pad, it needs two kinds of change at once.
	there := site{33, 77}
	s.addZone(zone.Layer{Outline: there.square(50)})
	s.book(s.orbital, there.hovering(-600, 0, 410))
	offered = s.plan(s.kestrel, there.delivery(60)).Alternatives
	if len(offered) != 1 || !offered[0].Flexibility.Detour || offered[0].Flexibility.DepartWithinS == 0 {
		t.Fatalf("want a wait with a detour, got %+v", offered)
	}
}

func TestADetourGoesRoundAReservedVolumeAndAHoveringVehicle(t *testing.T) {
	s, here, there := newSky(t), site{34, 77}, site{35, 77}
	s.book(s.orbital, reserving(here.square(200), 400, 600))
	s.verifiedExport(s.book(s.kestrel, flexible(here.delivery(60), planner.Flexibility{Detour: true})))
	hovering := s.book(s.orbital, there.hovering(0, 0, 460))
	wantSeparated(t, hovering, s.book(s.kestrel, flexible(there.delivery(60), planner.Flexibility{Detour: true})))
}

func TestAShortWaitAndAManeuverBeatALongWait(t *testing.T) {
	s, here := newSky(t), site{36, 77}
	// One vehicle stands on the start until just after the departure, and another in the way for five minutes.
	onThePad := s.book(s.orbital, request(here.at(0, -268, 900, -60), here.at(0, -268, 900, -10)))
	inTheWay := s.book(s.orbital, request(here.at(0, 0, 900, -60), here.at(0, 0, 900, 240)))
	filed := overGround(here.crossing(0, 900))
	route := s.book(s.kestrel, flexible(filed, planner.Flexibility{DepartWithinS: 600}))
	if route.Maneuver == nil || route.Adjustment == nil || route.Adjustment.DepartLaterS != 15 {
		t.Fatalf("it is %s by %+v", route.Verdict, route.Adjustment)
	}
	if change := route.Changes[0]; change.Time.Sub(change.FiledTime) != 15*time.Second || !route.Trajectory[0].Time.Equal(filed.Waypoints[0].Time.Add(15*time.Second)) {
		t.Errorf("it leaves at %s, and its first change is %+v", route.Trajectory[0].Time, change)
	}
	wantSeparated(t, onThePad, inTheWay, route)
	s.verifiedExport(route)
}
