package airspace_test

import (
	"math"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// everySecond gives the positions of a vehicle that flies a line exactly.
func everySecond(line []flight.Waypoint) (places []flight.Waypoint) {
	path := flight.PathThrough(line)
	for ms := path.StartMS(); ms <= path.EndMS(); ms += 1000 {
		places = append(places, flight.WaypointAt(path.At(ms)))
	}
	return places
}

func TestAFlownManeuverFilesItsOwnEpisode(t *testing.T) {
	type flown func(route airspace.Route) []flight.Waypoint
	asBooked := func(route airspace.Route) []flight.Waypoint { return everySecond(route.Trajectory) }
	asFiled := func(route airspace.Route) []flight.Waypoint { return everySecond(route.Filed) }
	higher := func(route airspace.Route) []flight.Waypoint {
		places := asBooked(route)
		for i := range places {
			places[i].AltM += 25
		}
		return places
	}
	withAGap := func(route airspace.Route) []flight.Waypoint {
		return append(asBooked(route)[:15], asBooked(route)[25:]...)
	}
	for name, c := range map[string]struct {
		own, other       flown
		outcome, against string
		verticalM        float64
	}{
		"it climbs as booked":          {asBooked, asBooked, "kept separation", "positions", 38},
		"the other reports nothing":    {asBooked, nil, "kept separation", "booking", 38},
		"it ignores the maneuver":      {asFiled, asBooked, "lost separation", "positions", 0},
		"the other is too high":        {asBooked, higher, "lost separation", "positions", 13},
		"it is silent as they pass by": {own: withAGap, other: asBooked},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSky(t)
			s.learn(merge("climbing", climb))
			other := s.launch(s.orbital, field.crossing(0, 500))
			route := s.launch(s.kestrel, overGround(field.crossing(87, 500)))
			wantChoice(t, route, climb, "climbing")
			s.advanceTo(25)
			s.report(s.kestrel, route, reportOf(c.own(route)...))
			if c.other != nil {
				s.report(s.orbital, other, reportOf(c.other(other)...))
			}
			done := apptest.Post[airspace.Route](t, s.Admin, "/v1/routes/"+route.RouteID+"/complete", airspace.Ending{Reason: "seen on the ground"})
			if c.outcome == "" {
				if done.EpisodeID != "" {
					t.Fatal("it filed a separation that nobody saw")
				}
				return
			}
			filed := apptest.Get[airspace.Reviewed](t, s.orbital, "/v1/episodes/"+done.EpisodeID)
			if text, _ := wire.Marshal(filed); strings.Contains(string(text), route.RouteID) || strings.Contains(string(text), route.ReceiptID) {
				t.Errorf("another operator learns whose route it was: %s", text)
			}
			geometry, err := client.Decode[struct {
				Achieved struct {
					VerticalM float64 `json:"vertical_m"`
					Against   string  `json:"against"`
				} `json:"achieved"`
			}](wire.Marshal(filed.Geometry))
			if got := geometry.Achieved; err != nil || filed.Outcome != c.outcome || got.Against != c.against || math.Abs(got.VerticalM-c.verticalM) > 0.2 {
				t.Errorf("filed %q with %s: %v", filed.Outcome, filed.Geometry, err)
			}
			if filed.Standing != episode.StandingUnverified || filed.FiledBy != (episode.Person{Project: "kestrel", Agent: "pilot"}) {
				t.Errorf("it is %s, and filed by %v", filed.Standing, filed.FiledBy)
			}
		})
	}
}
