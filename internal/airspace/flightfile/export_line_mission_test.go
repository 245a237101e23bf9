package flightfile

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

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

// tryForMission books a line as --for-mission does.
func tryForMission(booking Booking) (Booking, error) {
	booking, err := booking.FromGroundToGround()
	if err != nil {
		return booking, err
	}
	return booking.FitLine()
}

func forMission(t *testing.T, booking Booking) Booking {
	t.Helper()
	booking, err := tryForMission(booking)
	if err != nil {
		t.Fatal(err)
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
		"a slope down":       {450, false, "47,490,0 47.001,450,30", "[22:490 16:454 21:450]"},
		"a slope up":         {450, false, "47,450,0 47.001,490,30", "[22:454 16:490 21:450]"},
		"a slope in steps":   {450, false, "47,490,0 47.001,450.8,30 47.00102,450,31", "[22:490 16:454.8 16:454 21:450]"},
		"a stop on the way":  {450, false, "47,490,0 47.001,450,30 47.001,450,60 47.002,490,90", "[22:490 16:454 21:450 93:23 22:454 16:490 21:450]"},
		"a touch on the way": {450, false, "47,490,0 47.001,450,30 47.002,490,60", "[22:490 16:454 21:450 22:454 16:490 21:450]"},
		"higher terrain":     {450, true, "47,450,0 47,500,25 47.002,472,60", "[22:500 16:476 21:472]"},
		"terrain alone":      {0, true, "47,500,0 47.002,500,30 47.002,470,60", "[22:500 16:500 21:470]"},
		"over a valley":      {450, true, "47,490,0 46.995,450,60", "[22:490 16:450 21:400]"},
		"down from a hill":   {0, true, "47,450,0 46.995,440,60", "[22:454 16:440 21:400]"},
		"a roof":             {465, true, "47,465,0 47,500,15 47.0005,500,30 47.0005,465,60", "[22:500 16:500 21:465]"},
		"down to a hill":     {450, false, "47,490,0 47.001,470,30", "may be higher ground"},
		"no ground":          {0, false, "47,490,0 47.001,470,30 47.002,470,60", "where the ground is unknown"},
		"along the ground":   {450, false, "47,490,0 47.001,450,30 47.001,450,60 47.002,450,90", "runs along the ground from 47.00100, 8.00000"},
	} {
		t.Run(name, func(t *testing.T) {
			booking := lineOver(t, c.groundM, c.points)
			if c.hasTerrain {
				booking.Options.Ground = hill
			}
			if fitted, err := tryForMission(booking); err == nil {
				booking = fitted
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
						got = append(got, fmt.Sprintf("%d:%g", r.command, flight.Round(r.params[6], 1)))
					}
				}
				expectMention(t, got, c.want)
			}
		})
	}
}

func TestALineIsRefusedForWhatItsBookingLacks(t *testing.T) {
	for points, want := range map[string]string{
		"47,490,0 47.001,490,30 47.001,450,60":           "starts in the air",
		"47,450,0 47,490,20 47.001,490,50":               "ends in the air",
		"47,450,0 47,490,20 47.001,490,50 47.001,450,80": "s earlier or later than is booked; cancel it and plan it again with --for-mission",
	} {
		_, err := Export(lineOver(t, 450, points), "qgc")
		expectMention(t, err, want)
	}
}

// randomLine is over level ground at 450 m. It may slope, hover, touch down, and start or end in the air.
func randomLine(t *testing.T, v *simVehicle) Booking {
	t.Helper()
	var rows []string
	var at complex128
	var heightM, seconds float64
	add := func(distanceM, toM, holdS float64) {
		at += cmplx.Rect(distanceM, v.between(0, 2*math.Pi))
		seconds += holdS + max(distanceM/v.between(3, 14), math.Abs(toM-heightM)/v.between(0.8, 2.5))
		heightM = toM
		rows = append(rows, fmt.Sprintf("%.7f,%.7f,%.1f,%.1f", 47+imag(at)/simMetresPerLat, 8+real(at)/simMetresPerLon, 450+heightM, seconds))
	}
	oneOf := func(values ...float64) float64 { return values[v.random.IntN(len(values))] }
	heightM = oneOf(0, 0, 40)
	add(0, heightM, 0)
	add(oneOf(0, v.between(20, 300)), v.between(45, 80), 0)
	for range 1 + v.random.IntN(6) {
		switch v.random.IntN(8) {
		case 0:
			add(0, heightM, v.between(1, 40))
		case 1:
			add(oneOf(0, 100), 0, 0)
			add(0, 0, v.between(1, 60))
			add(oneOf(0, 100), 40, 0)
		default:
			add(v.between(10, oneOf(50, 1500)), oneOf(heightM, v.between(20, 100)), 0)
		}
	}
	add(oneOf(0, v.between(20, 300)), oneOf(0, 0, heightM), 1)

	file, options := "lat,lon,alt_amsl,t\n"+strings.Join(rows, "\n"), Options{Depart: departure, SpeedMPS: oneOf(0, 5, 15, v.between(3, 20))}
	options.Vehicle.Autopilot = []flight.Autopilot{"", flight.ArduPilot, flight.PX4}[v.random.IntN(3)]
	options.Vehicle.Airframe = []flight.Airframe{"", flight.Multirotor}[v.random.IntN(2)]
	reading := mustRead(t, file, options)
	booking := bookingOf(file, options, reading)
	booking.Vehicle.Profile = reading.Vehicle
	booking.GroundAltM, booking.TimeUncertaintyS = new(450+geoid.OffsetM(47, 8)), oneOf(1, 5, 15, 90)
	booking.Weather = flight.Weather{WindKn: oneOf(0, 0, 12), WindFromDeg: v.between(0, 360)}
	return booking
}

// leavesBooking reads an export back as any mission is read, and says how its flight leaves the booking, if it does.
func leavesBooking(t *testing.T, file []byte, booking Booking) string {
	t.Helper()
	doc, err := parse(file, Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, autopilot := range []flight.Autopilot{flight.ArduPilot, flight.PX4} {
		if booking.Vehicle.Autopilot != "" && booking.Vehicle.Autopilot != autopilot {
			continue
		}
		options := Options{
			Depart: booking.Waypoints[0].Time, Vehicle: flight.Profile{Autopilot: autopilot, Airframe: flight.Multirotor},
			WindKn: booking.Weather.WindKn, WindFromDeg: booking.Weather.WindFromDeg,
		}
		flown, err := doc.fly(options)
		var needed []flight.Waypoint
		if err == nil {
			needed, err = flown.FitInto(booking.Waypoints, booking.TimeUncertaintyS)
		}
		if err != nil || !slices.Equal(needed, booking.Waypoints) {
			return fmt.Sprintf("on %s it needs %v (%v)", autopilot, needed, err)
		}
		if late := latestLanding(mustRead(t, string(file), options).Waypoints).Sub(latestLanding(booking.Waypoints)); late > time.Second && booking.Waypoints[len(booking.Waypoints)-1].TimeUncertaintyS > 0 {
			return fmt.Sprintf("on %s it may land %s after its booking", autopilot, late)
		}
	}
	return ""
}

func TestALinesExportIsRefusedOrStaysInsideItsBooking(t *testing.T) {
	exported := 0
	for seed := range trials() {
		drawn := randomLine(t, &simVehicle{random: rand.New(rand.NewPCG(seed, 5))})
		format := []string{"wpl", "qgc"}[seed%2]
		if file, err := Export(drawn, format); err != nil {
			expectMention(t, err, "--for-mission")
		} else if how := leavesBooking(t, file.Content, drawn); how != "" {
			t.Errorf("seed %d, as drawn: %s", seed, how)
		}

		booking, err := tryForMission(drawn)
		if err != nil {
			expectMention(t, err, "may be higher ground")
			continue
		}
		exported++
		file := []byte(mustExport(t, booking, format))
		if how := leavesBooking(t, file, booking); how != "" {
			t.Errorf("seed %d: %s\n%v\n%s", seed, how, booking.Waypoints, file)
		}
		booking.Waypoints, booking.TimeUncertaintyS = slices.Clone(booking.Waypoints), 5
		for i := range booking.Waypoints {
			booking.Waypoints[i].TimeUncertaintyS = 0
		}
		if leavesBooking(t, file, booking) == "" {
			t.Errorf("seed %d: the mission fits a booking with no time to spare, so nothing is tested", seed)
		}
	}
	if exported < int(trials())*3/4 {
		t.Errorf("only %d lines were exported", exported)
	}
}

func TestADiversionsMissionStartsWhereTheVehicleShouldBe(t *testing.T) {
	latest := func(behind time.Duration) (Booking, time.Time) {
		booking := lineOver(t, 450, "47,490,0 47.004,490,40 47.006,490,60 47.006,450,90")
		booking.DivertedAt = departure.Add(behind)
		booking = forMission(t, booking)
		return booking, latestLanding(booking.Waypoints)
	}
	_, ifKnown := latest(0)
	booking, ifBehind := latest(20 * time.Second)
	if late := ifBehind.Sub(ifKnown); late < 15*time.Second {
		t.Errorf("a vehicle that may be 20 s behind lands only %s later", late)
	}
	doc, _ := parse([]byte(mustExport(t, booking, "wpl")), Options{})
	if first := doc.rows[0]; first.command != cmdWaypoint || math.Abs(first.params[4]-47.002) > 1e-5 {
		t.Errorf("it starts with %+v", first)
	}
}
