package flightfile

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// wander makes a trajectory that turns, climbs straight up and hovers.
func wander(random *rand.Rand) Trajectory {
	at := Waypoint{Lat: random.Float64()*160 - 80, Lon: random.Float64()*340 - 170, AltM: 500, Time: departure}
	trajectory := Trajectory{Name: "wander", Waypoints: []Waypoint{at}}
	if random.IntN(2) == 0 {
		trajectory.GroundAltM = new(at.AltM)
	}
	for range 1 + random.IntN(12) {
		if random.IntN(3) > 0 {
			at.Lat, at.Lon = at.Lat+random.NormFloat64()*0.002, at.Lon+random.NormFloat64()*0.002
		}
		if random.IntN(2) == 0 {
			at.AltM = 500 + 30*float64(random.IntN(4))
		}
		at.Time = at.Time.Add(time.Duration(10_000+random.IntN(60_000)) * time.Millisecond)
		trajectory.Waypoints = append(trajectory.Waypoints, at)
	}
	return trajectory
}

// turningPoints drops the middle of each run of hovers, which a mission writes as one hold.
func turningPoints(waypoints []Waypoint) []spot {
	var spots []spot
	isStill := func(a, b Waypoint) bool { return a.Lat == b.Lat && a.Lon == b.Lon && a.AltM == b.AltM }
	for i, w := range waypoints {
		if i == 0 || i == len(waypoints)-1 || !isStill(waypoints[i-1], w) || !isStill(w, waypoints[i+1]) {
			spots = append(spots, spot{w.Lat, w.Lon, w.AltM, w.Time.Sub(departure).Seconds()})
		}
	}
	return spots
}

func TestExportsReadBackToTheSamePathAndTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 300 {
		trajectory := wander(random)

		plan, err := trajectory.QGCPlan()
		if err != nil {
			t.Fatal(err)
		}
		flown := mustRead(t, string(plan), Options{Depart: departure}).Waypoints
		for i, w := range flown {
			flown[i].AltM += geoid.OffsetM(w.Lat, w.Lon)
		}
		expectPath(t, flown, turningPoints(trajectory.Waypoints))

		line, err := trajectory.GeoJSON()
		if err != nil {
			t.Fatal(err)
		}
		read := mustRead(t, string(line), Options{})
		for i, want := range trajectory.Waypoints {
			if read.Waypoints[i] != want || read.Datum != geofile.W84 {
				t.Fatalf("waypoint %d: got %v %s, want %v", i, read.Waypoints[i], read.Datum, want)
			}
		}
	}
}

func TestAFlightFromTheGroundExportsWithTakeOffAndLanding(t *testing.T) {
	file := wplOf("3 22 0 0 0 0 0 0 30", "3 16 0 0 0 0 47.01 8 30", "3 21 0 0 0 0 0 0 0")
	mission := mustRead(t, file, sampleOptions)
	for i, w := range mission.Waypoints {
		mission.Waypoints[i].AltM += geoid.OffsetM(w.Lat, w.Lon)
	}
	plan, err := Trajectory{Waypoints: mission.Waypoints, GroundAltM: &mission.Waypoints[0].AltM}.QGCPlan()
	if err != nil {
		t.Fatal(err)
	}
	if takeOff, land := strings.Index(string(plan), `"command": 22`), strings.Index(string(plan), `"command": 21`); takeOff < 0 || land < takeOff {
		t.Errorf("no take-off and landing in %s", plan)
	}
}
