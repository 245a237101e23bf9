package airspace

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/mavlink"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// linked is a follower of a delivery that flies 0.001° north in 10 s, waits there for 20 s, and comes back.
type linked struct {
	*apptest.Instance
	follower
	t     *testing.T
	lines *strings.Builder
	heard mavlink.Heard
	// clock goes a second a step, however long the step really takes.
	clock time.Time
}

func newLinked(t *testing.T) *linked {
	l := &linked{Instance: apptest.Start(t), t: t, lines: &strings.Builder{}}
	l.api, l.log, l.clock = l.Admin, l.lines, l.Now()
	l.api.MaxAttempts = 1
	var waypoints []map[string]any
	for i, lat := range []float64{47, 47.001, 47.001, 47} {
		waypoints = append(waypoints, map[string]any{"lat": lat, "lon": 8, "alt_m": 500, "time": l.Now().Add([]time.Duration{0, 10, 30, 40}[i] * time.Second)})
	}
	l.show(apptest.Post[client.Route](t, l.api, "/v1/routes/plan", map[string]any{
		"vehicle": map[string]any{"id": "K-7", "class": "quad"}, "region": "alps", "altitude_reference": "AMSL", "waypoints": waypoints, "commit": true,
	}))
	return l
}

// goes moves the vehicle steadily to a latitude, with a step each second.
func (l *linked) goes(inAir bool, toLat float64, seconds int) {
	l.t.Helper()
	if l.heard.Known = true; l.heard.InAir != inAir {
		l.heard.InAir, l.heard.Since = inAir, l.clock
	}
	for left := seconds; left > 0 && l.route.State != client.RouteStateCompleted; left-- {
		l.clock = l.clock.Add(time.Second)
		l.Advance(l.clock.Sub(l.Now()))
		lat := max(l.heard.Last.Lat, 47)
		l.heard.Last = mavlink.Fix{Lat: lat + (toLat-lat)/float64(left), Lon: 8, AltAMSLM: 500, Time: l.clock}
		l.heard.Fixes = []mavlink.Fix{l.heard.Last}
		if err := l.step(l.t.Context(), l.heard, l.clock); err != nil {
			l.t.Fatal(err)
		}
	}
}

func (l *linked) want(state client.RouteState, conformance client.Conformance, said string) {
	l.t.Helper()
	route, err := l.Admin.GetRoute(l.t.Context(), l.route.RouteID)
	if err != nil || route.State != state || route.Conformance != conformance || !strings.Contains(l.lines.String(), said) {
		l.t.Fatalf("it is %s and %s (%v), want %s and %s with %q in\n%s", route.State, route.Conformance, err, state, conformance, said, l.lines)
	}
}

func TestALinkStaysWithADeliveryThatLandsOnItsWay(t *testing.T) {
	l := newLinked(t)
	l.goes(false, 47, 1)
	l.want(client.RouteStateCommitted, client.ConformanceUnknown, "Following system")
	l.goes(true, 47.001, 9)
	l.goes(false, 47.001, 20)
	l.want(client.RouteStateActive, client.ConformanceConforming, "It has taken off.")
	l.goes(true, 47, 10)
	l.goes(false, 47, 1)
	l.want(client.RouteStateActive, client.ConformanceConforming, "")
	l.goes(false, 47, 1)
	l.want(client.RouteStateCompleted, client.ConformanceUnknown, "The route is completed.")
	if track, err := l.Admin.GetTrack(t.Context(), l.route.RouteID); err != nil || track.Ignored != "" {
		t.Errorf("it left the track %+v: %v", track, err)
	}
}

func TestALinkCompletesAFlightThatGivesUpAtItsStart(t *testing.T) {
	l := newLinked(t)
	l.goes(true, 47, 3)
	l.goes(false, 47, 3)
	l.want(client.RouteStateCompleted, client.ConformanceUnknown, "")
}

func TestALinkReportsAVehicleThatTookOffUncleared(t *testing.T) {
	l := newLinked(t)
	if _, err := l.Admin.CancelRoute(t.Context(), l.route.RouteID, client.EndRequest{}); err != nil {
		t.Fatal(err)
	}
	if err := l.step(t.Context(), mavlink.Heard{}, l.Now()); err != nil {
		t.Fatal(err)
	}
	l.want(client.RouteStateCancelled, client.ConformanceUnknown, "DO NOT TAKE OFF")
	l.goes(true, 47.0003, 3)
	l.want(client.RouteStateActive, client.ConformanceNonconforming, "NOT CLEARED")
	if verdict := verdictOf(l.route); verdict != "it took off without clearance" {
		t.Errorf("it is described as %q", verdict)
	}
}

func TestALinkKeepsPositionsWhileTheServerIsAway(t *testing.T) {
	l := newLinked(t)
	l.goes(true, 47.0002, 2)
	reachable := l.api.HTTP
	l.api.HTTP = &http.Client{Transport: away{}}
	l.goes(true, 47.0007, 5)
	l.api.HTTP = reachable
	l.goes(true, 47.0008, 1)
	l.want(client.RouteStateActive, client.ConformanceConforming, "cannot be reached")
	if list, err := l.Admin.ListPositions(t.Context(), l.route.RouteID, client.ListPositionsOptions{}); err != nil || len(list.Positions) != 8 {
		t.Errorf("%d of 8 positions arrived: %v", len(list.Positions), err)
	}
}

type away struct{}

func (away) RoundTrip(*http.Request) (*http.Response, error) { return nil, http.ErrServerClosed }
