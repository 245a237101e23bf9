package zonefile

import (
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

func TestPlainGeoJSONEdgesLieWhereAMapDrawsThem(t *testing.T) {
	for ring, inside := range map[string]map[zone.Point]bool{
		"[8,47],[9,47],[9,48],[8,48]":                   {{Lat: 47.00001, Lon: 8.5}: true, {Lat: 46.99999, Lon: 8.5}: false, {Lat: 48.00001, Lon: 8.5}: false},
		"[179.5,60],[-179.5,60],[-179.5,61],[179.5,61]": {{Lat: 60.00001, Lon: 180}: true, {Lat: 61.00001, Lon: 180}: false},
		"[0,89],[90,89],[180,89],[-90,89]":              {{Lat: 90, Lon: 0}: true, {Lat: 89.001, Lon: 45}: true, {Lat: 88.999, Lon: 45}: false},
		"[0,89],[10,89],[10,90],[0,90]":                 {{Lat: 89.001, Lon: 5}: true, {Lat: 89.5, Lon: 11}: false},
	} {
		area, err := mustRead(t, `{"type": "Polygon", "coordinates": [[`+ring+`]]}`).Zones[0].Layers[0].Area()
		if err != nil {
			t.Fatal(err)
		}
		for point, want := range inside {
			if area.Intersects(geometry.Area{Centre: point.Ground()}) != want {
				t.Errorf("%s: want %v inside = %v", ring, point, want)
			}
		}
	}
}

func TestLongEdgesCannotSwellAFileWithoutBound(t *testing.T) {
	polygons := strings.Repeat(`[[[0,60],[20,60],[10,68]]],`, 1000)
	_, err := Read([]byte(`{"type": "MultiPolygon", "coordinates": [` + strings.TrimSuffix(polygons, ",") + `]}`))
	if err == nil || !strings.Contains(err.Error(), "split the file") {
		t.Errorf("got %v", err)
	}
}
