package flightfile

import (
	"encoding/json"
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
