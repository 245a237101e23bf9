package airspace_test

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Each of these is a fault that users of similar products have met.

func TestHeightsOfDifferentDatumsMeet(t *testing.T) {
	s, zurich := newSky(t), site{47.3978, 8.5456}
	s.book(s.kestrel, zurich.crossing(0, 547))
	aboveSea := rigid(zurich.crossing(90, 500))
	aboveSea.AltitudeReference = "AMSL"
	s.blocked(s.orbital, aboveSea, rules.Separation)

	aboveSea.GeoidOffsetM = new(10.0)
	if route := s.book(s.orbital, aboveSea); route.Trajectory[0].AltM != 510 || *route.GeoidOffsetM != 10 {
		t.Errorf("the given offset was not used: %+v", route.Trajectory)
	}
}

func TestARouteAcrossTheAntimeridianIsShort(t *testing.T) {
	s := newSky(t)
	across := s.book(s.kestrel, request(
		flight.Waypoint{Lon: 179.999, AltM: 100, Time: noon},
		flight.Waypoint{Lon: -179.999, AltM: 100, Time: noon.Add(20 * time.Second)}))
	if lengthM := flight.PathThrough(across.Trajectory).LengthMM() / 1000; math.Round(lengthM) != 223 {
		t.Errorf("the route is %.1f m long", lengthM)
	}
	s.blocked(s.orbital, rigid(site{0, 180}.hovering(0, 0, 100)), rules.Separation)
}

func TestWindingDoesNotChangeAZone(t *testing.T) {
	s := newSky(t)
	for i, here := range []site{{10, 10}, {11, 11}} {
		ring := here.square(100)
		if i == 1 {
			slices.Reverse(ring)
		}
		s.addZone(zone.Layer{Outline: ring})
		s.blocked(s.kestrel, here.hovering(0, 0, 100), rules.Geozones)
		s.book(s.kestrel, here.hovering(150, 0, 100))
	}
}

func TestARingThatDoublesBackIsRefused(t *testing.T) {
	s, corners := newSky(t), site{10, 10}.square(100)
	ring := []zone.Point{corners[0], corners[1], corners[2], corners[1]}
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.kestrel, "/v1/routes/plan", reserving(ring, 0, 30))
	s.refused(http.StatusUnprocessableEntity, "invalid_input", s.Admin, "/v1/zones", zoneOf(zone.Layer{Outline: ring}))
}

func TestExactlyTheMinimumIsClearInBothOrders(t *testing.T) {
	s := newSky(t)
	for i, heights := range [][2]float64{{100.1, 130.1}, {130.1, 100.1}} {
		here := site{10, float64(i)}
		s.book(s.kestrel, here.crossing(0, heights[0]))
		s.book(s.orbital, rigid(here.crossing(90, heights[1])))
	}
	for i, heights := range [][2]float64{{100, 129.99}, {129.99, 100}} {
		here := site{11, float64(i)}
		s.book(s.kestrel, here.crossing(0, heights[0]))
		s.blocked(s.orbital, rigid(here.crossing(90, heights[1])), rules.Separation)
	}
}

func TestAHoverBlocksACrossingAndTheNextHover(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.book(s.kestrel, request(here.at(0, 0, 100, -30), here.at(0, 0, 100, 30)))
	s.blocked(s.orbital, rigid(here.crossing(0, 100)), rules.Separation)
	s.blocked(s.orbital, rigid(request(here.at(0, 0, 100, 30), here.at(0, 0, 100, 90))), rules.Separation)
}

func TestStackedRoutesAllCommit(t *testing.T) {
	s := newSky(t)
	var stack []airspace.PlanRequest
	for level := range 20 {
		stack = append(stack, rigid(site{2, 2}.crossing(0, float64(100+40*level))))
	}
	if booked := s.race(stack); len(booked) != 20 {
		t.Errorf("%d of 20 were booked", len(booked))
	}
}

func TestOneOfAHundredIdenticalRoutesCommits(t *testing.T) {
	s := newSky(t)
	var same []airspace.PlanRequest
	for range 100 {
		same = append(same, rigid(site{1, 1}.crossing(0, 100)))
	}
	if booked := s.race(same); len(booked) != 1 || s.count("receipts") != 1 {
		t.Errorf("%d were booked, with %d receipts", len(booked), s.count("receipts"))
	}
}

func TestTimesAreComparedAcrossOffsets(t *testing.T) {
	s, here := newSky(t), site{10, 10}
	s.book(s.kestrel, here.crossing(0, 100))
	elsewhere := rigid(here.crossing(90, 100))
	for i, waypoint := range elsewhere.Waypoints {
		elsewhere.Waypoints[i].Time = waypoint.Time.In(time.FixedZone("", 2*60*60))
	}
	s.blocked(s.orbital, elsewhere, rules.Separation)

	encoded, _ := wire.Marshal(elsewhere)
	withNoOffset := wire.Raw(strings.ReplaceAll(string(encoded), "+02:00", ""))
	problem := s.refused(http.StatusUnprocessableEntity, "invalid_input", s.orbital, "/v1/routes/plan", withNoOffset)
	if !strings.Contains(problem.Detail, "waypoints[0]") || !strings.Contains(problem.Detail, "offset") {
		t.Errorf("the refusal says %q", problem.Detail)
	}
}
