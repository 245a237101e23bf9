package geofile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// mainDocument gives a KMZ's DJI waylines if it has any, and otherwise its first KML entry.
func mainDocument(file []byte) ([]byte, error) {
	waylines, kml, err := documents(file)
	switch {
	case err != nil:
		return nil, err
	case waylines == nil && kml == nil:
		return nil, errors.New("the archive holds no KML: unpack it, or save a spreadsheet as CSV")
	}
	return unzip(cmp.Or(waylines, kml))
}

// TemplateBesideWaylines gives the text of a DJI KMZ's template, or nil if the file does not hold both.
func TemplateBesideWaylines(file []byte) ([]byte, error) {
	if !IsZip(file) {
		return nil, nil
	}
	waylines, kml, err := documents(file)
	if err != nil || waylines == nil || kml == nil {
		return nil, err
	}
	packed, err := unzip(kml)
	if err != nil {
		return nil, err
	}
	text, err := asUTF8(packed)
	return text, cmp.Or(err, checkXMLSize(text))
}

// documents finds a KMZ's first WPML and first KML entries. Either may be nil.
func documents(file []byte) (waylines, kml *zip.File, err error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, nil, fmt.Errorf("the KMZ is damaged: %w", err)
	}
	for _, entry := range archive.File {
		if isMacMetadata := strings.HasPrefix(path.Base(entry.Name), "._"); isMacMetadata {
			continue
		}
		switch strings.ToLower(path.Ext(entry.Name)) {
		case ".wpml":
			waylines = cmp.Or(waylines, entry)
		case ".kml":
			kml = cmp.Or(kml, entry)
		}
	}
	return waylines, kml, nil
}

func unzip(entry *zip.File) ([]byte, error) {
	content, err := entry.Open()
	if err != nil {
		return nil, fmt.Errorf("the KMZ is damaged: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(content, MaxKMLBytes+1))
	if err := errors.Join(err, content.Close()); err != nil {
		return nil, fmt.Errorf("the KMZ is damaged: %w", err)
	}
	if len(text) > MaxKMLBytes {
		return nil, fmt.Errorf("the KMZ unpacks to more than %d MiB", MaxKMLBytes>>20)
	}
	return text, nil
}
