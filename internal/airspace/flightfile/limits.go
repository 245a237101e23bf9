package flightfile

// A few bytes of a file can stand for hundreds in memory. These limits are checked before decoding
// or as it goes, so that no file takes much more than an honest one of the largest size.

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MaxFileBytes bounds a file. A whole country's geozones fit.
	MaxFileBytes = 64 << 20
	maxKMLBytes  = 16 << 20

	maxJSONDepth = 32
	// maxJSONEntries counts objects and the entries of lists, outside coordinates.
	maxJSONEntries = 250_000
	maxPositions   = 1_000_000
	// maxXMLNodes counts elements and attributes. A GPX point with a height and a time has five.
	maxXMLNodes  = 600_000
	maxLines     = 250_000
	maxLineBytes = 64 << 10

	maxRoutes     = 10_000
	maxFilePoints = 250_000
	maxFileLayers = 50_000
)

var errLongLine = fmt.Errorf("a row is longer than %d KiB", maxLineBytes>>10)

func errTooMany(limit int, things string) error {
	return fmt.Errorf("the file holds more than %d %s: split it", limit, things)
}

// checkJSONSize leaves what is malformed for the decoder to explain, which it does before it keeps anything.
func checkJSONSize(text []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	entries, positions := 0, 0
	for {
		container, before := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return nil
		}
		switch kind := token.Kind(); {
		case kind == '{', container == '[' && kind != ']':
			entries++
		case container == '{' && before%2 == 0 && kind == '"' && strings.EqualFold(token.String(), "coordinates"):
			coordinates, _ := decoder.ReadValue() // the next token fails too
			positions += countPositions(coordinates)
		}
		switch {
		case decoder.StackDepth() > maxJSONDepth:
			return fmt.Errorf("the file nests deeper than %d levels", maxJSONDepth)
		case entries > maxJSONEntries, before > 2*maxJSONEntries:
			return errTooMany(maxJSONEntries, "JSON objects and list entries")
		case positions > maxPositions:
			return errTooMany(maxPositions, "positions")
		}
	}
}

// countPositions estimates from above: it counts rings too, and every four numbers as a position.
func countPositions(coordinates []byte) int {
	return max(bytes.Count(coordinates, []byte("[")), bytes.Count(coordinates, []byte(","))/4)
}

func checkXMLSize(text []byte) error {
	count := func(mark string) int { return bytes.Count(text, []byte(mark)) }
	if count("<")-count("</")+count("=") > maxXMLNodes {
		return errTooMany(maxXMLNodes, "XML elements and attributes")
	}
	return nil
}

func checkLineCount(text []byte) error {
	if max(bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r"))) > maxLines {
		return errTooMany(maxLines, "lines")
	}
	return nil
}

// routeTally counts what has been read from a file that may hold many routes.
type routeTally struct{ routes, points int }

func (t *routeTally) count(routes ...route) error {
	if t.routes += len(routes); t.routes > maxRoutes {
		return errTooMany(maxRoutes, "routes")
	}
	return t.countPoints(routes...)
}

// countPoints is for loose points, which are not routes of their own.
func (t *routeTally) countPoints(routes ...route) error {
	for _, r := range routes {
		t.points += len(r.stops)
	}
	if t.points > maxFilePoints {
		return errTooMany(maxFilePoints, "points")
	}
	return nil
}
