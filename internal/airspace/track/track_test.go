package track_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/track"
)

var (
	start = time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)
	// gale is 10.29 m/s from the east.
	gale = flight.Weather{WindKn: 20, WindFromDeg: 90}
)

// line joins points given as metres east, north and up, and seconds. It crosses the antimeridian.
func line(points ...[4]float64) (waypoints []flight.Waypoint) {
	origin := geometry.GroundAt(-17, 179.995)
	east, north, _ := origin.Axes()
	for _, p := range points {
		waypoints = append(waypoints, flight.WaypointAt(geometry.Point{
			Ground:   origin.Moved(east.Mul(p[0] * 1000).Add(north.Mul(p[1] * 1000))),
			HeightMM: geometry.Millimetres(p[2]), TimeMS: start.UnixMilli() + flight.Milliseconds(p[3]),
		}))
	}
	return waypoints
}

// logOf gives a position a second along a line, with noise of a metre and a half.
func logOf(flown []flight.Waypoint) (positions []geometry.Point) {
	path, noise := flight.PathThrough(flown), rand.New(rand.NewPCG(1, 2))
	for timeMS := path.StartMS(); timeMS <= path.EndMS(); timeMS += 1000 {
		at := path.At(timeMS)
		east, north, _ := at.Ground.Axes()
		at.Ground = at.Ground.Moved(east.Mul(1500 * noise.NormFloat64()).Add(north.Mul(1500 * noise.NormFloat64())))
		positions = append(positions, at)
	}
	return positions
}

func TestAFlightIsMeasuredAgainstItsPlan(t *testing.T) {
	type p = [4]float64
	outAndBack := line(p{0, 0, 0, 0}, p{0, 0, 60, 20}, p{1500, 0, 60, 120}, p{1500, 0, 60, 180}, p{0, 0, 60, 280}, p{0, 0, 0, 300})
	glitched := logOf(outAndBack)
	glitched[50].Ground, glitched[200].HeightMM = geometry.GroundAt(0, 0), 900_000
	for name, c := range map[string]struct {
		positions         []geometry.Point
		offS, airspeedMPS float64
	}{
		"as planned":        {logOf(outAndBack), 0, 25.3},
		"with wild fixes":   {glitched, 0, 25.3},
		"joined on its way": {logOf(outAndBack)[40:], 0, 25.3},
		"an hour late, and logged on the ground": {logOf(line(p{0, 0, 0, 3000}, p{0, 0, 0, 3600}, p{0, 0, 60, 3620}, p{1500, 0, 60, 3720},
			p{1500, 0, 60, 3780}, p{0, 0, 60, 3880}, p{0, 0, 0, 3900}, p{0, 0, 0, 4500})), 0, 25.3},
		"slow into the wind": {logOf(line(p{0, 0, 0, 0}, p{0, 0, 60, 20}, p{1500, 0, 60, 270}, p{1500, 0, 60, 330}, p{0, 0, 60, 430}, p{0, 0, 0, 450})), 150, 16.3},
		"turning short":      {logOf(line(p{0, 0, 0, 0}, p{0, 0, 60, 20}, p{1485, 0, 60, 119}, p{0, 0, 60, 218}, p{0, 0, 0, 238})), -62, 25.3},
	} {
		got := track.Measure(flight.PathThrough(outAndBack), c.positions, &gale)
		if got.Ignored != "" || math.Abs(got.OffScheduleS-c.offS) > 2 || math.Abs(got.AirspeedMPS-c.airspeedMPS) > 0.2 {
			t.Errorf("%s: got %+v, want %g s off at %g m/s", name, got, c.offS, c.airspeedMPS)
		}
	}
	if got := track.Measure(flight.PathThrough(outAndBack), logOf(outAndBack), nil); got.AirspeedMPS != 0 || got.DurationS < 280 {
		t.Errorf("with no forecast: %+v", got)
	}
	for name, elsewhere := range map[string][]flight.Waypoint{
		"another place":  line(p{0, 500, 60, 0}, p{1500, 500, 60, 100}),
		"another height": line(p{100, 0, 110, 0}, p{1500, 0, 110, 100}),
		"a detour":       line(p{0, 0, 60, 0}, p{100, 0, 60, 7}, p{700, 900, 60, 90}, p{1400, 0, 60, 170}, p{1500, 0, 60, 177}),
	} {
		if got := track.Measure(flight.PathThrough(outAndBack), logOf(elsewhere), &gale); got.Ignored == "" {
			t.Errorf("%s was measured: %+v", name, got)
		}
	}
}

// flights repeats one kind of flight, with a little spread.
func flights(name string, count int, forecast flight.Weather, offS, airspeedMPS, pace float64) (tracks []track.Track) {
	for i := range count {
		spread := float64(i%5-2) / 10
		tracks = append(tracks, track.Track{
			ID: fmt.Sprint(name, i), Weather: &forecast,
			Measures: track.Measures{DurationS: 200, OffScheduleS: offS + spread, AirspeedMPS: airspeedMPS + spread, Pace: pace},
		})
	}
	return tracks
}

func TestWhatIsLearned(t *testing.T) {
	easy, limited := flights("easy", 30, gale, 8, 12, 1), flights("limited", 20, gale, 150, 17, 0.5)
	for name, c := range map[string]struct {
		tracks           []track.Track
		sureMPS, withinS float64
	}{
		"nothing from four flights":           {slices.Concat(limited[:4]), 0, 0},
		"no limit from flights that keep up":  {easy, 0, 9.2},
		"a limit, which explains lateness":    {slices.Concat(easy, limited), 15.97, 9.2},
		"a limit alone":                       {limited, 15.97, 0},
		"a few slow flights change nothing":   {slices.Concat(easy, limited, flights("bad", 6, gale, 400, 6, 0.3)), 15.97, 9.2},
		"nor do they make a limit":            {slices.Concat(easy, flights("bad", 6, gale, 400, 11, 0.3)), 0, 9.2},
		"a few fast flights change nothing":   {slices.Concat(easy, limited, flights("bad", 6, gale, -90, 40, 2)), 15.97, 9.2},
		"many late flights are how it flies":  {slices.Concat(easy, flights("late", 15, gale, 40, 12, 1)), 0, 41.2},
		"early is off schedule too":           {flights("early", 10, gale, -20, 12, 1), 0, 21.2},
		"forecasts that erred by over 2 kn":   {slices.Concat(limited, flights("gusty", 10, gale, 200, 15.2, 0.4)), 14.6, 0},
		"the limit outlasts retimed bookings": {slices.Concat(flights("retimed", track.Kept, gale, 6, 15.9, 1), limited), 15.87, 7.2},
	} {
		lesson := track.Learn("quad", c.tracks)
		var sureMPS, withinS float64
		if lesson.Airspeed != nil {
			sureMPS = lesson.Airspeed.SureMPS
		}
		if len(lesson.Timing) > 0 {
			withinS = lesson.Timing[0].WithinS
		}
		if math.Abs(sureMPS-c.sureMPS) > 0.15 || withinS != c.withinS || strings.Contains(fmt.Sprint(lesson.Airspeed, lesson.Timing), "bad") {
			t.Errorf("%s: got %+v and %+v, want %g m/s and %g s", name, lesson.Airspeed, lesson.Timing, c.sureMPS, c.withinS)
		}
	}
}

var lesson = track.Lesson{
	Airspeed: &track.Airspeed{SureMPS: 15.289},
	Timing:   []track.Timing{{WithinS: 4, OverS: 400}, {FromWindKn: 15, WithinS: 8, OverS: 200}},
}

func TestALessonSlowsLegsIntoTheWindAndWidensMargins(t *testing.T) {
	type p = [4]float64
	filed := track.Line{Waypoints: line(p{0, 0, 60, 0}, p{1500, 0, 60, 100}, p{0, 0, 60, 200}), Weather: gale, Departure: start, UncertaintyS: 5}
	want := func(l track.Line, timesS, marginsS [3]float64) {
		t.Helper()
		booked, learned := lesson.Apply(l)
		for i, w := range booked {
			if math.Abs(w.Time.Sub(start).Seconds()-timesS[i]) > 0.1 || math.Abs(w.TimeUncertaintyS-marginsS[i]) > 0.1 {
				t.Errorf("waypoint %d is %+v, want %g s ± %g", i, w, timesS[i], marginsS[i])
			}
		}
		if changed := !slices.Equal(booked, l.Waypoints); changed != (learned != nil) {
			t.Errorf("changed: %v, yet it says %+v", changed, learned)
		}
	}
	want(filed, [3]float64{0, 300, 400}, [3]float64{8, 12, 16})
	filed.FixedSpeeds = true
	want(filed, [3]float64{0, 100, 200}, [3]float64{8, 212, 216})
	filed.Weather = flight.Weather{}
	want(filed, [3]float64{0, 100, 200}, [3]float64{})
}

func TestNoLessonMakesAWaypointEarlierOrMoreCertain(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var points [][4]float64
		var timeS float64
		for range 2 + random.IntN(5) {
			timeS += 1 + 300*random.Float64()
			points = append(points, [4]float64{float64(random.IntN(3)) * 700, float64(random.IntN(3)) * 700, 100 * random.Float64(), timeS})
		}
		filed := track.Line{
			Waypoints: line(points...), Weather: flight.Weather{WindKn: 50 * random.Float64(), WindFromDeg: 360 * random.Float64()},
			Departure: start, UncertaintyS: 1 + 10*random.Float64(), FixedSpeeds: random.IntN(2) == 0,
		}
		for i := range filed.Waypoints {
			filed.Waypoints[i].TimeUncertaintyS = float64(random.IntN(3)) * 15
		}
		booked, _ := lesson.Apply(filed)
		var delay time.Duration
		for i, w := range booked {
			was := filed.Waypoints[i]
			if w.Time.Sub(was.Time) < delay || !(w.TimeUncertaintyS >= was.TimeUncertaintyS) || w.Point().Ground != was.Point().Ground {
				t.Fatalf("%+v became %+v", filed, booked)
			}
			delay = w.Time.Sub(was.Time)
		}
	}
}
