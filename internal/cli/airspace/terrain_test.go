package airspace_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fleetline/fleetline/internal/cli/clitest"
)

// flatHGT is a square degree of one height, at 3 arc-seconds.
func flatHGT(heightM uint16) []byte {
	return bytes.Repeat(binary.BigEndian.AppendUint16(nil, heightM), 1201*1201)
}

func saveAs(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTerrainIsImportedReplacedAndRemoved(t *testing.T) {
	o := clitest.Start(t)
	o.Says("No terrain", "terrain", "list")
	tile := saveAs(t, "S34W071.hgt", flatHGT(400))
	o.Says("Added S34W071", "terrain", "import", tile)
	o.Says("already there", "terrain", "import", tile)
	o.Says("400.0 m", "terrain", "height", "--at", "-33.5,-70.5")
	o.Says("which replaced", "terrain", "import", saveAs(t, "s34w071.hgt", flatHGT(410)))
	o.Says("410.0 m", "terrain", "height", "--at", "-33.5,-70.5")

	listed := strings.Split(strings.TrimSpace(o.Says("-34.000,-71.000,-33.000,-70.000", "terrain", "list")), "\n")
	o.Says("Removed", "terrain", "remove", strings.Fields(listed[1])[0])
	o.Says("unknown", "terrain", "height", "--at", "-33.5,-70.5")

	o.Refuses("stopped after importing 1 tile", "terrain", "import", tile, tile+".missing")
	o.Refuses("placed by its name", "terrain", "import", saveAs(t, "hill.hgt", flatHGT(400)))
	o.Refuses("LAT,LON", "terrain", "height", "--at", "47")
	o.Refuses("lat", "terrain", "height", "--at", "NaN,8")
}

func TestTerrainIsFetchedOnlyWhereItIsMissing(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(flatHGT(400))
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var asked []string
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch asked = append(asked, r.URL.Path); r.URL.Path {
		case "/N47E008.hgt.gz":
			_, _ = w.Write(packed.Bytes())
		case "/N10E010.hgt.gz":
			w.Header().Set("Content-Length", fmt.Sprint(packed.Len()))
			_, _ = w.Write(packed.Bytes()[:100])
		case "/N11E010.hgt.gz":
			fmt.Fprint(w, "<html>Sign in to use this network</html>")
		case "/N12E010.hgt.gz":
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			http.NotFound(w, r)
		}
	}))
	defer source.Close()
	wantAsked := func(want ...string) {
		t.Helper()
		mu.Lock()
		defer mu.Unlock()
		if !slices.Equal(asked, want) {
			t.Errorf("asked for %v, want %v", asked, want)
		}
		asked = nil
	}
	t.Setenv("FLEETLINE_TERRAIN_URL", source.URL+"/{lat}{lon}.hgt.gz")
	o := clitest.Start(t)

	o.Says("no tile for N47E009", "terrain", "fetch", o.File("lat,lon\n47.5,8.9\n47.5,8.995\n"))
	wantAsked("/N47E008.hgt.gz", "/N47E009.hgt.gz")
	o.Says("400.0 m", "terrain", "height", "--at", "47.5,8.9")
	o.Says("unknown", "terrain", "height", "--at", "47.5,9.1")
	o.Says("already for N47E008", "terrain", "fetch", "--area", "47,8,48,9")
	wantAsked()
	o.Refuses("open sea, or the address is wrong", "terrain", "fetch", "--area", "-0.5,179.5,-0.2,-179.5")
	wantAsked("/S01E179.hgt.gz", "/S01W180.hgt.gz")

	o.Refuses("cut short", "terrain", "fetch", "--area", "10,10,11,11")
	o.Refuses("not a GeoTIFF", "terrain", "fetch", "--area", "11,10,12,11")
	o.Refuses("503", "terrain", "fetch", "--area", "12,10,13,11")
	o.Refuses("more than 100 tiles", "terrain", "fetch", "--area", "0,0,40,40")
	o.Refuses("SOUTH,WEST,NORTH,EAST", "terrain", "fetch", "--area", "48,8,47,9")
	o.Refuses("{lat}", "terrain", "fetch", "--area", "47,8,48,9", "--from", source.URL)
	o.Refuses("--area", "terrain", "fetch")
}

func TestAChangedZoneFileSaysWhatItReplaced(t *testing.T) {
	o := clitest.Start(t)
	circles := func(count, radiusM int) []byte {
		var features []string
		for i := range count {
			// Each name is used twice, far apart in the file.
			features = append(features, fmt.Sprintf(`{"type": "Feature", "properties": {"name": "Mast %d", "radius_m": %d},
				"geometry": {"type": "Point", "coordinates": [8, %f]}}`, i%(count/2), radiusM, 47+float64(i)/10000))
		}
		return []byte(`{"type": "FeatureCollection", "features": [` + strings.Join(features, ",") + `]}`)
	}
	o.Says("2 new", "zones", "import", saveAs(t, "masts.json", circles(2, 50)))
	o.Says("replaced 2 earlier zones", "zones", "import", saveAs(t, "masts.json", circles(2, 60)))
	o.Says("replaced 2 earlier zones", "zones", "import", saveAs(t, "renamed.json", circles(2, 70)), "--source", "masts.json")

	manyBatches := saveAs(t, "many.json", circles(1200, 50))
	if out := o.Says("1200 new", "zones", "import", manyBatches); strings.Contains(out, "replaced") {
		t.Errorf("zones of one file replaced each other:\n%s", out)
	}
}
