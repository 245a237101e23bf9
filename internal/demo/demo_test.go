package demo_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/search/ingest"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/model"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type seededDemo struct {
	*apptest.Instance
	viewer client.Client
}

func seeded(t *testing.T) seededDemo {
	instance := apptest.Start(t)
	s := seededDemo{instance, instance.As(t, demo.Viewer)}
	s.seed(t)
	return s
}

func (s seededDemo) seed(t *testing.T) ingest.Summary {
	t.Helper()
	ingested, err := demo.Seed(t.Context(), s.Services, s.Parts.DB)
	if err != nil {
		t.Fatal(err)
	}
	return ingested
}

func (s seededDemo) liveRoutes(t *testing.T) (ids []string) {
	for _, route := range apptest.Get[airspace.World](t, s.viewer, "/v1/world").Routes {
		ids = append(ids, route.RouteID)
	}
	return ids
}

// race runs a race, and returns it with the route of the one racer that yielded.
func (s seededDemo) race(t *testing.T, useMemory bool) (demo.Race, airspace.Route) {
	t.Helper()
	race := apptest.Post[demo.Race](t, s.viewer, "/v1/demo/race", demo.RaceRequest{UseMemory: &useMemory})
	yielders := slices.DeleteFunc(slices.Clone(race.Racers), func(r demo.Racer) bool { return r.Route.Maneuver == nil })
	if len(yielders) != 1 || yielders[0].Route.Vehicle.ID != race.Yielded {
		t.Fatalf("%d racers yielded, and the race names %q", len(yielders), race.Yielded)
	}
	return race, yielders[0].Route
}

func TestSeedingAgainAddsNothingAndTheTourTellsWhatIsThere(t *testing.T) {
	s := seeded(t)
	routes := s.liveRoutes(t)
	ingested := s.seed(t)

	world := apptest.Get[airspace.World](t, s.viewer, "/v1/world")
	if len(routes) < 30 || !slices.Equal(routes, s.liveRoutes(t)) || len(world.Zones) != 1 || len(world.Corridors) != 2 {
		t.Errorf("%d routes became %d, with %d zones and %d corridors", len(routes), len(world.Routes), len(world.Zones), len(world.Corridors))
	}
	if waiting := apptest.Get[airspace.EpisodeList](t, s.viewer, "/v1/episodes?standing=unverified").Episodes; len(waiting) != 1 {
		t.Errorf("%d episodes await review", len(waiting))
	}
	if real := apptest.Get[airspace.EpisodeList](t, s.Admin, "/v1/episodes").Episodes; len(real) != 0 {
		t.Errorf("%d invented episodes reached the default tenant", len(real))
	}

	var tour strings.Builder
	if err := demo.Tour(t.Context(), &tour, s.viewer, ingested); err != nil {
		t.Fatal(err)
	}
	for _, once := range []string{"22 kn", "18 kn", "is open", "MEM-2041", "signature hold"} {
		if strings.Count(tour.String(), once) != 1 {
			t.Errorf("the tour does not say %q once:\n%s", once, &tour)
		}
	}

	s.Advance(9 * 24 * time.Hour)
	s.seed(t)
	if later := s.liveRoutes(t); len(later) != len(routes) || slices.Contains(later, routes[0]) {
		t.Errorf("once the scene had passed, seeding left %d routes in place of %d new ones", len(later), len(routes))
	}
}

type renamedModel struct{ model.Embedder }

func (renamedModel) Identity() string { return "another-model" }

func TestSeedingFollowsAChangeOfModel(t *testing.T) {
	parts := seeded(t).Parts
	parts.Embedder = renamedModel{parts.Embedder}
	services, err := app.NewServices(t.Context(), parts)
	if err != nil {
		t.Fatal(err)
	}
	demo.Mount(services, parts.DB)
	if _, err := demo.Seed(t.Context(), services, parts.DB); err != nil {
		t.Fatal(err)
	}
	if err := services.Search.CatchUp(t.Context(), 1, time.Time{}); err != nil {
		t.Fatal(err)
	}
	status, err := services.Search.Status(t.Context(), demo.Viewer)
	if err != nil || status.EmbeddingModel != "another-model" || status.Pending != 0 || status.Claims == 0 {
		t.Errorf("status %+v, error %v", status, err)
	}
}

func TestTheRaceCanBeRunAgainAndMemoryChangesItsManeuver(t *testing.T) {
	s := seeded(t)
	booked := len(s.liveRoutes(t))
	for range 3 {
		_, guided := s.race(t, true)
		if guided.Maneuver.ID != "MANEUVER-03" || len(guided.Memories) != 2 || guided.Memories[0].ID != "MEM-2041" {
			t.Errorf("with memory it flew %s, recalling %v", guided.Maneuver.ID, guided.Memories)
		}
		for _, memory := range guided.Memories {
			if slices.Contains([]string{"MEM-1204", "MEM-1150", "MEM-1388", "MEM-2207"}, memory.ID) {
				t.Errorf("it recalled %s", memory.ID)
			}
		}
		if _, unguided := s.race(t, false); unguided.Maneuver.ID != "MANEUVER-07" || unguided.Maneuver.MemoryID != nil {
			t.Errorf("without memory it flew %+v", unguided.Maneuver)
		}
	}
	if now := len(s.liveRoutes(t)); now != booked {
		t.Errorf("%d live routes became %d", booked, now)
	}

	apptest.Post[airspace.Judged](t, s.viewer, "/v1/episodes/MEM-2207/review", airspace.Review{Outcome: "verified-safe", Reason: "logs agree"})
	if _, guided := s.race(t, true); *guided.Maneuver.MemoryID != "MEM-2207" {
		t.Errorf("the newly verified episode did not guide: %s did", *guided.Maneuver.MemoryID)
	}

	first := apptest.Post[demo.Race](t, s.viewer.Once("same"), "/v1/demo/race", nil)
	if again := apptest.Post[demo.Race](t, s.viewer.Once("same"), "/v1/demo/race", nil); !again.IdempotentReplay || again.ReceiptID != first.ReceiptID {
		t.Errorf("a retry raced again: %s, then %s", first.ReceiptID, again.ReceiptID)
	}
	if reset := apptest.Post[demo.ResetReply](t, s.viewer, "/v1/demo/reset", nil); len(reset.Cancelled) != 2 || len(s.liveRoutes(t)) != booked-2 {
		t.Errorf("the reset cancelled %v", reset.Cancelled)
	}
}

func TestAFailedBrokerRefusesWhileTheOthersCommit(t *testing.T) {
	s := seeded(t)
	hover := airspace.PlanRequest{Vehicle: flight.Vehicle{ID: "K", Class: "light"}, Region: "ap-south-1", Shape: airspace.Shape{
		AltitudeReference: "W84",
		Waypoints:         []flight.Waypoint{{Lat: 1, Lon: 1, AltM: 90, Time: s.Now()}, {Lat: 1, Lon: 1, AltM: 90, Time: s.Now().Add(time.Minute)}},
	}}
	commit := "/v1/routes/" + apptest.Post[airspace.Route](t, s.viewer, "/v1/routes/plan", hover).RouteID + "/commit"
	apptest.Post[demo.BrokerReply](t, s.viewer, "/v1/demo/broker-failure", nil)

	refusal := apptest.Refused(t, http.StatusServiceUnavailable, s.viewer, http.MethodPost, "/v1/routes/plan", hover)
	if !strings.Contains(string(refusal.Body), `"survivors":["eu-west-1","us-east-1"]`) {
		t.Errorf("the refusal does not name the survivors: %s", refusal.Body)
	}
	apptest.Refused(t, http.StatusServiceUnavailable, s.viewer, http.MethodPost, commit, nil)
	apptest.Post[airspace.Route](t, s.viewer, commit+"?broker=us-east-1", nil)
	apptest.Post[airspace.Route](t, s.Admin, "/v1/routes/plan", hover)
	apptest.Refused(t, http.StatusUnprocessableEntity, s.viewer, http.MethodPost, "/v1/routes/plan?broker=mars", hover)

	if race, _ := s.race(t, true); race.Racers[0].Broker != "eu-west-1" || !slices.Equal(race.Racers[0].RefusedBy, []string{"ap-south-1"}) {
		t.Errorf("the racer went through %s after %v", race.Racers[0].Broker, race.Racers[0].RefusedBy)
	}
	for _, region := range []string{"eu-west-1", "us-east-1"} {
		apptest.Post[demo.BrokerReply](t, s.viewer, "/v1/demo/broker-failure", demo.BrokerRequest{Region: region})
	}
	apptest.Refused(t, http.StatusServiceUnavailable, s.viewer, http.MethodPost, "/v1/demo/race", nil)

	apptest.Post[demo.BrokerReply](t, s.viewer, "/v1/demo/broker-recover", nil)
	if race, _ := s.race(t, true); race.Racers[0].Broker != "ap-south-1" {
		t.Errorf("after recovery the racer went through %s", race.Racers[0].Broker)
	}
	apptest.Refused(t, http.StatusUnprocessableEntity, s.viewer, http.MethodPost, "/v1/demo/broker-failure", demo.BrokerRequest{Region: "mars"})

	for _, operation := range []string{"race", "reset", "broker-failure", "broker-recover"} {
		apptest.Refused(t, http.StatusForbidden, s.Admin, http.MethodPost, "/v1/demo/"+operation, nil)
	}
	if apptest.Get[demo.Scenario](t, s.Admin, "/v1/scenario").LastRace != nil || len(apptest.Get[demo.Regions](t, s.Admin, "/v1/regions").Regions) > 0 {
		t.Error("another tenant sees the demo's state")
	}
}
