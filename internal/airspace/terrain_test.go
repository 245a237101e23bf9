package airspace_test

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
	"github.com/fleetline/fleetline/internal/airspace/terrain/terraintest"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// addTerrain imports about 3 km on each side of a site.
func (s sky) addTerrain(name string, here site, stepArcS float64, heights terraintest.Heights) airspace.TileAdded {
	s.t.Helper()
	box := terrain.Box{South: here.lat - 0.03, West: here.lon - 0.03, North: here.lat + 0.03, East: here.lon + 0.03}
	return apptest.AddTerrain(s.t, s.Admin, name, terraintest.Grid(box, stepArcS, heights))
}

// aboveSea crosses a site northward, at a height above sea level, with no maneuvers.
func (s site) aboveSea(amslM float64) airspace.PlanRequest {
	r := rigid(s.crossing(0, amslM))
	r.AltitudeReference = "AMSL"
	return r
}

func TestFlightsAreJudgedOverTheTenantsOwnTerrain(t *testing.T) {
	s, here := newSky(t), site{47.5, 8.5}
	if route := s.plan(s.kestrel, here.aboveSea(460)); statusOf(route, rules.AboveGround) != rules.NotEvaluated {
		t.Fatalf("with no terrain: %+v", route.Safety.Rules)
	}
	planned := s.plan(s.kestrel, here.aboveSea(460))
	ridge := s.addTerrain("Ridge", here, 1, func(lat, _ float64) float64 { return 400 + max(0, 100-math.Abs(lat-here.lat)*100_000) })

	s.refused(http.StatusConflict, "no_safe_route", s.kestrel, "/v1/routes/"+planned.RouteID+"/commit", nil)
	s.blocked(s.kestrel, here.aboveSea(460), rules.AboveGround)
	s.blocked(s.kestrel, here.aboveSea(530), rules.Ceiling)
	route := s.book(s.kestrel, here.aboveSea(510))
	if statusOf(route, rules.AboveGround) != rules.Passed || statusOf(route, rules.Ceiling) != rules.Passed {
		t.Errorf("over the ridge: %+v", route.Safety.Rules)
	}
	if cited := s.verifiedExport(route).Proof.Terrain; cited == nil || cited.TileIDs[0] != ridge.ID {
		t.Errorf("the receipt cites %+v", cited)
	}

	stranger := s.As(t, scope.Caller{Tenant: "other", Project: "p", Agent: "a", Roles: []scope.Role{scope.Read, scope.Fly}})
	if got := apptest.Get[airspace.TerrainAt](t, stranger, "/v1/terrain?lat=47.5&lon=8.5"); got.AMSLM != nil {
		t.Errorf("another tenant's ground is %v m", *got.AMSLM)
	}
	s.book(stranger, here.aboveSea(460))
}

func TestAManeuverMayChangeHeightOverTerrain(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.addTerrain("Plain", here, 3, terraintest.Flat(30))
	s.book(s.kestrel, here.crossing(0, 120))
	route := s.book(s.orbital, here.crossing(180, 120))
	if id, _ := choice(route); id != climb {
		t.Fatalf("chose %q of %+v", id, route.Candidates)
	}
	s.verifiedExport(route)
}

func TestAnExportKeepsItsGroundAfterTheTileIsReplacedAndRemoved(t *testing.T) {
	s, here := newSky(t), site{47.5, 8.5}
	coarse := s.addTerrain("Coarse", here, 3, terraintest.Flat(390))
	first := s.addTerrain("Plain", here, 1, func(lat, _ float64) float64 {
		if math.Abs(lat-here.lat) < 0.001 {
			return math.NaN()
		}
		return 400
	})
	route := s.book(s.kestrel, here.aboveSea(460))

	second := s.addTerrain("Plain", here, 1, terraintest.Flat(600))
	if len(second.Replaced) != 1 || second.Replaced[0] != first.ID {
		t.Fatalf("replaced %v, want %s alone", second.Replaced, first.ID)
	}
	s.blocked(s.kestrel, later(here.aboveSea(460), 10*time.Minute), rules.AboveGround)
	for _, tile := range []airspace.TileAdded{second, coarse} {
		apptest.Post[airspace.Removed](t, s.Admin, "/v1/terrain/tiles/"+tile.ID+"/remove", nil)
	}
	if left := apptest.Get[airspace.TileList](t, s.kestrel, "/v1/terrain/tiles"); len(left.Tiles) > 0 {
		t.Errorf("still in use: %+v", left.Tiles)
	}

	if cited := s.verifiedExport(route).Proof.Terrain; !slices.Equal(cited.TileIDs, []string{first.ID, coarse.ID}) {
		t.Errorf("the receipt cites %v", cited.TileIDs)
	}
	for name, alter := range map[string]func(*receipt.Evidence){
		"a height":  func(e *receipt.Evidence) { e.Ground.Patches[0][100] ^= 2 },
		"the order": func(e *receipt.Evidence) { slices.Reverse(e.Ground.Patches) },
		"all of it": func(e *receipt.Evidence) { e.Ground = terrain.Excerpt{} },
	} {
		export := s.export(route)
		alter(export.Evidence)
		if _, err := export.Verify(s.keys()); err == nil || !strings.Contains(err.Error(), "terrain") {
			t.Errorf("altering %s gave %v", name, err)
		}
	}
}

func TestATileIsUsedOnlyOnceAllOfItIsThereAndThenNeverChanges(t *testing.T) {
	s := newSky(t)
	patchesAt := func(lat float64) []terrain.Patch {
		patches, err := terraintest.Grid(terrain.Box{South: lat, West: 8, North: lat + 0.03, East: 8.01}, 3, terraintest.Flat(400)).Patches()
		if err != nil {
			t.Fatal(err)
		}
		return patches
	}
	patches := patchesAt(47)
	request := airspace.TileRequest{ID: terrain.TileIDOf(patches), Name: "dem"}
	upload := func(patches ...terrain.Patch) bool {
		return apptest.Post[airspace.PatchesStored](t, s.Admin, "/v1/terrain/patches", airspace.PatchUpload{TileID: request.ID, Patches: patches}).Complete
	}
	knownAt := func(lat string) bool {
		return apptest.Get[airspace.TerrainAt](t, s.kestrel, "/v1/terrain?lon=8.005&lat="+lat).AMSLM != nil
	}

	upload(patches[0])
	s.refused(http.StatusConflict, "incomplete_tile", s.Admin, "/v1/terrain/tiles", request)
	apptest.Refused(t, http.StatusUnprocessableEntity, s.Admin, http.MethodPost, "/v1/terrain/patches", airspace.PatchUpload{TileID: request.ID, Patches: []terrain.Patch{patches[1][:60]}})
	if knownAt("47.005") {
		t.Error("half a tile is in use")
	}
	upload(patches...)
	added := apptest.Post[airspace.TileAdded](t, s.Admin, "/v1/terrain/tiles", request)
	if !added.New || added.StepArcS != 3 || added.South != 47 || !knownAt("47.005") {
		t.Errorf("got %+v", added)
	}
	if !upload(patchesAt(48)...) || knownAt("48.005") || apptest.Post[airspace.TileAdded](t, s.Admin, "/v1/terrain/tiles", request).New {
		t.Error("a tile in use was changed")
	}
	if elsewhere := s.addTerrain("dem", site{20, 20}, 3, terraintest.Flat(9)); len(elsewhere.Replaced) > 0 {
		t.Errorf("a tile of the same name replaced one of another area: %v", elsewhere.Replaced)
	}
}
