package conformance

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
)

var start = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// at places a waypoint by metres from a point on the antimeridian, and by seconds.
func at(eastM, northM, altM, seconds float64) flight.Waypoint {
	origin := geometry.GroundAt(60, 180)
	east, north, _ := origin.Axes()
	return flight.WaypointAt(geometry.Point{
		Ground:   origin.Moved(east.Mul(eastM * 1000).Add(north.Mul(northM * 1000))),
		HeightMM: geometry.Millimetres(altM), TimeMS: start.UnixMilli() + flight.Milliseconds(seconds),
	})
}

func fixAt(w flight.Waypoint) Fix { return Fix{Lat: w.Lat, Lon: w.Lon, AltM: w.AltM, Time: w.Time} }

func TestABookingCoversItsOwnMarginsAndHalfOfEachMinimum(t *testing.T) {
	wide := at(2000, 0, 100, 200)
	wide.HorizontalAllowanceM, wide.TimeUncertaintyS = 40, 25
	loiter := geometry.Prism{
		Area:    geometry.Area{Centre: at(500, 300, 0, 0).Point().Ground, RadiusMM: 100_000},
		LowerMM: 90_000, UpperMM: 110_000, StartMS: start.UnixMilli(), EndMS: start.UnixMilli() + 60_000,
	}
	line := flight.New([]flight.Waypoint{at(0, 0, 100, 0), at(1000, 0, 100, 100), wide}, []geometry.Prism{loiter}, 5)
	volume := flight.New(nil, []geometry.Prism{loiter}, 5)
	for name, c := range map[string]struct {
		booked flight.Flight
		at     flight.Waypoint
		want   bool
	}{
		"14 m aside":                  {line, at(500, 14, 100, 50), true},
		"16 m aside":                  {line, at(500, 16, 100, 50), false},
		"14 m high":                   {line, at(500, 0, 114, 50), true},
		"16 m low":                    {line, at(500, 0, 84, 50), false},
		"5 s late":                    {line, at(500, 0, 100, 55), true},
		"7 s late":                    {line, at(500, 0, 100, 57), false},
		"7 s early":                   {line, at(500, 0, 100, 43), false},
		"in a leg's allowance":        {line, at(1500, 54, 100, 150), true},
		"late where that is allowed":  {line, at(1900, 0, 100, 210), true},
		"beside its loiter":           {line, at(500, 410, 100, 30), true},
		"in its loiter too late":      {line, at(500, 300, 100, 70), false},
		"in a volume that is alone":   {volume, at(500, 395, 100, 30), true},
		"by a volume that is alone":   {volume, at(500, 405, 100, 30), false},
		"over a volume that is alone": {volume, at(500, 300, 111, 30), false},
	} {
		if got := Covers(c.booked, policy.Default(), c.at.Point()); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestItTakesMoreThanOneFixToStrayOrToComeBack(t *testing.T) {
	for _, c := range []struct {
		was bool
		// fixes has a dot for each on the booking, and an x for each off it.
		fixes string
		step  time.Duration
		want  bool
	}{
		{false, "x", time.Second, false},
		{false, "...x", 30 * time.Second, false},
		{false, ".x.x.x", time.Second, false},
		{false, "..xx", time.Second, true},
		{false, ".xxxxx", 100 * time.Millisecond, false},
		{false, ".xxxxxxxxxx", 100 * time.Millisecond, true},
		{true, "xx.", 30 * time.Second, true},
		{true, "x.....", time.Second, true},
		{true, "x......", time.Second, false},
		{true, "", time.Second, true},
	} {
		var recent []Fix
		for i, mark := range c.fixes {
			recent = append(recent, Fix{Time: start.Add(time.Duration(i) * c.step), OnBooking: mark == '.'})
		}
		if got := Straying(c.was, recent); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestASpaceHoldsTheVehicleAndItsWayAheadDespiteAWildFix(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	within := func(limit float64) float64 { return limit * (2*random.Float64() - 1) }
	for range 500 {
		eastMPS, northMPS, climbMPS := within(20), within(20), within(3)
		truly := func(s float64) flight.Waypoint { return at(eastMPS*s, northMPS*s, 500+climbMPS*s, s) }
		var recent []Fix
		wild := random.IntN(6)
		for i := range 6 {
			s, errorM := float64(i-5), 0.5
			if i == wild {
				errorM = []float64{50, 5000}[random.IntN(2)]
			}
			recent = append(recent, fixAt(at(eastMPS*s+within(errorM), northMPS*s+within(errorM), 500+climbMPS*s+within(errorM/2), s)))
		}
		course := CourseOf(recent)
		space := course.Space(start, start.Add(time.Minute))
		for _, s := range []float64{0, 10, 20} {
			if _, inside := space.Approach(geometry.Path{truly(s).Point(), truly(s).Point()}, geometry.Minima{}); !inside {
				t.Fatalf("after %g s it is outside %+v, from %v", s, space, recent)
			}
		}
		if lengthMM := truly(0).Point().Ground.DistanceMM(truly(30).Point().Ground); float64(space.Area.RadiusMM) > lengthMM/2+60_000 {
			t.Fatalf("a way of %.0f mm blocks %+v", lengthMM, space)
		}
		if !course.StaysIn(space) {
			t.Fatalf("a new space is already due for renewal: %+v", space)
		}
	}
}
