package geoid

import (
	"math"
	"testing"
)

func TestOffsetAtKnownPlaces(t *testing.T) {
	for _, place := range []struct {
		name           string
		lat, lon, want float64
	}{
		{"Zurich", 47.3978, 8.5456, 47.3},
		{"Bengaluru", 12.97, 77.59, -86.4},
		{"Null Island", 0, 0, 17.16},
		{"North Pole", 90, 123, 13.61},
		{"South Pole", -90, -45, -29.53},
	} {
		if got := OffsetM(place.lat, place.lon); math.Abs(got-place.want) > 0.06 {
			t.Errorf("%s: got %.2f m, want %.2f m", place.name, got, place.want)
		}
	}
}

func TestOffsetIsContinuousAcrossTheAntimeridian(t *testing.T) {
	want := OffsetM(-17, 180)
	for _, lon := range []float64{179.9999, -180, -179.9999, 540} {
		if got := OffsetM(-17, lon); math.Abs(got-want) > 0.01 {
			t.Errorf("at %v°: got %.3f m, want %.3f m", lon, got, want)
		}
	}
}

func TestRangeBoundsEveryOffsetInTheBox(t *testing.T) {
	lowM, highM := RangeM(45.9, 6.1, 47.3, 9.2)
	sampledLowM, sampledHighM := math.Inf(1), math.Inf(-1)
	for lat := 45.9; lat <= 47.3; lat += 0.01 {
		for lon := 6.1; lon <= 9.2; lon += 0.01 {
			sampledLowM, sampledHighM = min(sampledLowM, OffsetM(lat, lon)), max(sampledHighM, OffsetM(lat, lon))
		}
	}
	if slack := sampledLowM - lowM; slack < -1e-9 || slack > 0.1 {
		t.Errorf("lowest offset: got %.3f m, sampled %.3f m", lowM, sampledLowM)
	}
	if slack := highM - sampledHighM; slack < -1e-9 || slack > 0.1 {
		t.Errorf("highest offset: got %.3f m, sampled %.3f m", highM, sampledHighM)
	}
}
