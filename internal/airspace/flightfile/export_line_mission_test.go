package flightfile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// lineOver books points, each "LAT,ALT_AMSL,SECONDS" along 8° E, over ground that the route states, unless it is 0.
func lineOver(t *testing.T, groundM float64, points string) Booking {
	t.Helper()
	file := "lon,lat,alt_amsl,t\n8," + strings.Join(strings.Fields(points), "\n8,")
	booking := bookingOf(file, Options{}, mustRead(t, file, Options{Depart: departure}))
	if groundM != 0 {
		booking.GroundAltM = new(groundM + geoid.OffsetM(47, 8))
	}
	return booking
}

func TestALinesMissionMeetsTheGroundOnlyToTakeOffAndLand(t *testing.T) {
	hill := func(lat, _ float64) (float64, bool) { return 450 + (lat-47)*10_000, true }
	for name, c := range map[string]struct {
		groundM      float64
		hasTerrain   bool
		points, want string
	}{
		"a slope down":        {450, false, "47,490,0 47.001,450,30", "[16:490 16:454 21:450]"},
		"a slope up":          {450, false, "47,450,0 47.001,490,30", "[22:454 16:490]"},
		"a slope in steps":    {450, false, "47,490,0 47.001,450.8,30 47.00102,450,31", "[16:490 16:454.8 16:454 21:450]"},
		"a stop on the way":   {450, false, "47,490,0 47.001,450,30 47.001,450,60 47.002,490,90", "[16:490 16:454 21:450 93:23 22:454 16:490]"},
		"an end in the air":   {450, false, "47,490,0 47.001,470,30", "[16:490 16:470]"},
		"higher terrain":      {450, true, "47,450,0 47,500,25 47.002,472,60", "[22:500 16:476 21:472]"},
		"terrain alone":       {0, true, "47,500,0 47.002,500,30 47.002,470,60", "[16:500 16:500 21:470]"},
		"over a valley":       {450, true, "47,490,0 46.995,450,60", "[16:490 16:450]"},
		"level, no ground":    {0, false, "47,490,0 47.001,470,30 47.002,470,60", "[16:490 16:470 16:470]"},
		"down, no ground":     {0, false, "47,490,0 47.001,450,30 47.001,450,40", "where the ground is unknown"},
		"along the ground":    {450, false, "47,490,0 47.001,450,30 47.001,450,60 47.002,450,90", "runs along the ground from 47.00100, 8.00000"},
		"no time to touch it": {450, false, "47,490,0 47.001,450,30 47.002,490,60", "hold there for 7 s more"},
	} {
		t.Run(name, func(t *testing.T) {
			booking := lineOver(t, c.groundM, c.points)
			if c.hasTerrain {
				booking.Options.Ground = hill
			}
			for _, format := range []string{"wpl", "qgc"} {
				file, err := Export(booking, format)
				if err != nil {
					expectMention(t, err, c.want)
					continue
				}
				doc, _ := parse(file.Content, Options{})
				var got []string
				for _, r := range doc.rows {
					if r.command == cmdDelay {
						got = append(got, fmt.Sprintf("93:%.0f", r.params[0]))
					} else if r.command != cmdChangeSpeed {
						got = append(got, fmt.Sprintf("%d:%g", r.command, r.params[6]))
					}
				}
				expectMention(t, got, c.want)
			}
		})
	}
}

func TestALinesMissionKeepsToItsSlopes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range trials() {
		heightM, upDeg, downDeg := 10+random.Float64()*90, random.Float64()*0.003, random.Float64()*0.003
		points := fmt.Sprintf("47,450,0 %f,%f,70 47.004,%[2]f,140 %f,450,210", 47+upDeg, 450+heightM, 47.004+downDeg)
		booking := lineOver(t, 450, points)
		doc, _ := parse([]byte(mustExport(t, booking, "wpl")), Options{})
		for _, autopilot := range []flight.Autopilot{flight.ArduPilot, flight.PX4} {
			flown, err := doc.fly(with(copterOptions, func(o *Options) { o.Vehicle.Autopilot = autopilot }))
			if err == nil {
				_, err = flown.FitInto(booking.Waypoints, booking.TimeUncertaintyS)
			}
			if err != nil {
				t.Errorf("%s on %s: %v", points, autopilot, err)
			}
		}
	}
}
