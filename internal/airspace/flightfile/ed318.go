package flightfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type ed318Layer struct {
	Uom                   scalar
	Lower, LowerReference scalar
	Upper, UpperReference scalar
}

// zoneProperties are those of ED-318, and those that make a zone of a plain GeoJSON feature.
type zoneProperties struct {
	zoneDescription
	Type                 scalar
	LimitedApplicability list[applicability]

	ed269Limits
	Restriction       scalar
	Applicability     list[applicability]
	Start, End        scalar
	Schedule          list[dailyPeriod]
	Radius            scalar
	RadiusM           scalar `json:"radius_m"`
	LowerM            scalar `json:"lower_m"`
	UpperM            scalar `json:"upper_m"`
	AltitudeReference scalar `json:"altitude_reference"`
}

// readGeoJSON reads ED-318, which is GeoJSON with more members, and plain GeoJSON alike.
func (r *zoneReader) readGeoJSON(text []byte) error {
	documents, err := decodeOneOrMany[geoObject](text)
	if err != nil {
		return err
	}
	for _, document := range documents {
		for _, stamp := range []struct {
			name string
			text scalar
		}{{"validFrom", document.Metadata.ValidFrom}, {"validTo", document.Metadata.ValidTo}} {
			if _, err := parseOptionalTime(string(stamp.text)); err != nil {
				return fmt.Errorf("metadata.%s: %w", stamp.name, err)
			}
		}
		features, err := document.features()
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
func mayBeArea(feature geoObject) bool {
	hasRadius := strings.Contains(strings.ToLower(string(feature.Properties)), `"radius`)
	return slices.ContainsFunc(feature.Geometry.parts(), func(part geoObject) bool {
		return strings.HasSuffix(part.Type, "Polygon") || part.Layer != nil || part.radius() != "" || part.Type == "Point" && hasRadius
	})
}

func (r *zoneReader) featureZone(feature geoObject) (Zone, error) {
	var properties zoneProperties
	var err error
	if feature.Properties != nil {
		err = decodeJSON(feature.Properties, &properties)
	}
	zone := properties.asZone()
	zone.Identifier = cmp.Or(zone.Identifier, string(feature.ID))
	if err != nil {
		return zone, err
	}

	parts := feature.Geometry.parts()
	if len(parts) > maxZoneLayers {
		return zone, errTooManyLayers
	}
	isED318 := slices.ContainsFunc(parts, func(part geoObject) bool { return part.Layer != nil })
	if isED318 {
		r.Format = FormatED318
	}
	if zone.Restriction, err = properties.restriction(isED318); err != nil {
		return zone, err
	}
	if zone.Periods, err = r.periods(properties.applicabilities()); err != nil {
		return zone, err
	}
	for i, part := range parts {
		part.Radius = cmp.Or(part.Radius, properties.RadiusM, properties.Radius)
		layers, err := r.layers(part, *cmp.Or(part.Layer, properties.layer()))
		if err != nil {
			return zone, fmt.Errorf("geometry %d: %w", i+1, err)
		}
		zone.Layers = append(zone.Layers, layers...)
	}
	if isED318 {
		return zone, nil
	}
	for i := range zone.Layers {
		if err := r.followMapLines(&zone.Layers[i]); err != nil {
			return zone, err
		}
	}
	return zone, nil
}

// restriction prohibits a plain feature unless it says otherwise. Its "type" may be anything, such as "park".
func (p zoneProperties) restriction(isED318 bool) (Restriction, error) {
	if isED318 || p.Restriction != "" {
		return parseRestriction(cmp.Or(p.Restriction, p.Type))
	}
	return cmp.Or(restrictionNames[p.Type.upper()], Prohibited), nil
}

func (p zoneProperties) applicabilities() []applicability {
	all := slices.Concat(p.LimitedApplicability, p.Applicability)
	if p.Start != "" || p.End != "" || len(p.Schedule) > 0 {
		all = append(all, applicability{StartDateTime: p.Start, EndDateTime: p.End, Schedule: p.Schedule})
	}
	return all
}

func (p zoneProperties) layer() *ed318Layer {
	if p.LowerM == "" && p.UpperM == "" {
		return new(p.asLayer())
	}
	return &ed318Layer{Uom: "m", Lower: p.LowerM, LowerReference: p.AltitudeReference, Upper: p.UpperM, UpperReference: p.AltitudeReference}
}
