package airspace_test

import (
	"net/http"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// northbound is in the air, and passes over its site at noon at 10 m/s.
func northbound(t *testing.T) (s sky, here site, flying airspace.Route) {
	s, here = newSky(t), site{10, 10}
	flying = s.takeOff(s.kestrel, s.book(s.kestrel, request(here.at(0, -1000, 100, -100), here.at(0, 2000, 100, 200), here.at(2000, 2000, 100, 400))))
	s.advanceTo(0)
	return s, here, flying
}

func along(waypoints ...flight.Waypoint) airspace.DivertRequest {
	return airspace.DivertRequest{Shape: airspace.Shape{AltitudeReference: "W84", Waypoints: waypoints}}
}

func (s sky) divert(route airspace.Route, waypoints ...flight.Waypoint) airspace.Route {
	s.t.Helper()
	diverted := apptest.Post[airspace.Route](s.t, s.kestrel, "/v1/routes/"+route.RouteID+"/divert", along(waypoints...))
	s.verifiedExport(diverted)
	return diverted
}

func (s sky) cannotDivert(route airspace.Route, waypoints ...flight.Waypoint) {
	s.t.Helper()
	s.refused(http.StatusConflict, "not_clear", s.kestrel, "/v1/routes/"+route.RouteID+"/divert", along(waypoints...))
}

func TestADiversionTakesNewSpaceAndFreesTheOld(t *testing.T) {
	s, here, flying := northbound(t)
	s.book(s.orbital, here.hovering(-300, 0, 100))
	s.cannotDivert(flying, here.at(0, 0, 100, 0), here.at(-600, 0, 100, 60))
	s.blocked(s.orbital, rigid(here.hovering(0, 400, 100)), rules.Separation)

	diverted := s.divert(flying, here.at(0, 0, 100, 0), here.at(600, 0, 100, 60))
	if revoked := s.revocation(flying.ReceiptID); diverted.State != airspace.Active || revoked.ReplacedBy != diverted.ReceiptID {
		t.Errorf("it is %s, and its first receipt says %+v", diverted.State, revoked)
	}
	s.book(s.orbital, rigid(here.hovering(0, 400, 100)))
	s.blocked(s.orbital, rigid(here.hovering(400, 0, 100)), rules.Separation)
}

func TestADiversionLeadsOutOfAZoneAndNoFurther(t *testing.T) {
	s, here, flying := northbound(t)
	s.addZone(zone.Layer{Outline: here.square(200)})
	s.addZone(zone.Layer{Outline: site{10, 9.995}.square(50)})
	s.wantBarredBy(flying, rules.Geozones)
	now := here.at(0, 0, 100, 0)
	for name, way := range map[string][]flight.Waypoint{
		"stays inside":     {here.at(100, 0, 100, 10)},
		"lingers":          {here.at(0, 0, 100, 900), here.at(400, 0, 100, 940)},
		"comes back":       {here.at(600, 0, 100, 60), here.at(-400, 100, 100, 160)},
		"crosses the next": {here.at(-900, 0, 100, 90)},
	} {
		t.Log(name)
		s.cannotDivert(flying, append([]flight.Waypoint{now}, way...)...)
	}
	s.wantBarredBy(s.divert(flying, now, here.at(0, 0, 40, 40)))
	s.wantBarredBy(s.divert(flying, now, here.at(600, 0, 100, 60)))

	s.addZone(zone.Layer{Outline: here.square(250)})
	s.wantBarredBy(flying, rules.Geozones)
}

func TestADiversionThatStartsLaterKeepsTheWayThere(t *testing.T) {
	s, here, flying := northbound(t)
	s.divert(flying, here.at(500, 2000, 100, 250), here.at(500, 2500, 100, 300))
	s.blocked(s.orbital, rigid(request(here.at(0, 2000, 100, 190), here.at(0, 2000, 100, 210))), rules.Separation)
	s.book(s.orbital, rigid(request(here.at(1000, 2000, 100, 290), here.at(1000, 2000, 100, 310))))

	s.divert(flying, here.at(-1000, 0, 100, 100))
	s.blocked(s.orbital, rigid(here.hovering(-400, 0, 100)), rules.Separation)
	s.book(s.orbital, rigid(here.hovering(0, 400, 100)))
}

func TestADiversionStartsWhereTheVehicleCanBe(t *testing.T) {
	s, here, flying := northbound(t)
	path := "/v1/routes/" + flying.RouteID + "/divert"
	for _, start := range []flight.Waypoint{here.at(3000, 0, 100, 0), here.at(0, 1500, 100, 0), here.at(0, -1000, 100, -100)} {
		s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, path, along(start, here.at(600, 0, 100, 300)))
	}
	s.refused(http.StatusNotFound, "not_found", s.orbital, path, along(here.at(0, 0, 100, 0), here.at(600, 0, 100, 60)))

	s.advanceTo(1000)
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, path, along(here.at(600, 0, 100, 1300)))
	if found := s.divert(flying, here.at(0, 1500, 100, 1000), here.at(600, 1500, 100, 1060)); found.Overdue {
		t.Error("a flight that has said where it is, and where it is going, is still overdue")
	}
}

func TestADiversionStartsWhereTheVehicleHasJustReported(t *testing.T) {
	s, here, flying := northbound(t)
	s.report(s.kestrel, flying, reportOf(here.at(0, -10, 100, -1), here.at(0, 0, 100, 0)))
	fromHome := along(here.at(0, -1000, 100, 0), here.at(600, -1000, 100, 60))
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, "/v1/routes/"+flying.RouteID+"/divert", fromHome)
	s.divert(flying, here.at(0, 0, 100, 0), here.at(600, 0, 100, 60))
}

func TestWithNoPositionsADiversionStartsWhereTheBookingIs(t *testing.T) {
	s, here, flying := northbound(t)
	fromHome := []flight.Waypoint{here.at(0, -1000, 100, 0), here.at(600, -1000, 100, 60)}
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, "/v1/routes/"+flying.RouteID+"/divert", along(fromHome...))
	s.report(s.kestrel, flying, reportOf(fromHome[0]))
	s.divert(flying, fromHome...)
}

func TestTheWayFromTheVehicleToADiversionIsProvedAndReserved(t *testing.T) {
	for name, c := range map[string]struct {
		reportsEastM []float64
		startS       float64
	}{
		"by its booking":           {},
		"by its position":          {reportsEastM: []float64{0}},
		"from where it strayed to": {reportsEastM: []float64{800}, startS: 40},
		"sooner than it can be":    {startS: 6},
	} {
		t.Run(name, func(t *testing.T) {
			s, here, flying := northbound(t)
			fromM := 0.0
			for _, fromM = range c.reportsEastM {
				s.report(s.kestrel, flying, reportOf(here.at(fromM, 0, 100, 0)))
			}
			line := []flight.Waypoint{here.at(400, 0, 100, c.startS), here.at(400, 600, 100, c.startS+60)}
			between := rigid(here.hovering((fromM+400)/2, 0, 100))
			other := s.book(s.orbital, between)
			s.cannotDivert(flying, line...)
			apptest.Post[airspace.Route](t, s.orbital, "/v1/routes/"+other.RouteID+"/cancel", nil)

			s.divert(flying, line...)
			s.blocked(s.orbital, between, rules.Separation)
			// At 10 m/s it reaches the end 100 s from now.
			s.blocked(s.orbital, rigid(request(here.at(400, 600, 100, 98), here.at(400, 600, 100, 102))), rules.Separation)
		})
	}
}

func TestADiversionThatTheVehicleIsOnIsBookedAsGiven(t *testing.T) {
	s, here, flying := northbound(t)
	s.report(s.kestrel, flying, reportOf(here.at(190, -200, 100, -1), here.at(200, -192, 100, 0)))
	line := []flight.Waypoint{here.at(0, -200, 100, -20), here.at(600, -200, 100, 40)}
	if got := s.divert(flying, line...).Trajectory; len(got) != 2 || !got[1].Time.Equal(line[1].Time) {
		t.Errorf("got %+v", got)
	}
}

// unsure is northbound, but may be 30 s, or 300 m, ahead or behind.
func unsure(t *testing.T) (s sky, here site, flying airspace.Route) {
	s, here = newSky(t), site{10, 10}
	plan := request(here.at(0, -1000, 100, -100), here.at(0, 2000, 100, 200))
	plan.TimeUncertaintyS = new(30.0)
	flying = s.takeOff(s.kestrel, s.book(s.kestrel, plan))
	s.advanceTo(0)
	return s, here, flying
}

func TestWithNoPositionsEveryPlaceThatTheVehicleMayBeStaysHeld(t *testing.T) {
	for _, start := range [][2]float64{{0, 0}, {0, 250}, {0, -250}, {200, 0}} {
		s, here, flying := unsure(t)
		s.divert(flying, here.at(start[0], start[1], 100, 0), here.at(1000, start[1], 100, 100))
		for _, northM := range []float64{-290, 290} {
			s.blocked(s.orbital, here.hoveringBetween(0, northM, 0, 1), rules.Separation)
			s.blocked(s.orbital, here.hoveringBetween(start[0]/2, (northM+start[1])/2, 15, 16), rules.Separation)
		}
		s.book(s.orbital, rigid(here.hovering(0, 400, 100)))
	}
}

func TestTheWayFromTheEdgeOfAnAllowanceStaysHeld(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	plan := request(here.at(0, -1000, 100, -100), here.at(0, 2000, 100, 200))
	plan.Waypoints[0].HorizontalAllowanceM, plan.Waypoints[1].HorizontalAllowanceM = 300, 300
	flying := s.takeOff(s.kestrel, s.book(s.kestrel, plan))
	s.advanceTo(0)
	s.divert(flying, here.at(0, 0, 100, 0), here.at(1000, 0, 100, 100))
	s.blocked(s.orbital, here.hoveringBetween(-100, 0, 25, 26), rules.Separation)
}

func TestTheOldWayStaysHeldWhileTheNewIsLoaded(t *testing.T) {
	for _, given := range []string{"nothing", "a position", "a later turn", "a zone ahead"} {
		s, here, flying := northbound(t)
		wantS, endNorthM, east := 30.0, 0.0, along(here.at(0, 0, 100, 0), here.at(600, 0, 100, 60))
		switch given {
		case "a position":
			apptest.Post[any](t, s.kestrel, "/v1/routes/"+flying.RouteID+"/positions", map[string]any{"positions": []flight.Waypoint{here.at(0, 0, 100, 0)}})
		case "a later turn":
			endNorthM, east = 400, along(here.at(0, 400, 100, 40), here.at(600, 400, 100, 100))
		case "a zone ahead":
			wantS = 0
			s.addZone(zone.Layer{Outline: site{10.0025, 10}.square(50)})
		}
		east.LoadTimeS = 30
		diverted := apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+flying.RouteID+"/divert", east)
		s.verifiedExport(diverted)
		if diverted.LoadTimeS != wantS || len(diverted.Leaving) > 0 {
			t.Errorf("given %s, it holds %g s and leaves %v", given, diverted.LoadTimeS, diverted.Leaving)
		}
		if wantS > 0 {
			s.blocked(s.orbital, here.hoveringBetween(0, 300, 30, 31), rules.Separation)
			s.blocked(s.orbital, here.hoveringBetween(0, 100, 50, 51), rules.Separation)
			s.blocked(s.orbital, here.hoveringBetween(600, endNorthM, 120+endNorthM/10, 121+endNorthM/10), rules.Separation)
		}
		s.book(s.orbital, rigid(here.hovering(0, 500, 100)))
	}
}

func TestAnEarlyVehicleMayBePastItsTurn(t *testing.T) {
	s, here, flying := unsure(t)
	s.divert(flying, here.at(0, 100, 100, 10), here.at(1000, 100, 100, 110))
	s.blocked(s.orbital, here.hoveringBetween(0, 290, 0, 1), rules.Separation)
}

func TestAVehicleThatMayBeInAZoneCanTurnAwayButNotCrossIt(t *testing.T) {
	s, here, flying := unsure(t)
	s.addZone(zone.Layer{Outline: site{10.002, 10}.square(50)})
	s.cannotDivert(flying, here.at(0, 0, 100, 0), here.at(0, 600, 100, 60))
	s.wantBarredBy(s.divert(flying, here.at(0, 0, 100, 0), here.at(600, 0, 100, 60)))
}

func TestAFlightUpASlopeIsDivertedWithNoPositions(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.addTerrain("Slope", here, 1, func(lat, _ float64) float64 { return 1000 + (lat-here.lat)*22_000 })
	plan := request(here.at(0, -1000, 860, -100), here.at(0, 1000, 1260, 100))
	plan.AltitudeReference, plan.TimeUncertaintyS = "AMSL", new(30.0)
	flying := s.takeOff(s.kestrel, s.book(s.kestrel, plan))
	s.advanceTo(0)
	altM := 1060 + *flying.GeoidOffsetM
	s.cannotDivert(flying, here.at(0, 0, altM, 0), here.at(0, 600, altM, 60))
	s.divert(flying, here.at(0, 0, altM, 0), here.at(600, 0, altM, 60))
}
