package main

import (
	"archive/zip"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
)

const (
	mebibyte = 1 << 20
	readFile = "/v1/files/read?alt=100&altitude_reference=W84&speed=10"
	planPath = "/v1/routes/plan"
)

func pastLimits() []trial {
	many := strings.Repeat
	blank := many(" ", mebibyte-1) + "\n"
	deep := many(`{"a":`, 9000) + "0" + many("}", 9000)
	return []trial{
		{"a byte too many", "/v1/recall", blank + " ", 0, 413, "body_too_large"},
		{"a gibibyte of JSON", "/v1/remember", blank, 1024, 413, "body_too_large"},
		{"a gibibyte of plan", planPath, blank, 1024, 413, "body_too_large"},
		{"a gibibyte of file", readFile, blank, 1024, 413, "body_too_large"},
		{"a gibibyte of zones", "/v1/zones", blank, 1024, 413, "body_too_large"},
		{"a gibibyte of episodes", "/v1/episodes/import", blank, 1024, 413, "body_too_large"},
		{"a gibibyte of export", "/v1/import", blank, 1024, 413, "body_too_large"},
		{"a gibibyte of NDJSON", "/v1/ingest", blank, 1024, 413, "too_large"},
		{"a gibibyte of MCP", "/mcp", blank, 1024, 413, "over the limit"},
		{"a long URL", "/v1/recall?" + many("a", 100_000), "{}", 0, 431, ""},

		{"a long line", "/v1/ingest", many("a", mebibyte), 8, 413, "line_too_long"},
		{"too many records", "/v1/ingest", joined(10_001, "\n", record(`"a"`, "{}")), 0, 413, "import_too_large"},
		{"a deep extra", "/v1/ingest", record(`"a"`, deep)(0), 0, 422, "nests deeper"},
		{"a long query", "/v1/recall", `{"action": "search", "query": "` + many("a ", 500_000) + `"}`, 0, 422, "query"},
		{"a deep value", "/v1/remember", claim(`"value": ` + deep), 0, 422, "nests deeper"},
		{"a long value", "/v1/remember", claim(`"value": ` + list(500_000, "0")), 0, 422, "the limit is 100000"},
		{"too much support", "/v1/remember", claim(`"support": ` + list(340_000, "{}")), 0, 422, "support"},
		{"a deep rulebook", "/v1/rulebook", `{"memory": ` + deep + "}", 0, 422, "nests deeper"},
		{"too many MCP objects", "/mcp", `{"id": ` + list(140_000, `{"":0}`) + "}", 0, 400, "objects"},

		{"too many waypoints", planPath, circling(20_000, 1), 0, 422, "route_too_large"},
		{"too many volumes", planPath, plan(`"volumes": ` + list(690_000, "{}")), 0, 422, "volumes"},
		{"too many holds", planPath, reserving(`"outline_circle": {"center": {"lat": 0, "lng": 0}, "radius": {"value": 1e6, "units": "M"}}`, 1), 0, 422, "route_too_large"},
		{"a vast star of a volume", planPath, reserving(`"outline_polygon": {"vertices": `+star(2000, 8, `{"lat":%.7f,"lng":%.7f}`)+"}", 1), 0, 422, "route_too_large"},
		{"too many zones", "/v1/zones", `{"zones": ` + list(2_500_000, "{}") + "}", 0, 422, "zones"},
		{"too much of the Earth", "/v1/zones", zones(5000, `{"circle": {"center": {"lat": 0, "lon": 0}, "radius_m": 1e6}}`), 0, 422, "km²"},

		{"a KMZ of 256 MiB", readFile, kmz(blank, 256), 0, 422, "unpacks to more"},
		{"too many XML elements", readFile, "<kml>" + many("<a>", 5_000_000), 0, 422, "XML elements"},
		{"too many features", readFile, `{"features": ` + list(8_000_000, "0") + "}", 0, 422, "list entries"},
		{"too many positions", readFile, `{"coordinates": ` + list(2_500_000, "[1,1]") + "}", 0, 422, "positions"},
		{"too many lines", readFile, "QGC WPL 110" + many("\n", 15*mebibyte), 0, 422, "lines"},
		{"a long row", readFile, "lat,lon\n" + many(",", 15*mebibyte), 0, 422, "a row is longer"},
	}
}

func insideLimits() []trial {
	track := joined(5000, "", func(i int) string {
		return fmt.Sprintf(`<trkpt lat="%.5f" lon="1"><ele>1</ele></trkpt>`, float64(i)/1e5)
	})
	words := func(count int) string {
		return `"` + joined(count, " ", func(i int) string { return fmt.Sprintf("w%x", i) }) + `"`
	}
	return []trial{
		{"the longest query", "/v1/recall", `{"action": "search", "query": ` + words(16_000) + "}", 0, 200, "hits"},
		{"the longest texts", "/v1/ingest", joined(32, "\n", record(words(40_000), "{}")), 0, 200, "upserted"},
		{"the largest extras", "/v1/ingest", joined(60, "\n", record(`"zebra"`, `{"a": "`+strings.Repeat("a", 1_000_000)+`"}`)), 0, 200, "upserted"},
		{"a search that finds them", "/v1/recall", `{"action": "search", "query": "zebra", "limit": 100}`, 0, 200, "zebra"},
		{"the most waypoints", planPath, circling(5000, 600), 0, 200, "route_id"},
		{"the most holds", planPath, reserving(`"outline_circle": {"center": {"lat": 0, "lng": 0}, "radius": {"value": 5000, "units": "M"}}`, 250), 0, 200, "route_id"},
		{"the most zones", "/v1/zones", zones(10_000, `{"outline": `+star(20, 0.01, `{"lat":%.7f,"lon":%.7f}`)+"}"), 0, 200, "identifier"},
		{"a star of 50,000 corners", readFile, `{"type": "Polygon", "coordinates": [` + star(50_000, 0.005, "[%.9f,%.9f]") + "]}", 0, 200, "outline"},
		{"the longest track", readFile, "<gpx><trk><trkseg>" + track + "</trkseg></trk></gpx>", 0, 200, "waypoints"},
		{"the most features", readFile, `{"features": ` + list(249_000, "{}") + "}", 0, 422, "holds no route"},
		{"the most placemarks", readFile, crowdedKMZ("%s", "<Placemark/>"), 0, 422, "holds no route"},
		{"the most placemarks beside an area", readFile, crowdedKMZ("%s<Placemark><Polygon/></Placemark>", "<Placemark/>"), 0, 422, "no coordinates"},
		{"the most groups", readFile, crowdedKMZ("<Placemark>%s</Placemark>", "<MultiGeometry/>"), 0, 422, "holds no route"},
		{"the most areas", readFile, crowdedKMZ("<Placemark>%s</Placemark>", "<Polygon/>"), 0, 422, "no coordinates"},
	}
}

func joined(count int, separator string, part func(i int) string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = part(i)
	}
	return strings.Join(parts, separator)
}

func list(count int, entry string) string {
	return "[" + strings.Repeat(entry+",", count-1) + entry + "]"
}

func record(text, extra string) func(int) string {
	return func(i int) string {
		return fmt.Sprintf(`{"source": "limits", "source_id": "%d", "text": %s, "extra": %s}`, i, text, extra)
	}
}

func claim(fields string) string {
	return `{"action": "record", "idempotency_key": "limits", "kind": "fact", "text": "a", "subject": "a", "predicate": "b", ` + fields + "}"
}

func plan(fields string) string {
	return `{"vehicle": {"id": "limits", "class": "any"}, "region": "any", "altitude_reference": "W84", ` + fields + "}"
}

func later(plus time.Duration) string {
	return time.Now().Truncate(time.Hour).Add(2*time.Hour + plus).Format(time.RFC3339)
}

func circling(waypoints, uncertaintyS int) string {
	return plan(fmt.Sprintf(`"time_uncertainty_s": %d, "waypoints": [%s]`, uncertaintyS, joined(waypoints, ",", func(i int) string {
		sin, cos := math.Sincos(float64(i) / 50)
		return fmt.Sprintf(`{"lat":%.6f,"lon":%.6f,"alt_m":100,"time":%q}`, sin/500, cos/500, later(time.Duration(i)*time.Second))
	})))
}

func reserving(outline string, minutes time.Duration) string {
	const height, moment = `{"value": %d, "reference": "W84", "units": "M"}`, `{"value": %q, "format": "RFC3339"}`
	const volume = `{"volume": {%s, "altitude_lower": ` + height + `, "altitude_upper": ` + height + `}, "time_start": ` + moment + `, "time_end": ` + moment + "}"
	return plan(fmt.Sprintf(`"volumes": [`+volume+"]", outline, 0, 100, later(0), later(minutes*time.Minute)))
}

// star is a ring whose edges all lie side by side, which is the worst for finding crossings.
func star(corners int, radiusDeg float64, format string) string {
	return "[" + joined(corners, ",", func(i int) string {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(corners))
		reachDeg := radiusDeg / float64(1+9*(i%2))
		return fmt.Sprintf(format, 20+reachDeg*sin, 20+reachDeg*cos)
	}) + "]"
}

func zones(count int, layer string) string {
	return `{"zones": [` + joined(count, ",", func(i int) string {
		return fmt.Sprintf(`{"identifier": "%d", "restriction": "PROHIBITED", "layers": [%s]}`, i, layer)
	}) + "]}"
}

func crowdedKMZ(around, element string) string {
	return kmz("<kml>"+fmt.Sprintf(around, strings.Repeat(element, 599_000))+"</kml>", 1)
}

func kmz(content string, repeats int) string {
	// Writing to memory cannot fail.
	var file strings.Builder
	archive := zip.NewWriter(&file)
	entry, _ := archive.Create("doc.kml")
	for range repeats {
		_, _ = io.WriteString(entry, content)
	}
	_ = archive.Close()
	return file.String()
}
