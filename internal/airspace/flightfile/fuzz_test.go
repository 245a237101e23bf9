package flightfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// fuzzMission holds that whatever is read is a path that can be sent to the planner, and written out again.
func fuzzMission(f *testing.F, seeds ...string) {
	vehicles := []flight.Profile{
		{}, {ReturnAltM: 40}, {Airframe: flight.Multirotor, Autopilot: flight.ArduPilot},
		{Airframe: flight.FixedWing, Autopilot: flight.ArduPilot}, {Airframe: flight.VTOL, Autopilot: flight.PX4},
	}
	for _, seed := range seeds {
		for vehicle := range vehicles {
			f.Add([]byte(seed), uint8(vehicle))
		}
	}
	f.Fuzz(func(t *testing.T, file []byte, vehicle uint8) {
		options := Options{Depart: departure}
		if options.Vehicle = vehicles[int(vehicle)%len(vehicles)]; options.Vehicle != (flight.Profile{}) {
			options.SpeedMPS, options.DurationS, options.Finish, options.Home, options.HomeAltM = 15, 600, finishReturn, HomeAtFirst, new(450.0)
		}
		reading, err := Read(file, options)
		if err != nil {
			return
		}
		if _, err := json.Marshal(reading.PlanRequest()); err != nil {
			t.Fatal(err)
		}
		for i, w := range reading.Waypoints {
			if _, err := placeAt(w.Lat, w.Lon); err != nil || i > 0 && !w.Time.After(reading.Waypoints[i-1].Time) {
				t.Fatalf("waypoint %d is %v", i, w)
			}
		}
		if CanExport(reading.Format) {
			if _, err := Export(bookingOf(string(file), options, reading), ""); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// Mutated bytes seldom make a new order of commands, so this tries those directly.
func TestAnyOrderOfCommandsIsRefusedOrCanBeBookedAndExported(t *testing.T) {
	commands := []int{16, 16, 16, 17, 18, 19, 20, 21, 22, 22, 31, 82, 84, 85, 93, 94, 177, 178, 189, 208, 3000}
	read := 0
	for seed := range 3 * trials() {
		random := rand.New(rand.NewPCG(seed, 15))
		pick := func(values ...float64) float64 { return values[random.IntN(len(values))] }
		var rows []string
		for range 1 + random.IntN(7) {
			lat, lon := 47+pick(0, 0.0001, 0.002, 0.01), 8+pick(0, 0.003, -0.01)
			if random.IntN(4) == 0 {
				lat, lon = 0, 0
			}
			rows = append(rows, fmt.Sprintf("3 %d %v %v %v 0 %v %v %v",
				commands[random.IntN(len(commands))], pick(0, 1, 2, 3, 4), pick(0, -1, 1, 15), pick(0, 0, 90), lat, lon, pick(0, 5, 40, 110)))
		}
		file, options := wplOf(rows...), copterOptions
		options.SpeedMPS, options.WindKn, options.Vehicle = 16, pick(0, 8), flight.Profile{
			Airframe:  []flight.Airframe{flight.Multirotor, flight.FixedWing, flight.VTOL}[seed%3],
			Autopilot: []flight.Autopilot{flight.ArduPilot, flight.PX4}[seed%2],
		}
		reading, err := Read([]byte(file), options)
		if err != nil {
			continue
		}
		read++
		_, volumesErr := flight.PrismsOf(reading.Volumes)
		_, exportErr := Export(bookingOf(file, options, reading), "")
		err = cmp.Or(flight.CheckWaypoints(reading.Waypoints), volumesErr, exportErr)
		if last := reading.Waypoints[len(reading.Waypoints)-1]; err != nil || last.AltM != 450 {
			t.Errorf("seed %d, %v: %v; it ends at %v m\n%s", seed, options.Vehicle, err, last.AltM, file)
		}
	}
	if read < int(trials()) {
		t.Errorf("only %d missions were read", read)
	}
}

func FuzzQGCPlan(f *testing.F) {
	fuzzMission(f, samplePlan, planOf(2, sampleScan), planOf(1, item(cmdTakeOff, 3, 15, 47.004, 8, 50), sampleLanding),
		planOf(20, item(cmdVTOLTakeOff, 3, 0, 47.01, 8, 50), item(cmdReturnToLaunch, 2, 0, 0, 0, 0)))
}

func FuzzWPL(f *testing.F) {
	fuzzMission(f, sampleWPL, wplOf("3 22 0 0 0 0 0 0 30", "3 19 5 0 0 0 47.1 8 30", "2 177 2 3 0 0 0 0 0", "3 21 0 0 0 0 0 0 0"),
		wplOf("3 22 15 0 0 0 0 0 30", "3 82 0 0 0 0 47.01 8 30", "3 18 2 0 40 0 47.01 8.01 50", "3 94 9 0 0 0 0 0 0", "2 177 2 -1 0 0 0 0 0"))
}

func FuzzWPML(f *testing.F)   { fuzzMission(f, sampleWPML, djiKMZ(f, sampleWPML)) }
func FuzzLitchi(f *testing.F) { fuzzMission(f, sampleLitchi) }

func FuzzGeoJSON(f *testing.F) {
	fuzzMission(f, sampleGeoJSON, `{"type": "MultiLineString", "coordinates": [[[1, 0, 9], [2, 0, 9]], [], [[3, 0, 9]]]}`)
}

func FuzzKML(f *testing.F)     { fuzzMission(f, sampleKML, kmzOf(f, "doc.kml", sampleKML)) }
func FuzzGPX(f *testing.F)     { fuzzMission(f, sampleGPX) }
func FuzzRequest(f *testing.F) { fuzzMission(f, sampleRequest, sampleVolume) }

func FuzzCSV(f *testing.F) {
	fuzzMission(f, sampleCSV, "route;lat;lon;alt_ft_amsl;t;hold;speed\na;47°1'N;8,5;900;0;2;5\na;47,1;8,5;900;60;0;5\n")
}
