package zonefile

import (
	"encoding/json"
	"testing"
)

func FuzzZones(f *testing.F) {
	for _, seed := range []string{sampleED269, sampleED318, sampleKML, sampleFacilityMap, plainZone(`"upper_m": 100, "altitude_reference": "AMSL"`)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		read, err := Read(file)
		if err != nil {
			return
		}
		if _, err := json.Marshal(read.Zones); err != nil {
			t.Fatal(err)
		}
		for _, z := range read.Zones {
			for _, span := range z.ActiveSpans(departure, departure.AddDate(0, 0, 8)) {
				if span.End.Before(span.Start) || span.Start.Before(departure) {
					t.Fatalf("%s is active during %v", z.Identifier, span)
				}
			}
		}
	})
}
