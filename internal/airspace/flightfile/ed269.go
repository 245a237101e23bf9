package flightfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

type ed269Zone struct {
	zoneDescription
	Restriction   scalar
	Applicability list[applicability]
	Geometry      list[struct {
		ed269Limits
		HorizontalProjection *geoObject
	}]
}

// ed269Limits also turn up as the properties of GeoJSON that was converted from ED-269.
type ed269Limits struct {
	UomDimensions                      scalar
	LowerLimit, LowerVerticalReference scalar
	UpperLimit, UpperVerticalReference scalar
}

func (l ed269Limits) asLayer() ed318Layer {
	return ed318Layer{
		Uom:   l.UomDimensions,
		Lower: l.LowerLimit, LowerReference: l.LowerVerticalReference,
		Upper: l.UpperLimit, UpperReference: l.UpperVerticalReference,
	}
}

func (r *zoneReader) readED269(text []byte) error {
	// Zones stand in a named list, in a bare list, or alone.
	documents, err := decodeOneOrMany[json.RawMessage](text)
	if err != nil {
		return err
	}
	for _, document := range documents {
		var lists struct{ UASZoneList, Features []json.RawMessage }
		if err := decodeJSON(document, &lists); err != nil {
			return err
		}
		entries := slices.Concat(lists.UASZoneList, lists.Features)
		if lists.UASZoneList == nil && lists.Features == nil {
			entries = append(entries, document)
		}
		for _, entry := range entries {
			if err := r.add(r.ed269Zone(entry)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *zoneReader) ed269Zone(entry json.RawMessage) (Zone, error) {
	var filed ed269Zone
	err := decodeJSON(entry, &filed)
	zone := filed.asZone()
	if err != nil {
		return zone, err
	}
	if zone.Restriction, err = parseRestriction(filed.Restriction); err != nil {
		return zone, err
	}
	if zone.Periods, err = r.periods(filed.Applicability); err != nil {
		return zone, err
	}
	for i, volume := range filed.Geometry {
		if volume.HorizontalProjection == nil {
			return zone, errors.New("its geometry has no horizontalProjection")
		}
		layers, err := r.layers(*volume.HorizontalProjection, volume.asLayer())
		if err != nil {
			return zone, fmt.Errorf("geometry %d: %w", i+1, err)
		}
		zone.Layers = append(zone.Layers, layers...)
	}
	return zone, nil
}
