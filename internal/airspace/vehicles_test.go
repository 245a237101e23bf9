package airspace_test

import (
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func (s sky) saveVehicle(body string) airspace.VehicleProfile {
	s.t.Helper()
	return apptest.Post[airspace.VehicleSaved](s.t, s.kestrel, "/v1/vehicles", wire.Raw(body)).VehicleProfile
}

func TestAProfileIsChangedFieldByFieldAndIsItsProjectsOwn(t *testing.T) {
	s, path := newSky(t), "/v1/vehicles/"+url.PathEscape("wing 1/ü")
	s.saveVehicle(`{"id": "wing 1/ü", "airframe": "fixed-wing", "max_wind_kn": 20}`)
	s.saveVehicle(`{"id": "wing 1/ü", "max_wind_kn": 18}`)
	if got := apptest.Get[airspace.VehicleProfile](t, s.kestrel, path); got.Profile != (flight.Profile{Airframe: flight.FixedWing, MaxWindKn: 18}) {
		t.Errorf("got %+v", got)
	}
	if got := s.saveVehicle(`{"id": "wing 1/ü", "autopilot": "px4", "replace": true}`); got.Profile != (flight.Profile{Autopilot: flight.PX4}) {
		t.Errorf("replacing left %+v", got)
	}
	s.saveVehicle(`{"id": "a-copter"}`)
	first := apptest.Get[airspace.VehicleList](t, s.kestrel, "/v1/vehicles?limit=1")
	rest := apptest.Get[airspace.VehicleList](t, s.kestrel, "/v1/vehicles?cursor="+first.Cursor)
	if theirs := apptest.Get[airspace.VehicleList](t, s.orbital, "/v1/vehicles"); len(first.Vehicles) != 1 || len(rest.Vehicles) != 1 || len(theirs.Vehicles) != 0 {
		t.Errorf("the pages are %+v and %+v, and another project's %+v", first, rest, theirs)
	}

	s.saveVehicle(`{"id": "quick", "cruise_speed_mps": 12, "max_speed_mps": 12}`)
	for _, bad := range []string{
		`{"id": " "}`, `{"id": "x", "airframe": "blimp"}`, `{"id": "x", "turn_radius_m": -1}`,
		`{"id": "x", "cruise_speed_mps": 13, "max_speed_mps": 12}`, `{"id": "quick", "cruise_speed_mps": 13}`, `{"id": "quick", "max_speed_mps": 11}`,
	} {
		s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, "/v1/vehicles", wire.Raw(bad))
	}
	s.refused(http.StatusNotFound, "not_found", s.orbital, path+"/remove", nil)
	apptest.Post[airspace.Removed](t, s.kestrel, path+"/remove", nil)
	apptest.Refused(t, http.StatusNotFound, s.kestrel, http.MethodGet, path, nil)
}

func TestAPlanTakesWhatItLeavesOutFromItsVehiclesProfile(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	wanted := overGround(here.crossing(87, 100))
	wanted.Vehicle, wanted.Weather = flight.Vehicle{ID: "W-1"}, flight.Weather{WindKn: 19}
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, "/v1/routes/plan", wanted)

	s.saveVehicle(`{"id": "W-1", "class": "survey", "airframe": "fixed-wing", "max_wind_kn": 18}`)
	s.blocked(s.kestrel, wanted, rules.Wind)
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.orbital, "/v1/routes/plan", wanted)

	s.book(s.orbital, here.crossing(0, 100))
	wanted.Vehicle.MaxWindKn = 20
	route := s.book(s.kestrel, wanted)
	wantChoice(t, route, climb, "")
	if failed := failuresOf(route, hold); route.Vehicle.Class != "survey" || !slices.Equal(failed, []rules.Rule{rules.Airframe}) {
		t.Errorf("the hover of %+v failed %v", route.Vehicle, failed)
	}
	s.saveVehicle(`{"id": "W-1", "max_wind_kn": 1}`)
	s.verifiedExport(route)
}
