package airspace_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/terrain/terraintest"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/airspace/zone/zonefile"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func (s sky) importZones(source string, zones ...zone.Zone) airspace.ZonesAdded {
	s.t.Helper()
	return apptest.Post[airspace.ZonesAdded](s.t, s.Admin, "/v1/zones", airspace.ZonesRequest{Source: source, Zones: zones})
}

func (s sky) authorise(added airspace.ZonesAdded, project string) {
	s.t.Helper()
	apptest.Post[airspace.Authorised](s.t, s.Admin, "/v1/zones/"+added.Zones[0].ID+"/authorise", airspace.Authorisation{Project: project})
}

func (s sky) zones() []airspace.Zone {
	return apptest.Get[airspace.ZoneList](s.t, s.Admin, "/v1/zones").Zones
}

func prohibited(identifier string, layer zone.Layer) zone.Zone {
	return zone.Zone{Identifier: identifier, Restriction: zone.Prohibited, Layers: []zone.Layer{layer}}
}

func TestAZoneFrom120MAboveGroundLeavesRoomBelowOnceTerrainIsKnown(t *testing.T) {
	s, here := newSky(t), site{47.5, 8.5}
	s.importZones("", prohibited("HIGH", zone.Layer{Outline: here.square(900), LowerAGLM: new(120.0)}))
	s.blocked(s.kestrel, here.aboveSea(460), rules.Geozones)

	tile := s.addTerrain("Plain", here, 3, terraintest.Flat(400))
	s.blocked(s.kestrel, here.aboveSea(510), rules.Geozones)
	low, lower := s.book(s.kestrel, here.aboveSea(460)), s.book(s.kestrel, here.aboveSea(420))
	s.verifiedExport(low)
	s.do(s.kestrel, "activate", low)
	if added := s.importZones("", prohibited("MIDDLE", zone.Layer{Outline: here.square(900), LowerAGLM: new(50.0)})); len(added.Affected) != 1 || added.Affected[0].RouteID != low.RouteID {
		t.Errorf("a zone from 50 m affected %+v", added.Affected)
	}

	apptest.Post[airspace.Removed](t, s.Admin, "/v1/terrain/tiles/"+tile.ID+"/remove", nil)
	s.refused(http.StatusConflict, "zone_closed", s.kestrel, "/v1/routes/"+lower.RouteID+"/activate", nil)
}

func TestAnAuthorisedProjectMayFlyUpToAFacilityMapsCeilingAndNoHigher(t *testing.T) {
	s, here := newSky(t), site{38.2, -97.5}
	file, err := zonefile.Read([]byte(`{"type": "Feature", "properties": {"CEILING": 200, "APT1_FAAID": "XYZ"},
		"geometry": {"type": "Polygon", "coordinates": [[[-97.51, 38.19], [-97.49, 38.19], [-97.49, 38.21], [-97.51, 38.21]]]}}`))
	if err != nil {
		t.Fatal(err)
	}
	s.authorise(s.importZones("map.json", file.Zones...), "kestrel")
	guessed := here.aboveSea(430)
	guessed.GroundAltM, guessed.GroundAssumed = new(400.0), true
	s.blocked(s.kestrel, guessed, rules.Geozones)
	s.addTerrain("Plain", here, 3, terraintest.Flat(400))
	s.blocked(s.orbital, here.aboveSea(430), rules.Geozones)
	s.blocked(s.kestrel, here.aboveSea(457), rules.Geozones)
	s.verifiedExport(s.book(s.kestrel, here.aboveSea(455.96)))
}

func TestTheMarginFromZonesIsThePolicys(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.importZones("", prohibited("A", zone.Layer{Outline: here.square(50)}))
	s.blocked(s.kestrel, rigid(here.hovering(64, 0, 100)), rules.Geozones)
	route := s.book(s.kestrel, rigid(here.hovering(66, 0, 100)))

	s.setPolicy(func(p *policy.Policy) { p.ZoneMarginM = 900 })
	s.blocked(s.kestrel, rigid(here.hovering(0, 940, 100)), rules.Geozones)
	s.verifiedExport(route)
}

func TestAReceiptCitesOnlyTheZonesNearItsRoute(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	var zones []zone.Zone
	for _, eastM := range []float64{100, 3000, -3000} {
		at := here.at(eastM, 0, 0, 0)
		zones = append(zones, prohibited("A", zone.Layer{Outline: site{at.Lat, at.Lon}.square(50)}))
	}
	near := s.importZones("", zones...).Zones[0]
	if cited := s.verifiedExport(s.book(s.kestrel, here.hovering(0, 0, 100))).Proof.Structures; len(cited) != 1 || cited[0].ID != near.ID {
		t.Errorf("cited %+v", cited)
	}
}

func TestAChangedZoneReplacesItsEarlierFormFromTheSameSource(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	small, large := prohibited("A", zone.Layer{Outline: here.square(50)}), prohibited("A", zone.Layer{Outline: here.square(200)})
	other := prohibited("B", zone.Layer{Outline: site{11, 11}.square(50)})
	first := s.importZones("register", small, other)
	s.authorise(first, "kestrel")
	route := s.book(s.kestrel, here.crossing(0, 100))

	versions := s.count("structure_versions")
	if again := s.importZones("register", small, other); again.Zones[0].New || len(again.Replaced) > 0 || s.count("structure_versions") != versions {
		t.Errorf("importing the same zones changed something: %+v", again)
	}

	small.Message = "Reworded"
	reworded := s.importZones("register", small)
	if len(reworded.Replaced) != 1 || reworded.Replaced[0].ID != first.Zones[0].ID || len(reworded.Replaced[0].Lapsed)+len(reworded.Affected) > 0 {
		t.Errorf("rewording gave %+v", reworded)
	}

	grown := s.importZones("register", large)
	if len(grown.Replaced) != 1 || !slices.Equal(grown.Replaced[0].Lapsed, []string{"kestrel"}) || len(grown.Affected) != 1 || len(s.zones()) != 2 {
		t.Errorf("enlarging gave %+v, and left %+v", grown, s.zones())
	}
	s.refused(http.StatusConflict, "zone_closed", s.kestrel, "/v1/routes/"+route.RouteID+"/activate", nil)
	s.verifiedExport(route)

	// Going back to an earlier form does not bring its authorisations back.
	s.importZones("register", small)
	s.blocked(s.kestrel, rigid(here.hovering(0, 0, 300)), rules.Geozones)
}

func TestAZoneIsReplacedOnlyByItsOwnSource(t *testing.T) {
	s := newSky(t)
	sized := func(halfM float64) zone.Zone { return prohibited("A", zone.Layer{Outline: site{10, 10}.square(halfM)}) }
	for i, step := range []struct {
		source   string
		zones    []zone.Zone
		replaced int
		inForce  int
	}{
		{"north", []zone.Zone{sized(10), sized(20)}, 0, 2},
		{"south", []zone.Zone{sized(30)}, 0, 3},
		{"", []zone.Zone{sized(40)}, 0, 4},
		{"north", []zone.Zone{sized(10)}, 1, 3},
		// Two sources now list one zone, which stays until both have dropped it.
		{"south", []zone.Zone{sized(10)}, 1, 2},
		{"south", []zone.Zone{sized(50)}, 1, 3},
		{"north", []zone.Zone{sized(50)}, 1, 2},
		// A zone with no source gains one by being imported again.
		{"east", []zone.Zone{sized(40)}, 0, 2},
		{"east", []zone.Zone{sized(60)}, 1, 2},
	} {
		if added := s.importZones(step.source, step.zones...); len(added.Replaced) != step.replaced || len(s.zones()) != step.inForce {
			t.Fatalf("step %d replaced %+v, and left %d zones", i, added.Replaced, len(s.zones()))
		}
	}
}

func TestImportingAgainGivesAZoneOfFormat1ItsLimitsAboveGround(t *testing.T) {
	s, here := newSky(t), site{47.5, 8.5}
	s.addTerrain("Plain", here, 3, terraintest.Flat(400))
	s.authorise(s.importZones("", prohibited("HIGH", zone.Layer{Outline: here.square(900)})), "orbital")
	s.blocked(s.kestrel, here.aboveSea(460), rules.Geozones)

	s.importZones("zones.json", prohibited("HIGH", zone.Layer{Outline: here.square(900), LowerAGLM: new(120.0)}))
	if zones := s.zones(); len(zones) != 1 || !slices.Equal(zones[0].AuthorisedProjects, []string{"orbital"}) {
		t.Errorf("got %+v", zones)
	}
	s.book(s.kestrel, here.aboveSea(460))
}
