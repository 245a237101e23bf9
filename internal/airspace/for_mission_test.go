package airspace_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// missionOf gives a route's export as WPL, or else the refusal.
func (s sky) missionOf(route airspace.Route) string {
	file, err := s.kestrel.ExportRoute(s.t.Context(), route.RouteID, client.ExportRouteOptions{Format: "wpl"})
	if err != nil {
		return err.Error()
	}
	return string(file)
}

func TestARequestForAMissionCanBeExportedThroughoutItsLife(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.addTerrain("Slope", here, 3, func(_, lon float64) float64 { return 30 + (lon-here.lon)*1000 })
	wants := func(route airspace.Route, want string) {
		t.Helper()
		if got := s.missionOf(route); !strings.Contains(got, want) {
			t.Fatalf("got %s, want a mention of %q", got, want)
		}
	}
	cruiseM := 100 + geoid.OffsetM(here.lat, here.lon)
	line := request(here.at(0, 0, cruiseM, 0), here.at(1500, 0, cruiseM, 150))
	drawn := s.book(s.kestrel, line)
	wants(drawn, "starts in the air")
	s.do(s.kestrel, "cancel", drawn)

	line.ForMission = new(true)
	route := s.book(s.kestrel, line)
	s.verifiedExport(route)
	wants(route, "\t22\t")

	end := route.Trajectory[len(route.Trajectory)-1]
	endS := end.Time.Sub(noon).Seconds()
	hop := airspace.ExtendRequest{Shape: airspace.Shape{Waypoints: []flight.Waypoint{
		here.at(1500, 0, end.AltM, endS+30), here.at(1500, 0, cruiseM, endS+60), here.at(1500, 500, cruiseM, endS+110), here.at(1500, 500, end.AltM, endS+150),
	}}}
	wants(apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+route.RouteID+"/extend", hop), "\t93\t")

	s.takeOff(s.kestrel, route)
	s.advanceTo(100)
	turnS := route.Trajectory[1].Time.Sub(noon).Seconds() + 100
	away := along(here.at(1000, 0, cruiseM, turnS), here.at(1000, 700, cruiseM, turnS+70))
	away.ForMission = new(true)
	wants(apptest.Post[airspace.Route](t, s.kestrel, "/v1/routes/"+route.RouteID+"/divert", away), "\t21\t")

	line.Vehicle.Airframe = flight.FixedWing
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, "/v1/routes/plan", line)
}
