package geofile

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
	MaxKMLBytes  = 16 << 20

	// MaxPoints bounds the points of one polygon, or of one route with its jumps unrolled.
	MaxPoints      = 100_000
	MaxScalarBytes = 4096
	MaxJSONDepth   = 32
	// MaxJSONEntries counts objects and the entries of lists, outside coordinates.
	MaxJSONEntries = 250_000
	MaxPositions   = 1_000_000
	// MaxXMLNodes counts elements and attributes. A GPX point with a height and a time has five.
	MaxXMLNodes  = 600_000
	MaxLines     = 250_000
	MaxLineBytes = 64 << 10
)

var ErrLongLine = fmt.Errorf("a row is longer than %d KiB", MaxLineBytes>>10)

func TooMany(limit int, things string) error {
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
		case decoder.StackDepth() > MaxJSONDepth:
			return fmt.Errorf("the file nests deeper than %d levels", MaxJSONDepth)
		case entries > MaxJSONEntries, before > 2*MaxJSONEntries:
			return TooMany(MaxJSONEntries, "JSON objects and list entries")
		case positions > MaxPositions:
			return TooMany(MaxPositions, "positions")
		}
	}
}

// countPositions estimates from above: it counts rings too, and every four numbers as a position.
func countPositions(coordinates []byte) int {
	return max(bytes.Count(coordinates, []byte("[")), bytes.Count(coordinates, []byte(","))/4)
}

func checkXMLSize(text []byte) error {
	count := func(mark string) int { return bytes.Count(text, []byte(mark)) }
	if count("<")-count("</")+count("=") > MaxXMLNodes {
		return TooMany(MaxXMLNodes, "XML elements and attributes")
	}
	return nil
}

func checkLineCount(text []byte) error {
	if max(bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r"))) > MaxLines {
		return TooMany(MaxLines, "lines")
	}
	return nil
}
