package zonefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

type ed269Zone struct {
	zoneDescription
	Restriction   geofile.Scalar
	Applicability geofile.List[applicability]
	Geometry      geofile.List[ed269Volume]
}

type ed269Volume struct {
	ed269Limits
	HorizontalProjection *geofile.Object
}

// ed269Limits also turn up as the properties of GeoJSON that was converted from ED-269.
type ed269Limits struct {
	UomDimensions                      geofile.Scalar
	LowerLimit, LowerVerticalReference geofile.Scalar
	UpperLimit, UpperVerticalReference geofile.Scalar
}

func (l ed269Limits) heightLimits() geofile.HeightLimits {
	return geofile.HeightLimits{
		Uom:   l.UomDimensions,
		Lower: l.LowerLimit, LowerReference: l.LowerVerticalReference,
		Upper: l.UpperLimit, UpperReference: l.UpperVerticalReference,
	}
}

func (r *zoneReader) readED269(text []byte) error {
	// Zones stand in a named list, in a bare list, or alone.
	documents, err := geofile.DecodeOneOrMany[json.RawMessage](text)
	if err != nil {
		return err
	}
	for _, document := range documents {
		var lists struct{ UASZoneList, Features []json.RawMessage }
		if err := geofile.DecodeJSON(document, &lists); err != nil {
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

func (r *zoneReader) ed269Zone(entry json.RawMessage) (zone.Zone, error) {
	var filed ed269Zone
	err := geofile.DecodeJSON(entry, &filed)
	z := filed.asZone()
	if err != nil {
		return z, err
	}
	if z.Restriction, err = parseRestriction(filed.Restriction); err != nil {
		return z, err
	}
	if z.Periods, err = r.periods(filed.Applicability); err != nil {
		return z, err
	}
	for i, volume := range filed.Geometry {
		if volume.HorizontalProjection == nil {
			return z, errors.New("its geometry has no horizontalProjection")
		}
		layers, err := r.layers(*volume.HorizontalProjection, volume.heightLimits())
		if err != nil {
			return z, fmt.Errorf("geometry %d: %w", i+1, err)
		}
		z.Layers = append(z.Layers, layers...)
	}
	return z, nil
}
