package airspace_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func zoneOf(layer zone.Layer, periods ...zone.Period) airspace.ZonesRequest {
	return airspace.ZonesRequest{Zones: []zone.Zone{{
		Identifier: "Z-1", Restriction: zone.NeedsAuthorisation, Layers: []zone.Layer{layer}, Periods: periods,
	}}}
}

func (s sky) addZone(layer zone.Layer, periods ...zone.Period) airspace.ZonesAdded {
	s.t.Helper()
	return apptest.Post[airspace.ZonesAdded](s.t, s.Admin, "/v1/zones", zoneOf(layer, periods...))
}

func corridorOver(here site, capacity int64) airspace.CorridorRequest {
	layer := zone.Layer{Outline: here.square(60), LowerM: new(0.0), UpperM: new(120.0)}
	return airspace.CorridorRequest{Name: "X-17", Capacity: capacity, Layers: []zone.Layer{layer}}
}

func TestAZoneBlocksAllButTheProjectsAuthorisedForIt(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	earlier := s.book(s.orbital, here.crossing(0, 300))
	s.book(s.orbital, here.hovering(600, 0, 300))
	layer := zone.Layer{Outline: here.square(200)}
	s.refused(http.StatusForbidden, "missing_role", s.kestrel, "/v1/zones", zoneOf(layer))

	added := s.addZone(layer)
	zone := "/v1/zones/" + added.Zones[0].ID
	if len(added.Affected) != 1 || added.Affected[0].RouteID != earlier.RouteID || s.count("outbox WHERE type = 'route.affected' AND project = 'orbital'") != 1 {
		t.Errorf("affected: %+v", added.Affected)
	}
	if again := s.addZone(layer); again.Zones[0].New || s.count("structures") != 1 {
		t.Errorf("adding it again gave %+v", again)
	}
	s.blocked(s.kestrel, here.crossing(0, 100), rules.Geozones)
	s.blocked(s.kestrel, reserving(here.square(10), 0, 50), rules.Geozones)

	apptest.Post[airspace.Authorised](t, s.Admin, zone+"/authorise", airspace.Authorisation{Project: "kestrel"})
	inside := s.book(s.kestrel, here.crossing(0, 100))
	s.blocked(s.orbital, here.crossing(0, 200), rules.Geozones)
	if seen := apptest.Get[airspace.ZoneList](t, s.orbital, "/v1/zones").Zones; len(seen) != 1 || len(seen[0].AuthorisedProjects) != 0 {
		t.Errorf("another operator sees %+v", seen)
	}

	revoked := apptest.Post[airspace.Authorised](t, s.Admin, zone+"/authorise", airspace.Authorisation{Project: "kestrel", Revoke: true})
	if len(revoked.Affected) != 1 || revoked.Affected[0].RouteID != inside.RouteID {
		t.Errorf("the revocation affected %+v", revoked.Affected)
	}
	apptest.Post[airspace.Removed](t, s.Admin, zone+"/remove", nil)
	s.book(s.orbital, here.crossing(0, 200))
	s.verifiedExport(inside) // against the zone as it was then
}

func TestAZoneBlocksOnlyWithinItsHeightsAndHours(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	circle := &zone.Circle{Center: zone.Point{Lat: 10, Lon: 10}, RadiusM: 50}
	opens := noon.Add(-time.Minute)
	daily := zone.DailyWindow{StartS: int(opens.Sub(opens.Truncate(24 * time.Hour)).Seconds()), DurationS: 3600}
	s.addZone(zone.Layer{Circle: circle, UpperM: new(110.0)}, zone.Period{Daily: []zone.DailyWindow{daily}})

	s.blocked(s.kestrel, rigid(here.hovering(64.9, 0, 100)), rules.Geozones)
	s.book(s.kestrel, rigid(here.hovering(65.1, 0, 50)))
	s.book(s.kestrel, rigid(later(here.crossing(0, 100), 2*time.Hour)))
	s.blocked(s.kestrel, rigid(later(here.crossing(0, 100), 24*time.Hour)), rules.Geozones)
	wantChoice(t, s.book(s.kestrel, overGround(here.crossing(0, 100))), climb, "")

	advisory := zoneOf(zone.Layer{Outline: site{20, 20}.square(500)})
	advisory.Zones[0].Restriction = zone.Unrestricted
	apptest.Post[airspace.ZonesAdded](t, s.Admin, "/v1/zones", advisory)
	s.book(s.kestrel, rigid(site{20, 20}.crossing(0, 100)))
}

func TestACorridorAdmitsItsCapacityInEachSlot(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	first := s.book(s.kestrel, here.crossing(0, 20)) // booked before the corridor is, and counted
	apptest.Post[airspace.CorridorAdded](t, s.Admin, "/v1/corridors", corridorOver(here, 2))
	s.book(s.kestrel, here.crossing(0, 60))

	third := here.crossing(0, 100)
	s.blocked(s.orbital, rigid(third), rules.CorridorCapacity)
	s.book(s.orbital, rigid(later(here.crossing(0, 100), time.Minute)))
	wantChoice(t, s.plan(s.orbital, overGround(third)), climb, "")
	s.refused(http.StatusConflict, "corridor_over_capacity", s.Admin, "/v1/corridors", corridorOver(here, 1))

	s.do(s.kestrel, "cancel", first)
	s.verifiedExport(s.book(s.orbital, rigid(third)))

	_, err := s.Database.Pool.Exec(t.Context(), `UPDATE corridor_slots SET used = capacity + 1`)
	if err == nil || !strings.Contains(err.Error(), "corridor_within_capacity") {
		t.Errorf("overfilling a corridor gave %v", err)
	}
}

func TestRacersInDifferentCellsShareOneCorridor(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	wide := corridorOver(here, 3)
	wide.Layers[0].Outline = here.square(20_000)
	apptest.Post[airspace.CorridorAdded](t, s.Admin, "/v1/corridors", wide)
	var racers []airspace.PlanRequest
	for i := range 12 {
		racers = append(racers, rigid(here.hovering(float64(i-6)*3000, 0, 100)))
	}
	if booked := s.race(racers); len(booked) != 3 {
		t.Errorf("%d routes entered a corridor for 3", len(booked))
	}
}

func TestAnOverdueFlightKeepsItsPlaceInACorridor(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	apptest.Post[airspace.CorridorAdded](t, s.Admin, "/v1/corridors", corridorOver(here, 1))
	lost := s.takeOff(s.kestrel, s.book(s.kestrel, here.crossing(0, 20)))
	s.advanceTo(600)
	wellAbove := rigid(later(here.crossing(0, 100), time.Hour))
	s.blocked(s.orbital, wellAbove, rules.CorridorCapacity)
	s.do(s.kestrel, "complete", lost)
	s.book(s.orbital, wellAbove)
}

func TestOnlyAZoneThatEndsOffersALaterDeparture(t *testing.T) {
	s, closed, closing := newSky(t), site{10, 10}, site{11, 11}
	s.addZone(zone.Layer{Outline: closed.square(100)})
	s.addZone(zone.Layer{Outline: closing.square(100)}, zone.Period{End: noon.Add(time.Minute)})
	if offered := s.blocked(s.kestrel, closed.crossing(0, 100), rules.Geozones).EarliestDeparture; !offered.IsZero() {
		t.Errorf("a permanent zone is said to be clear from %s", offered)
	}
	wanted := rigid(closing.crossing(0, 100))
	wait := s.blocked(s.kestrel, wanted, rules.Geozones).EarliestDeparture.Sub(wanted.Waypoints[0].Time)
	s.book(s.kestrel, later(wanted, wait))
}
