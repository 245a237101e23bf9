// Package geofile holds what the readers of missions and of zones share: recognising a file, bounding
// its size, and decoding the values that publishers write in many ways.
package geofile

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Format is a kind of file.
type Format string

// The formats that are read. Recognise gives FormatCSV for a Litchi file, which only its columns tell apart.
const (
	FormatQGCPlan Format = "QGroundControl plan"
	FormatWPL     Format = "QGC WPL 110"
	FormatWPML    Format = "DJI WPML"
	FormatLitchi  Format = "Litchi CSV"
	FormatGeoJSON Format = "GeoJSON"
	FormatKML     Format = "KML"
	FormatGPX     Format = "GPX"
	FormatCSV     Format = "CSV"
	FormatF3548   Format = "F3548 volumes"
	FormatRequest Format = "plan request"
	FormatED269   Format = "ED-269"
	FormatED318   Format = "ED-318"
)

// IsMission reports whether an autopilot flies the file at speeds that the file sets.
func (f Format) IsMission() bool {
	return f == FormatQGCPlan || f == FormatWPL || f == FormatWPML || f == FormatLitchi
}

var (
	errTooLarge      = fmt.Errorf("the file is larger than %d MiB", MaxFileBytes>>20)
	ErrUnknownFormat = errors.New("the file is not a QGroundControl plan, QGC WPL 110, DJI WPML, GeoJSON, KML, GPX, " +
		"F3548 volumes, a plan request, or a CSV whose header names latitude and longitude")
)

// IsZip reports whether a file starts as a KMZ does.
func IsZip(start []byte) bool { return bytes.HasPrefix(start, []byte("PK\x03\x04")) }

// Text gives a file's text as UTF-8, taking it out of a KMZ if need be.
func Text(file []byte) ([]byte, error) {
	if IsZip(file) {
		var err error
		if file, err = mainDocument(file); err != nil {
			return nil, err
		}
	}
	if len(file) > MaxFileBytes {
		return nil, errTooLarge
	}
	return asUTF8(file)
}

func asUTF8(file []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file)
	return text, err
}

// Recognise tells a file's format from its text.
func Recognise(text []byte) (Format, error) {
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return "", errors.New("the file is empty")
	case start[0] == '{' || start[0] == '[':
		return recogniseJSON(text)
	case start[0] == '<':
		return recogniseXML(text)
	case WPLHeader.Match(text[:min(len(text), MaxLineBytes)]):
		return FormatWPL, checkLineCount(text)
	default:
		return FormatCSV, checkLineCount(text)
	}
}

// WPLHeader is the first line that is neither blank nor a comment.
var WPLHeader = regexp.MustCompile(`(?i)\A(?:\s*#.*\n)*\s*"?QGC\s+WPL\s+(\w*)"?`)

// isBareList matches a list of anything but objects, which could be coordinates in either order.
var isBareList = regexp.MustCompile(`\A\s*\[\s*[^\s{]`)

func recogniseJSON(text []byte) (Format, error) {
	if err := checkJSONSize(text); err != nil {
		return "", err
	}
	// Only the presence of most members matters here.
	type member = json.RawMessage
	type document struct {
		Type, FileType, Mission, Waypoints   member
		Volumes, Volume, Extents, Details    member
		UASZoneList, Identifier, Restriction member
		Intent                               member `json:"operational_intent"`
		Features                             []struct{ Type, Restriction member }
	}
	if isBareList.Match(text) {
		return "", ErrUnknownFormat
	}
	documents, err := DecodeOneOrMany[document](text)
	if err != nil {
		return "", err
	}
	switch doc := documents[0]; {
	case doc.FileType != nil || doc.Mission != nil:
		return FormatQGCPlan, nil
	case doc.Volumes != nil || doc.Volume != nil || doc.Extents != nil || doc.Details != nil || doc.Intent != nil:
		return FormatF3548, nil
	case doc.Waypoints != nil:
		return FormatRequest, nil
	case doc.UASZoneList != nil || doc.Identifier != nil && doc.Restriction != nil,
		len(doc.Features) > 0 && doc.Features[0].Restriction != nil:
		return FormatED269, nil
	case doc.Type != nil || doc.Features != nil:
		return FormatGeoJSON, nil
	default:
		return "", ErrUnknownFormat
	}
}

func recogniseXML(text []byte) (Format, error) {
	if err := checkXMLSize(text); err != nil {
		return "", err
	}
	decoder := NewXMLDecoder(text)
	for {
		token, err := decoder.Token()
		if err != nil {
			return "", fmt.Errorf("the file is not well-formed XML: %w", err)
		}
		root, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		switch root.Name.Local {
		case "kml", "Document", "Folder":
			if bytes.Contains(text, []byte("/wpmz/")) && bytes.Contains(text, []byte(":missionConfig")) {
				return FormatWPML, nil
			}
			return FormatKML, nil
		case "gpx":
			return FormatGPX, nil
		default:
			return "", fmt.Errorf("the file's root element is <%.40s>, not <kml> or <gpx>", root.Name.Local)
		}
	}
}

func NewXMLDecoder(text []byte) *xml.Decoder {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Entity = xml.HTMLEntity
	// The text is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}

// DecodeJSON is json.Unmarshal with errors that speak of the file, not of Go's types.
func DecodeJSON(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
		return fmt.Errorf("line %d is not valid JSON: %w", line, err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return fmt.Errorf("a JSON %s does not belong here", mismatch.Value)
		}
		return fmt.Errorf("%s cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	return err
}

// DecodeOneOrMany reads a list, or the lone value that publishers often put in its place.
func DecodeOneOrMany[T any](text []byte) ([]T, error) {
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0 || string(start) == "null":
		return nil, nil
	case start[0] == '[':
		var many []T
		err := DecodeJSON(text, &many)
		return many, err
	default:
		one := make([]T, 1)
		err := DecodeJSON(text, &one[0])
		return one, err
	}
}

// List is a JSON member read by DecodeOneOrMany.
type List[T any] []T

func (l *List[T]) UnmarshalJSON(text []byte) (err error) {
	*l, err = DecodeOneOrMany[T](text)
	return err
}
