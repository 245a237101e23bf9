package airspace_test

import (
	"crypto/rand"
	"math"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const (
	climb   = "MANEUVER-03"
	descend = "MANEUVER-04"
	hold    = "MANEUVER-07"
	right   = "MANEUVER-11"
	left    = "MANEUVER-12"
)

// noon is when test flights pass their site: tomorrow, halfway through a time slot.
var noon = time.Now().UTC().Add(24 * time.Hour).Truncate(time.Hour).Add(30 * time.Second)

// sky is a running instance with two operators.
type sky struct {
	*apptest.Instance
	t                *testing.T
	kestrel, orbital client.Client
}

func newSky(t *testing.T, tune ...func(*app.Parts)) sky {
	instance := apptest.Start(t, tune...)
	return sky{instance, t, instance.Agent(t, "kestrel", "pilot"), instance.Agent(t, "orbital", "pilot")}
}

// site places things by metres east and north of a point, and by seconds after noon.
type site struct{ lat, lon float64 }

func (s site) at(eastM, northM, altM, seconds float64) flight.Waypoint {
	origin := geometry.GroundAt(s.lat, s.lon)
	east, north, _ := origin.Axes()
	return flight.WaypointAt(geometry.Point{
		Ground:   origin.Moved(east.Mul(eastM * 1000).Add(north.Mul(northM * 1000))),
		HeightMM: geometry.Millimetres(altM),
		TimeMS:   noon.UnixMilli() + flight.Milliseconds(seconds),
	})
}

// crossing flies level through the site at noon, at 13.4 m/s.
func (s site) crossing(headingDeg, altM float64) airspace.PlanRequest {
	east, north := math.Sincos(headingDeg * math.Pi / 180)
	return request(s.at(-13.4*20*east, -13.4*20*north, altM, -20), s.at(13.4*25*east, 13.4*25*north, altM, 25))
}

// hovering stays at one point for two minutes around noon.
func (s site) hovering(eastM, northM, altM float64) airspace.PlanRequest {
	return request(s.at(eastM, northM, altM, -60), s.at(eastM, northM, altM, 60))
}

func (s site) square(halfM float64) []zone.Point {
	var ring []zone.Point
	for _, corner := range [][2]float64{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}} {
		at := s.at(corner[0]*halfM, corner[1]*halfM, 0, 0)
		ring = append(ring, zone.Point{Lat: at.Lat, Lon: at.Lon})
	}
	return ring
}

// reserving asks for a ring between two heights, for ten minutes around noon.
func reserving(ring []zone.Point, lowerM, upperM float64) airspace.PlanRequest {
	polygon := &flight.Polygon{}
	for _, point := range ring {
		polygon.Vertices = append(polygon.Vertices, flight.LatLng{Lat: &point.Lat, Lng: &point.Lon})
	}
	r := request()
	r.Volumes = []flight.Volume{{
		Volume: flight.Volume3D{
			OutlinePolygon: polygon,
			AltitudeLower:  flight.Altitude{Value: &lowerM, Reference: "W84", Units: "M"},
			AltitudeUpper:  flight.Altitude{Value: &upperM, Reference: "W84", Units: "M"},
		},
		TimeStart: flight.Timestamp{Value: noon.Add(-5 * time.Minute), Format: "RFC3339"},
		TimeEnd:   flight.Timestamp{Value: noon.Add(5 * time.Minute), Format: "RFC3339"},
	}}
	return r
}

// request commits some waypoints for a vehicle of its own.
func request(waypoints ...flight.Waypoint) airspace.PlanRequest {
	return airspace.PlanRequest{
		Vehicle: flight.Vehicle{ID: "drone-" + rand.Text(), Class: "medium-cargo", BatteryPct: new(47.0)},
		Region:  "ap-south-1",
		Shape:   airspace.Shape{AltitudeReference: "W84", Waypoints: waypoints},
		Commit:  true,

		TimeUncertaintyS: new(1.0),
	}
}

// overGround says that the ground is 50 m below a route's start, which lets it climb but not descend.
func overGround(r airspace.PlanRequest) airspace.PlanRequest {
	r.GroundAltM = new(r.Waypoints[0].AltM - 50)
	return r
}

// rigid forbids maneuvers.
func rigid(r airspace.PlanRequest) airspace.PlanRequest {
	r.AllowManeuvers = new(false)
	return r
}

func later(r airspace.PlanRequest, by time.Duration) airspace.PlanRequest {
	r.Waypoints = slices.Clone(r.Waypoints)
	for i := range r.Waypoints {
		r.Waypoints[i].Time = r.Waypoints[i].Time.Add(by)
	}
	return r
}

func (s sky) book(operator client.Client, r airspace.PlanRequest) airspace.Route {
	s.t.Helper()
	return apptest.Post[airspace.Route](s.t, operator, "/v1/routes/plan", r)
}

func (s sky) plan(operator client.Client, r airspace.PlanRequest) airspace.Route {
	s.t.Helper()
	r.Commit = false
	return s.book(operator, r)
}

func (s sky) do(operator client.Client, verb string, route airspace.Route) airspace.Route {
	s.t.Helper()
	return apptest.Post[airspace.Route](s.t, operator, "/v1/routes/"+route.RouteID+"/"+verb, nil)
}

// refused expects a POST to fail with a status and a code, and returns the problem.
func (s sky) refused(status int, code string, operator client.Client, path string, body any) client.Problem {
	s.t.Helper()
	problem := apptest.Refused(s.t, status, operator, http.MethodPost, path, body)
	if problem.Code != code {
		s.t.Fatalf("POST %s: got %s (%s), want %s", path, problem.Code, problem.Detail, code)
	}
	return problem
}

// blocked expects a commit to be refused because the filed route fails one rule, and no other.
func (s sky) blocked(operator client.Client, r airspace.PlanRequest, by rules.Rule) airspace.Finding {
	s.t.Helper()
	var finding airspace.Finding
	problem := s.refused(http.StatusConflict, "no_safe_route", operator, "/v1/routes/plan", r)
	if err := wire.Unmarshal(problem.Body, &finding); err != nil {
		s.t.Fatal(err)
	}
	if failures := finding.Candidates[0].Failures; len(failures) != 1 || failures[0].Rule != by || len(failures[0].Locations) == 0 {
		s.t.Fatalf("want a location against %s alone, got %+v", by, failures)
	}
	return finding
}

// race sends requests all at once, and returns the routes that were committed.
func (s sky) race(requests []airspace.PlanRequest) (booked []airspace.Route) {
	var group sync.WaitGroup
	var mu sync.Mutex
	for i, r := range requests {
		operator := []client.Client{s.kestrel, s.orbital}[i%2]
		group.Go(func() {
			route, err := client.Post[airspace.Route](s.t.Context(), operator, "/v1/routes/plan", r)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				booked = append(booked, route)
			} else if client.ProblemOf(err).Code != "no_safe_route" {
				s.t.Errorf("a racer got %v", err)
			}
		})
	}
	group.Wait()
	return booked
}

func (s sky) count(table string) int {
	return dbtest.Value[int](s.t, s.Database.DB, "SELECT count(*) FROM "+table)
}

// setPolicy puts the default policy in force with some changes, as rulebook version 1.
func (s sky) setPolicy(change func(*policy.Policy)) {
	changed := policy.Default()
	change(&changed)
	apptest.Post[wire.Raw](s.t, s.Admin, "/v1/rulebook", map[string]any{"policy": changed})
}

// merge is an episode like the encounter of two crossings 87° apart.
func merge(id, maneuverID string) episode.Report {
	return episode.Report{
		ID: id, Title: "Crosswind merge", Region: "ap-south-1", VehicleClass: "medium-cargo", ManeuverID: maneuverID,
		Encounter: &episode.Encounter{MergeAngleDeg: 85, ClosingSpeedMPS: 18, BatteryPct: 47, OtherBatteryPct: 47},
	}
}

func (s sky) file(report episode.Report) string {
	s.t.Helper()
	return apptest.Post[airspace.Filed](s.t, s.kestrel, "/v1/episodes", report).ID
}

func (s sky) review(reviewer, id, outcome string) airspace.Judged {
	s.t.Helper()
	review := airspace.Review{Outcome: outcome, Reason: "read the logs"}
	return apptest.Post[airspace.Judged](s.t, s.Agent(s.t, "safety", reviewer), "/v1/episodes/"+id+"/review", review)
}

func (s sky) learn(report episode.Report) {
	s.t.Helper()
	s.review("first", s.file(report), episode.VerifiedSafe)
}

// choice names a route's maneuver and the episode behind it, with "" for none.
func choice(route airspace.Route) (maneuverID, memoryID string) {
	if route.Maneuver == nil {
		return "", ""
	}
	if route.Maneuver.MemoryID == nil {
		return route.Maneuver.ID, ""
	}
	return route.Maneuver.ID, *route.Maneuver.MemoryID
}

func wantChoice(t *testing.T, route airspace.Route, maneuverID, memoryID string) {
	t.Helper()
	if gotManeuver, gotMemory := choice(route); gotManeuver != maneuverID || gotMemory != memoryID {
		t.Fatalf("chose %q guided by %q, want %q guided by %q; candidates: %+v", gotManeuver, gotMemory, maneuverID, memoryID, route.Candidates)
	}
}

func statusOf(route airspace.Route, rule rules.Rule) rules.Status {
	return route.Safety.Rules[slices.IndexFunc(route.Safety.Rules, func(r rules.Result) bool { return r.Rule == rule })].Status
}

// wantSeparated judges every pair of routes, with none of the holds that the commit relied on.
func wantSeparated(t *testing.T, routes ...airspace.Route) {
	t.Helper()
	minima := geometry.Minima{HorizontalMM: 30_000, VerticalMM: 30_000, TimeMS: 2000}
	for i, one := range routes {
		for _, other := range routes[:i] {
			if flight.PathThrough(one.Trajectory).Overlaps(flight.PathThrough(other.Trajectory), minima) {
				t.Fatalf("routes %s and %s were both booked", one.RouteID, other.RouteID)
			}
		}
	}
}
