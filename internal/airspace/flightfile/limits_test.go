package flightfile

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/airspace/zone/zonefile"
)

// readCounting reads a file as the server does, and says how many bytes that allocated.
func readCounting(file string) (allocated uint64, err error) {
	content := []byte(file)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err = Read(content, sampleOptions); errors.Is(err, ErrHoldsZones) {
		_, err = zonefile.Read(content)
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, err
}

func TestAFilePastALimitIsRefusedBeforeItIsHeldInMemory(t *testing.T) {
	many := strings.Repeat
	for want, file := range map[string]string{
		"JSON objects and list entries":                `{"features": [` + many("0,", geofile.MaxJSONEntries) + `0]}`,
		"nests deeper":                                 many(`{"details":`, geofile.MaxJSONDepth+1) + "0" + many("}", geofile.MaxJSONDepth+1),
		"1000000 positions":                            `{"coordinates": [` + many("[],", geofile.MaxPositions) + `[]]}`,
		"Polygon has more than":                        `{"type": "Polygon", "coordinates": [[` + many("[1,1],", geofile.MaxPoints) + `[1,1]]]}`,
		"longer than 4096 bytes":                       `{"type": "Point", "radius": "` + many("1", geofile.MaxScalarBytes) + `"}`,
		"XML elements and attributes":                  "<kml>" + many("<a>", geofile.MaxXMLNodes),
		"route has more than":                          "<kml><Placemark><LineString><coordinates>" + many("1,1 ", 4*geofile.MaxPoints) + "</coordinates></LineString></Placemark></kml>",
		"250000 lines":                                 "QGC WPL 110" + many("\r", geofile.MaxLines+1),
		"line 2: a row is longer":                      "QGC WPL 110\n" + many("1 ", 8*geofile.MaxLineBytes),
		"a row is longer than 64 KiB":                  "lat,lon\n" + many("\"\n\""+many(",", 1000), 1000),
		`placemark "` + many("n", 60) + `", point 101`: "<kml><Placemark><name>" + many("n", 100_000) + "</name><LineString><coordinates>" + many("1,1 ", 100) + "x</coordinates></LineString></Placemark></kml>",
	} {
		allocated, err := readCounting(file)
		expectMention(t, err, want)
		if most := uint64(20*len(file) + 2<<20); allocated > most {
			t.Errorf("%s: a file of %d bytes allocated %d", want, len(file), allocated)
		}
	}
}

func TestNestingAKMLFileDoesNotMultiplyItsCost(t *testing.T) {
	const depth, count = 500, 20_000
	many := strings.Repeat
	for around, inner := range map[string]string{"Folder": "<Placemark><Polygon/></Placemark>", "MultiGeometry": "<Polygon/>"} {
		cost := func(depth int) uint64 {
			content := many("<"+around+">", depth) + many(inner, count) + many("</"+around+">", depth)
			if around == "MultiGeometry" {
				content = "<Placemark>" + content + "</Placemark>"
			}
			allocated, err := readCounting("<kml>" + content + "</kml>")
			expectMention(t, err, "no coordinates")
			return allocated
		}
		if flat, nested := cost(1), cost(depth); nested > 2*flat {
			t.Errorf("%s: %d bytes when nested, and %d when flat", around, nested, flat)
		}
	}
}

func TestAFileHoldsOnlySoManyRoutesAndLayers(t *testing.T) {
	many := strings.Repeat
	triangle := "[[[1,1],[1,1.001],[1.001,1]]]"
	for _, test := range []struct{ file, want string }{
		{"<kml><Placemark>" + many("<LineString/>", maxRoutes+1) + "</Placemark></kml>", "10000 routes"},
		{"<gpx>" + many(`<rte><rtept/></rte>`, maxRoutes+1) + "</gpx>", "10000 routes"},
		{`{"type": "MultiLineString", "coordinates": [` + many("[[1,1],[2,2]],", maxRoutes) + "[[1,1],[2,2]]]}", "10000 routes"},
		{`{"type": "MultiPolygon", "coordinates": [` + many(triangle+",", zone.MaxLayers) + triangle + "]}", "5000 layers"},
	} {
		_, err := readCounting(test.file)
		expectMention(t, err, test.want)
	}
}
