package flightfile

import (
	"encoding/json"
	"testing"
)

// fuzzMission holds that whatever is read, is a path that can be sent to the planner.
func fuzzMission(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed), true)
		f.Add([]byte(seed), false)
	}
	f.Fuzz(func(t *testing.T, file []byte, withOptions bool) {
		options := Options{Depart: departure}
		if withOptions {
			options = sampleOptions
		}
		mission, err := ReadMission(file, options)
		if err != nil {
			return
		}
		if _, err := json.Marshal(mission.PlanRequest()); err != nil {
			t.Fatal(err)
		}
		for i, w := range mission.Waypoints {
			if (Point{Lat: w.Lat, Lon: w.Lon}).Validate() != nil || i > 0 && !w.Time.After(mission.Waypoints[i-1].Time) {
				t.Fatalf("waypoint %d is %v", i, w)
			}
		}
	})
}

func FuzzQGCPlan(f *testing.F) {
	fuzzMission(f, samplePlan, planOf(20, item(cmdVTOLTakeOff, 3, 0, 47.01, 8, 50), item(cmdReturnToLaunch, 2, 0, 0, 0, 0)))
}

func FuzzWPL(f *testing.F) {
	fuzzMission(f, sampleWPL, wplOf("3 22 0 0 0 0 0 0 30", "3 19 5 0 0 0 47.1 8 30", "2 177 2 3 0 0 0 0 0", "3 21 0 0 0 0 0 0 0"))
}

func FuzzGeoJSON(f *testing.F) {
	fuzzMission(f, sampleGeoJSON, `{"type": "MultiLineString", "coordinates": [[[1, 0, 9], [2, 0, 9]], [], [[3, 0, 9]]]}`)
}

func FuzzKML(f *testing.F)     { fuzzMission(f, sampleKML, kmzOf(f, "doc.kml", sampleKML)) }
func FuzzGPX(f *testing.F)     { fuzzMission(f, sampleGPX) }
func FuzzRequest(f *testing.F) { fuzzMission(f, sampleRequest, sampleVolume) }

func FuzzCSV(f *testing.F) {
	fuzzMission(f, sampleCSV, "route;lat;lon;alt_ft_amsl;t;hold;speed\na;47°1'N;8,5;900;0;2;5\na;47,1;8,5;900;60;0;5\n")
}
