package airspace

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
)

// StructureRecord is one stored version of a zone, a corridor or a site.
type StructureRecord struct {
	// Placed is what the rules read. Zone, Corridor or Site is what was filed.
	Placed   rules.Structure  `json:"placed"`
	Zone     *zone.Zone       `json:"zone,omitzero"`
	Corridor *CorridorRequest `json:"corridor,omitzero"`
	Site     *SiteRequest     `json:"site,omitzero"`
	// Source is where a zone was first imported from.
	Source  string `json:"source,omitempty"`
	Removed bool   `json:"removed,omitzero"`
}

// Removed is the reply to a removal.
type Removed struct {
	ID string `json:"id"`
	once.Flag
}

// Tiles are the large cells in which flights must be judged against it. There are none for a zone
// that blocks nothing.
func (r StructureRecord) Tiles() []int64 {
	if r.Removed || (r.Zone != nil && !r.Zone.Blocks()) {
		return nil
	}
	var tiles []int64
	for _, layer := range r.Placed.Layers {
		tiles = append(tiles, layer.Area.Tiles()...)
	}
	slices.Sort(tiles)
	return slices.Compact(tiles)
}

// structureIDOf derives an id from what was filed, so that filing the same thing again adds nothing.
func structureIDOf(kind rules.Kind, filed any) (string, error) {
	content, err := signing.Canonical(filed)
	return string(kind) + "-" + signing.SHA256(content)[:20], err
}

// place turns filed layers into the whole millimetres that the rules read.
func place(kind rules.Kind, name string, layers []zone.Layer, filed any) (placed rules.Structure, err error) {
	placed = rules.Structure{Kind: kind, Name: name}
	for _, layer := range layers {
		area, err := layer.Area()
		if err != nil {
			return placed, err
		}
		placed.Layers = append(placed.Layers, rules.Layer{
			Prism: geometry.Prism{
				Area: area, LowerMM: valueOr(limitMM(layer.LowerM), -geometry.UnboundedMM), UpperMM: valueOr(limitMM(layer.UpperM), geometry.UnboundedMM),
			},
			LowerAGLMM: limitMM(layer.LowerAGLM), UpperAGLMM: limitMM(layer.UpperAGLM), CeilingAGLMM: limitMM(layer.CeilingAGLM),
		})
	}
	placed.ID, err = structureIDOf(kind, filed)
	return placed, err
}

// placeFixed checks and places the layers of a corridor or a site, whose heights cannot follow the ground.
func placeFixed(kind rules.Kind, name string, layers []zone.Layer, filed any) (placed rules.Structure, err error) {
	if err := (zone.Zone{Identifier: name, Restriction: zone.Conditional, Layers: layers}).Validate(); err != nil {
		return placed, fault.Field("layers", "is not usable: %v", err)
	}
	if slices.ContainsFunc(layers, zone.Layer.FollowsGround) {
		return placed, fault.Field("layers", "must give a %s's heights as W84, not above the ground", kind)
	}
	placed, err = place(kind, name, layers, filed)
	return placed, cmp.Or(err, new(extent).add("layers", placed))
}

func limitMM(limitM *float64) *int64 {
	if limitM == nil {
		return nil
	}
	unboundedM := geometry.Metres(geometry.UnboundedMM)
	return new(geometry.Millimetres(min(max(*limitM, -unboundedM), unboundedM)))
}

// The caps on one request's structures. Listing tiles takes time for each layer, and by its area.
const (
	maxLayersAtOnce  = 50_000
	maxAreaAtOnceKM2 = 100_000_000
)

// extent is how much a request has placed so far.
type extent struct {
	layers  int
	areaKM2 float64
}

func (e *extent) add(field string, placed rules.Structure) error {
	for _, layer := range placed.Layers {
		radiusKM := geometry.Metres(layer.Area.RadiusMM) / 1000
		e.layers, e.areaKM2 = e.layers+1, e.areaKM2+math.Pi*radiusKM*radiusKM
	}
	switch {
	case e.layers > maxLayersAtOnce:
		return fault.Field(field, "has more than %d layers in all; send fewer at a time", maxLayersAtOnce)
	case e.areaKM2 > maxAreaAtOnceKM2:
		return fault.Field(field, "covers more than %d million km², by the circle around each layer; send fewer at a time", maxAreaAtOnceKM2/1_000_000)
	}
	return nil
}

// addStructure stores a corridor or a site, unless the same one is in the sky already.
func (s *Service) addStructure(ctx context.Context, tx Tx, caller scope.Caller, record StructureRecord) (_ StructureRecord, isNew bool, err error) {
	stored, err := tx.Structures(ctx, caller.Tenant, []string{record.Placed.ID})
	if err != nil {
		return record, false, err
	}
	if len(stored) > 0 {
		if !stored[0].Removed {
			return stored[0], false, nil
		}
		record.Placed.Version = stored[0].Placed.Version
	}
	err = s.putStructure(tx, caller, &record, "added")
	return record, true, err
}

// putStructure stores the next version of a structure, and tells the whole tenant.
func (s *Service) putStructure(tx Tx, caller scope.Caller, record *StructureRecord, happened string) error {
	record.Placed.Version++
	e := event.New(caller, string(record.Placed.Kind)+"."+happened, record.Placed.ID, s.Now())
	e.Audience, e.Facts = event.ForTenant, map[string]any{"version": record.Placed.Version}
	return tx.PutStructure(*record, e)
}

func structureInForce(ctx context.Context, from Reader, tenant string, kind rules.Kind, id string) (StructureRecord, error) {
	records, err := from.Structures(ctx, tenant, []string{id})
	if err != nil {
		return StructureRecord{}, err
	}
	if len(records) == 0 || records[0].Removed || records[0].Placed.Kind != kind {
		return StructureRecord{}, fault.Missing("%s %q", kind, id)
	}
	return records[0], nil
}

// Remove takes a zone, a corridor or a site out of the sky. Its history stays.
func (s *Service) Remove(ctx context.Context, caller scope.Caller, key string, kind rules.Kind, id string) (Removed, error) {
	call, err := beginWrite(caller, scope.Admin, key, "structures.remove", kind, id)
	if err != nil {
		return Removed{}, err
	}
	return write(ctx, s, call, func(tx Tx) (Removed, error) {
		record, err := structureInForce(ctx, tx, caller.Tenant, kind, id)
		if err == nil && kind == rules.Site {
			err = s.checkUnused(ctx, tx, caller.Tenant, record)
		}
		if err != nil {
			return Removed{}, err
		}
		record.Removed = true
		return Removed{ID: id}, s.putStructure(tx, caller, &record, "removed")
	})
}

func structureID(record StructureRecord) string { return record.Placed.ID }
