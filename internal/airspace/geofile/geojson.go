package geofile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/twpayne/go-geom"
	"github.com/twpayne/go-geom/encoding/geojson"
)

// Object is any GeoJSON object, with the members that ED-269 and ED-318 add to a geometry.
type Object struct {
	Type        string
	ID          Scalar
	Features    []Object
	Geometry    *Object
	Geometries  []Object
	Coordinates json.RawMessage
	Properties  json.RawMessage
	CRS         struct{ Properties struct{ Name string } }

	Metadata struct{ ValidFrom, ValidTo Scalar }
	Layer    *HeightLimits
	Extent   struct{ Radius Scalar }
	Center   json.RawMessage
	Radius   Scalar
}

// wgs84CRS matches the names that GeoJSON from before RFC 7946 gave to plain longitude and latitude.
var wgs84CRS = regexp.MustCompile(`^$|CRS84h?$|\b(4326|4979)$`)

// AllFeatures lists a file's features, wrapping a bare geometry in one.
func (o Object) AllFeatures() ([]Object, error) {
	if name := o.CRS.Properties.Name; !wgs84CRS.MatchString(name) {
		return nil, fmt.Errorf("the coordinates are in %.60s: export the file in WGS 84 (EPSG:4326)", name)
	}
	switch {
	case o.Type == "FeatureCollection" || o.Features != nil:
		return o.Features, nil
	case o.Type == "Feature":
		return []Object{o}, nil
	default:
		return []Object{{Geometry: &o}}, nil
	}
}

// Parts lists a feature's geometries, with collections opened. A part inherits its collection's layer.
func (o *Object) Parts() []Object {
	if o == nil {
		return nil
	}
	return o.appendParts(nil)
}

func (o Object) appendParts(parts []Object) []Object {
	if o.Type != "GeometryCollection" {
		return append(parts, o)
	}
	parts = slices.Grow(parts, len(o.Geometries))
	for _, member := range o.Geometries {
		member.Layer = cmp.Or(member.Layer, o.Layer)
		parts = member.appendParts(parts)
	}
	return parts
}

func (o Object) Shape() (geom.T, error) {
	// A null would be decoded as 0, which is a place.
	if o.Coordinates == nil || bytes.Contains(o.Coordinates, []byte("null")) {
		return nil, fmt.Errorf("the %.40s has missing coordinates", o.Type)
	}
	if countPositions(o.Coordinates) > MaxPoints {
		return nil, fmt.Errorf("the %.40s has more than %d points", o.Type, MaxPoints)
	}
	shape, err := (&geojson.Geometry{Type: o.Type, Coordinates: &o.Coordinates}).Decode()
	if _, isRagged := errors.AsType[geom.ErrStrideMismatch](err); isRagged {
		return nil, errors.New("some positions have a height and some do not")
	}
	if _, isMisshapen := errors.AsType[*json.UnmarshalTypeError](err); isMisshapen {
		return nil, fmt.Errorf("the coordinates are not numbers nested as a %.40s needs", o.Type)
	}
	if err == nil && shape.Empty() {
		return nil, fmt.Errorf("the %.40s has no coordinates", o.Type)
	}
	return shape, err
}

// CircleRadius is the radius of an ED-269 or ED-318 circle, and blank for any other geometry.
func (o Object) CircleRadius() Scalar {
	return cmp.Or(o.Extent.Radius, o.Radius)
}

// HeightLimits are a zone's floor and ceiling as ED-318 writes them.
type HeightLimits struct {
	Uom                   Scalar
	Lower, LowerReference Scalar
	Upper, UpperReference Scalar
}
