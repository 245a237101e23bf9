package zonefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// zoneProperties are those of ED-318, of ED-269 written as GeoJSON, of an FAA facility map, and those
// that make a zone of a plain GeoJSON feature.
type zoneProperties struct {
	zoneDescription
	Type                 geofile.Scalar
	LimitedApplicability geofile.List[applicability]

	facilityMapCell

	ed269Limits
	// Geometry is where ED-269 written as GeoJSON may keep its limits. Other files put anything here.
	Geometry          json.RawMessage
	Restriction       geofile.Scalar
	Applicability     geofile.List[applicability]
	Start, End        geofile.Scalar
	Schedule          geofile.List[dailyPeriod]
	Radius            geofile.Scalar
	RadiusM           geofile.Scalar `json:"radius_m"`
	LowerM            geofile.Scalar `json:"lower_m"`
	UpperM            geofile.Scalar `json:"upper_m"`
	AltitudeReference geofile.Scalar `json:"altitude_reference"`
}

// readGeoJSON reads ED-318, which is GeoJSON with more members, and plain GeoJSON alike.
func (r *zoneReader) readGeoJSON(text []byte) error {
	documents, err := geofile.DecodeOneOrMany[geofile.Object](text)
	if err != nil {
		return err
	}
	for _, document := range documents {
		for _, stamp := range []struct {
			name string
			text geofile.Scalar
		}{{"validFrom", document.Metadata.ValidFrom}, {"validTo", document.Metadata.ValidTo}} {
			if _, err := geofile.ParseOptionalTime(string(stamp.text)); err != nil {
				return fmt.Errorf("metadata.%s: %w", stamp.name, err)
			}
		}
		features, err := document.AllFeatures()
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(features, mayBeArea) {
			continue
		}
		for _, feature := range features {
			if err := r.add(r.featureZone(feature)); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayBeArea is false for the lines and bare points that routes are made of.
func mayBeArea(feature geofile.Object) bool {
	properties := strings.ToLower(string(feature.Properties))
	hasRadius := strings.Contains(properties, `"radius`)
	return strings.Contains(properties, `"horizontalprojection"`) || slices.ContainsFunc(feature.Geometry.Parts(), func(part geofile.Object) bool {
		return strings.HasSuffix(part.Type, "Polygon") || part.Layer != nil || part.CircleRadius() != "" || part.Type == "Point" && hasRadius
	})
}

func (r *zoneReader) featureZone(feature geofile.Object) (zone.Zone, error) {
	var properties zoneProperties
	var err error
	if feature.Properties != nil {
		err = geofile.DecodeJSON(feature.Properties, &properties)
	}
	z := properties.asZone()
	z.Identifier = cmp.Or(z.Identifier, string(feature.ID))
	if err != nil {
		return z, err
	}

	parts := feature.Geometry.Parts()
	if len(parts) > zone.MaxLayers {
		return z, zone.ErrTooManyLayers
	}
	isED318 := slices.ContainsFunc(parts, func(part geofile.Object) bool { return part.Layer != nil })
	if isED318 {
		r.Format = geofile.FormatED318
	}
	if z.Restriction, err = properties.restriction(isED318); err != nil {
		return z, err
	}
	if z.Periods, err = r.periods(properties.applicabilities()); err != nil {
		return z, err
	}
	if properties.isCell() {
		z, err = r.facilityMapZone(z, properties.facilityMapCell, parts)
	} else {
		z.Layers, err = r.featureLayers(properties, parts)
	}
	if err != nil || isED318 {
		return z, err
	}
	for i := range z.Layers {
		if err := r.followMapLines(&z.Layers[i]); err != nil {
			return z, err
		}
	}
	return z, nil
}

// featureLayers gives each part of a feature's geometry each set of limits that its properties list.
func (r *zoneReader) featureLayers(properties zoneProperties, parts []geofile.Object) (all []zone.Layer, err error) {
	volumes, err := properties.volumes()
	if err != nil {
		return nil, err
	}
	for _, volume := range volumes {
		shapes := parts
		// The feature's own geometry is then only a picture of the volumes.
		if volume.shape != nil {
			shapes = []geofile.Object{*volume.shape}
		}
		for i, part := range shapes {
			part.Radius = cmp.Or(part.Radius, properties.RadiusM, properties.Radius)
			layers, err := r.layers(part, *cmp.Or(part.Layer, &volume.limits))
			if err != nil {
				return nil, fmt.Errorf("geometry %d: %w", i+1, err)
			}
			if all = append(all, layers...); len(all) > zone.MaxLayers {
				return nil, zone.ErrTooManyLayers
			}
		}
	}
	return all, nil
}

// restriction prohibits a plain feature unless it says otherwise. Its "type" may be anything, such as "park".
func (p zoneProperties) restriction(isED318 bool) (zone.Restriction, error) {
	if isED318 || p.Restriction != "" {
		return parseRestriction(cmp.Or(p.Restriction, p.Type))
	}
	return cmp.Or(restrictionNames[p.Type.Upper()], zone.Prohibited), nil
}

func (p zoneProperties) applicabilities() []applicability {
	all := slices.Concat(p.LimitedApplicability, p.Applicability)
	if p.Start != "" || p.End != "" || len(p.Schedule) > 0 {
		all = append(all, applicability{StartDateTime: p.Start, EndDateTime: p.End, Schedule: p.Schedule})
	}
	return all
}

// volume is a pair of limits, and its own shape if it has one.
type volume struct {
	limits geofile.HeightLimits
	shape  *geofile.Object
}

func (p zoneProperties) volumes() ([]volume, error) {
	if p.LowerM != "" || p.UpperM != "" {
		return []volume{{limits: geofile.HeightLimits{
			Uom: "m", Lower: p.LowerM, LowerReference: p.AltitudeReference, Upper: p.UpperM, UpperReference: p.AltitudeReference,
		}}}, nil
	}
	if !bytes.Contains(bytes.ToLower(p.Geometry), []byte(`verticalreference"`)) {
		return []volume{{limits: p.heightLimits()}}, nil
	}
	listed, err := geofile.DecodeOneOrMany[ed269Volume](p.Geometry)
	if err != nil {
		return nil, fmt.Errorf("properties.geometry: %w", err)
	}
	var volumes []volume
	for _, entry := range listed {
		volumes = append(volumes, volume{entry.heightLimits(), entry.HorizontalProjection})
	}
	return volumes, nil
}
