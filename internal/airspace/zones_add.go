package airspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// The caps on one request.
const (
	MaxZonesAtOnce = 10_000
	maxSourceBytes = 1024
)

// ZonesRequest adds geozones, all or none.
type ZonesRequest struct {
	Zones  []zone.Zone `json:"zones"`
	Source string      `json:"source,omitempty" doc:"Where the zones come from, such as a file's name. They replace the zones with their identifiers from that source."`
	// Beside adds them and replaces nothing, for a request that is only a part of its source.
	Beside bool `json:"-"`
}

// ZonesAdded says what became of each zone, in the request's order.
type ZonesAdded struct {
	Zones    []AddedZone    `json:"zones"`
	Replaced []ReplacedZone `json:"replaced,omitempty"`
	// Affected are the bookings that enter one of the zones. They keep their holds, but cannot be activated.
	Affected []AffectedRoute `json:"affected"`
	once.Flag
}

// AddedZone names a zone that was filed.
type AddedZone struct {
	ID         string `json:"id"`
	Identifier string `json:"identifier"`
	Name       string `json:"name,omitempty"`
	Blocking   bool   `json:"blocking"`
	New        bool   `json:"new" doc:"False if the very same zone was there already."`
}

// ReplacedZone is an earlier form of a zone that was filed.
type ReplacedZone struct {
	ID         string   `json:"id"`
	Identifier string   `json:"identifier"`
	Kept       bool     `json:"kept,omitzero" doc:"It stays in force, since another source lists it too."`
	Lapsed     []string `json:"lapsed_authorisations,omitempty" doc:"The projects that were authorised for it, and are not for its replacement."`
}

// ZoneListing says that a source lists a zone. A zone may be listed by several sources, or by none.
type ZoneListing struct {
	// Key stands for the source and the zone's identifier.
	Key    string
	ZoneID string
}

func (r ZonesRequest) listingOf(record StructureRecord) ZoneListing {
	return ZoneListing{Key: signing.SHA256([]byte(r.Source + "\x00" + record.Zone.Identifier)), ZoneID: record.Placed.ID}
}

// AddZones adds geozones to the tenant's sky in place of their earlier forms, and reports the bookings that they affect.
func (s *Service) AddZones(ctx context.Context, caller scope.Caller, key string, request ZonesRequest) (ZonesAdded, error) {
	call, err := beginWrite(caller, scope.Admin, key, "zones.add", request)
	if err != nil {
		return ZonesAdded{}, err
	}
	if request.Source != "" {
		if request.Source, err = wire.Label("source", request.Source, maxSourceBytes); err != nil {
			return ZonesAdded{}, err
		}
	}
	filed, err := request.records()
	if err != nil {
		return ZonesAdded{}, err
	}
	return write(ctx, s, call, func(tx Tx) (reply ZonesAdded, err error) {
		stored, err := readStoredZones(ctx, tx, caller.Tenant, request, filed)
		if err != nil {
			return reply, err
		}
		if request.Beside {
			stored.earlier, stored.unlisted = nil, nil
		}
		for _, record := range filed {
			previous, known := stored.latest[record.Placed.ID]
			isNew := !known || previous.Removed
			reply.Zones = append(reply.Zones, AddedZone{
				ID: record.Placed.ID, Identifier: record.Zone.Identifier, Name: record.Zone.Name, Blocking: record.Zone.Blocks(), New: isNew,
			})
			if !isNew {
				continue
			}
			record.Placed.Version, record.Placed.AuthorisedProjects = previous.Placed.Version, stored.authorisedFor(record)
			if err := s.putStructure(tx, caller, &record, "added"); err != nil {
				return reply, err
			}
			stored.latest[record.Placed.ID] = record
		}
		tx.ListZones(caller.Tenant, stored.listed, stored.unlisted)
		if reply.Replaced, err = s.removeReplaced(tx, caller, stored, filed); err != nil {
			return reply, err
		}
		inForce := map[string]StructureRecord{}
		for _, record := range filed {
			inForce[record.Placed.ID] = stored.latest[record.Placed.ID]
		}
		byID := func(a, b StructureRecord) int { return cmp.Compare(a.Placed.ID, b.Placed.ID) }
		reply.Affected, err = s.warnAffected(ctx, tx, caller, slices.SortedFunc(maps.Values(inForce), byID), "")
		return reply, err
	})
}

func (r ZonesRequest) records() ([]StructureRecord, error) {
	if len(r.Zones) == 0 || len(r.Zones) > MaxZonesAtOnce {
		return nil, fault.Field("zones", "must have from 1 to %d entries", MaxZonesAtOnce)
	}
	var records []StructureRecord
	var extent extent
	for i, z := range r.Zones {
		if err := z.Validate(); err != nil {
			return nil, fault.Field(fmt.Sprintf("zones[%d]", i), "is not usable: %v", err)
		}
		placed, err := place(rules.Zone, cmp.Or(z.Name, z.Identifier), z.Layers, z)
		if err != nil {
			return nil, err
		}
		if err := extent.add("zones", placed); err != nil {
			return nil, err
		}
		placed.Periods = z.Periods
		records = append(records, StructureRecord{Placed: placed, Zone: &z, Source: r.Source})
	}
	return records, nil
}

// storedZones is what the database holds that bears on a request.
type storedZones struct {
	// latest has the filed zones that are stored already, and their earlier forms, by id.
	latest map[string]StructureRecord
	// earlier has the zones that the request replaces, by identifier.
	earlier map[string][]StructureRecord
	// listed is what the source lists now, and unlisted what it no longer does.
	listed, unlisted []ZoneListing
	// listedElsewhere has the ids of the zones that some other source lists.
	listedElsewhere map[string]bool
}

func readStoredZones(ctx context.Context, from StructureReader, tenant string, request ZonesRequest, filed []StructureRecord) (storedZones, error) {
	stored := storedZones{latest: map[string]StructureRecord{}, earlier: map[string][]StructureRecord{}, listedElsewhere: map[string]bool{}}
	keys, filedIDs, earlierIDs := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, record := range filed {
		filedIDs[record.Placed.ID] = true
		if listing := request.listingOf(record); request.Source != "" {
			keys[listing.Key], stored.listed = true, append(stored.listed, listing)
		}
		// Format 1 kept neither sources nor limits above the ground, so its form of a zone is found by its id.
		if slices.ContainsFunc(record.Zone.Layers, zone.Layer.FollowsGround) {
			id, err := structureIDOf(rules.Zone, withoutGroundLimits(*record.Zone))
			if err != nil {
				return stored, err
			}
			earlierIDs[id] = false
		}
	}
	listings, err := from.ZoneListings(ctx, tenant, slices.Collect(maps.Keys(keys)))
	if err != nil {
		return stored, err
	}
	for _, listing := range listings {
		if !keys[listing.Key] {
			stored.listedElsewhere[listing.ZoneID] = true
		} else if !filedIDs[listing.ZoneID] {
			earlierIDs[listing.ZoneID], stored.unlisted = true, append(stored.unlisted, listing)
		}
	}
	records, err := from.Structures(ctx, tenant, slices.AppendSeq(slices.Collect(maps.Keys(filedIDs)), maps.Keys(earlierIDs)))
	for _, record := range records {
		stored.latest[record.Placed.ID] = record
		if wasListed := earlierIDs[record.Placed.ID]; !record.Removed && !filedIDs[record.Placed.ID] && (wasListed || record.Source == "" && request.Source != "") {
			stored.earlier[record.Zone.Identifier] = append(stored.earlier[record.Zone.Identifier], record)
		}
	}
	return stored, err
}

func withoutGroundLimits(z zone.Zone) zone.Zone {
	z.Layers = slices.Clone(z.Layers)
	for i := range z.Layers {
		z.Layers[i].LowerAGLM, z.Layers[i].UpperAGLM, z.Layers[i].CeilingAGLM = nil, nil, nil
	}
	return z
}

// authorisedFor gives the authorisations that pass to a new zone from its earlier form. An admin gave them
// for one place, time and restriction, so they pass on only if the zone asks nothing more than it did.
func (s storedZones) authorisedFor(record StructureRecord) []string {
	for _, earlier := range s.earlier[record.Zone.Identifier] {
		was, is := earlier.Zone, record.Zone
		sameSpace := reflect.DeepEqual(was.Layers, is.Layers) || reflect.DeepEqual(was.Layers, withoutGroundLimits(*is).Layers)
		if len(earlier.Placed.AuthorisedProjects) > 0 && was.Restriction == is.Restriction && sameSpace && samePeriods(was.Periods, is.Periods) {
			return earlier.Placed.AuthorisedProjects
		}
	}
	return nil
}

func samePeriods(a, b []zone.Period) bool {
	return slices.EqualFunc(a, b, func(a, b zone.Period) bool {
		return a.Start.Equal(b.Start) && a.End.Equal(b.End) && reflect.DeepEqual(a.Daily, b.Daily)
	})
}

// removeReplaced removes the earlier forms of the filed zones, once those have been stored.
func (s *Service) removeReplaced(tx Tx, caller scope.Caller, stored storedZones, filed []StructureRecord) (replaced []ReplacedZone, err error) {
	authorised := map[string][]string{}
	for _, record := range filed {
		identifier := record.Zone.Identifier
		authorised[identifier] = append(authorised[identifier], stored.latest[record.Placed.ID].Placed.AuthorisedProjects...)
	}
	for _, identifier := range slices.Sorted(maps.Keys(stored.earlier)) {
		for _, record := range stored.earlier[identifier] {
			passedOn := func(project string) bool { return slices.Contains(authorised[identifier], project) }
			record.Removed = !stored.listedElsewhere[record.Placed.ID]
			replaced = append(replaced, ReplacedZone{
				ID: record.Placed.ID, Identifier: identifier, Kept: !record.Removed,
				Lapsed: slices.DeleteFunc(slices.Clone(record.Placed.AuthorisedProjects), passedOn),
			})
			if !record.Removed {
				continue
			}
			if err := s.putStructure(tx, caller, &record, "removed"); err != nil {
				return nil, err
			}
		}
	}
	return replaced, nil
}
