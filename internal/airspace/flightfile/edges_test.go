package flightfile

import (
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

func TestPlainGeoJSONEdgesLieWhereAMapDrawsThem(t *testing.T) {
	for ring, inside := range map[string]map[Point]bool{
		"[8,47],[9,47],[9,48],[8,48]":                   {{47.00001, 8.5}: true, {46.99999, 8.5}: false, {48.00001, 8.5}: false},
		"[179.5,60],[-179.5,60],[-179.5,61],[179.5,61]": {{60.00001, 180}: true, {61.00001, 180}: false},
		"[0,89],[90,89],[180,89],[-90,89]":              {{90, 0}: true, {89.001, 45}: true, {88.999, 45}: false},
		"[0,89],[10,89],[10,90],[0,90]":                 {{89.001, 5}: true, {89.5, 11}: false},
	} {
		area, err := mustReadZones(t, `{"type": "Polygon", "coordinates": [[`+ring+`]]}`).Zones[0].Layers[0].Area()
		if err != nil {
			t.Fatal(err)
		}
		for point, want := range inside {
			if area.Intersects(geometry.Area{Centre: point.ground()}) != want {
				t.Errorf("%s: want %v inside = %v", ring, point, want)
			}
		}
	}
}

func TestLongEdgesCannotSwellAFileWithoutBound(t *testing.T) {
	polygons := strings.Repeat(`[[[0,60],[20,60],[10,68]]],`, 1000)
	_, err := ReadZones([]byte(`{"type": "MultiPolygon", "coordinates": [` + strings.TrimSuffix(polygons, ",") + `]}`))
	if err == nil || !strings.Contains(err.Error(), "split the file") {
		t.Errorf("got %v", err)
	}
}
