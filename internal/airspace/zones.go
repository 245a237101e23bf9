package airspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// MaxZonesAtOnce bounds one request.
const MaxZonesAtOnce = 10_000

// Zone is a geozone in a tenant's sky.
type Zone struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
	zone.Zone
	Blocking           bool     `json:"blocking"`
	AuthorisedProjects []string `json:"authorised_projects" doc:"An operator sees only its own project here."`
}

// ZoneList is a page of zones.
type ZoneList struct {
	Zones  []Zone `json:"zones"`
	Cursor string `json:"cursor,omitempty"`
}

// ZonesRequest adds geozones, all or none.
type ZonesRequest struct {
	Zones []zone.Zone `json:"zones"`
}

// ZonesAdded says what became of each zone, in the request's order.
type ZonesAdded struct {
	Zones []AddedZone `json:"zones"`
	// Affected are the bookings that enter a new zone. They keep their holds, but cannot be activated.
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

// AffectedRoute is where a booking enters a zone.
type AffectedRoute struct {
	Project string `json:"project"`
	rules.Location
}

// Authorisation lets a project into a zone, or with Revoke shuts it out again.
type Authorisation struct {
	Project string `json:"project"`
	Revoke  bool   `json:"revoke,omitzero"`
}

// Authorised is the reply to an Authorisation.
type Authorised struct {
	Zone
	Affected []AffectedRoute `json:"affected" doc:"The bookings that a revocation leaves inside the zone."`
	once.Flag
}

// AddZones adds geozones to the tenant's sky, and reports the bookings that they affect.
func (s *Service) AddZones(ctx context.Context, caller scope.Caller, key string, request ZonesRequest) (ZonesAdded, error) {
	call, err := beginWrite(caller, scope.Admin, key, "zones.add", request)
	if err != nil {
		return ZonesAdded{}, err
	}
	filed, err := request.records()
	if err != nil {
		return ZonesAdded{}, err
	}
	var ids []string
	for _, record := range filed {
		ids = append(ids, record.Placed.ID)
	}
	return write(ctx, s, call, func(tx Tx) (reply ZonesAdded, err error) {
		stored, err := tx.Structures(ctx, caller.Tenant, ids)
		if err != nil {
			return reply, err
		}
		latest := map[string]StructureRecord{}
		for _, record := range stored {
			latest[record.Placed.ID] = record
		}
		var added []StructureRecord
		for _, record := range filed {
			previous, known := latest[record.Placed.ID]
			isNew := !known || previous.Removed
			reply.Zones = append(reply.Zones, AddedZone{
				ID: record.Placed.ID, Identifier: record.Zone.Identifier, Name: record.Zone.Name, Blocking: record.Zone.Blocks(), New: isNew,
			})
			if !isNew {
				continue
			}
			record.Placed.Version = previous.Placed.Version
			if err := s.putStructure(tx, caller, &record, "added"); err != nil {
				return reply, err
			}
			latest[record.Placed.ID], added = record, append(added, record)
		}
		reply.Affected, err = s.warnAffected(ctx, tx, caller, added, "")
		return reply, err
	})
}

func (r ZonesRequest) records() ([]StructureRecord, error) {
	if len(r.Zones) == 0 || len(r.Zones) > MaxZonesAtOnce {
		return nil, fault.Field("zones", "must have from 1 to %d entries", MaxZonesAtOnce)
	}
	var records []StructureRecord
	var extent extent
	for i, zone := range r.Zones {
		if err := zone.Validate(); err != nil {
			return nil, fault.Field(fmt.Sprintf("zones[%d]", i), "is not usable: %v", err)
		}
		placed, err := place(rules.Zone, cmp.Or(zone.Name, zone.Identifier), zone.Layers, zone)
		if err != nil {
			return nil, err
		}
		if err := extent.add("zones", placed); err != nil {
			return nil, err
		}
		placed.Periods = zone.Periods
		records = append(records, StructureRecord{Placed: placed, Zone: &zone})
	}
	return records, nil
}

// warnAffected finds the live routes that some zones now bar, and tells each one's project. An
// empty project means every project's.
func (s *Service) warnAffected(ctx context.Context, tx Tx, caller scope.Caller, zones []StructureRecord, project string) ([]AffectedRoute, error) {
	now := s.Now()
	zones = slices.DeleteFunc(zones, func(r StructureRecord) bool { return !r.Zone.Blocks() })
	var tiles []int64
	for _, zone := range zones {
		tiles = append(tiles, zone.Tiles()...)
	}
	slices.Sort(tiles)
	live, err := tx.LiveRoutesIn(ctx, caller.Tenant, slices.Compact(tiles), now)
	if err != nil {
		return nil, err
	}
	var affected []AffectedRoute
	for _, route := range live {
		if project != "" && route.Project != project {
			continue
		}
		ahead := route.Flight.Remaining(now.UnixMilli())
		if overdue := now.After(route.Flight.LatestEnd()); overdue {
			ahead = route.Flight.AnywhereAt(now.UnixMilli())
		}
		for _, zone := range zones {
			entry, enters := zone.Placed.Entry(ahead)
			if !enters {
				continue
			}
			entry.RouteID = route.RouteID
			affected = append(affected, AffectedRoute{Project: route.Project, Location: entry})
			warning := event.New(caller, "route.affected", route.RouteID, now)
			warning.Project, warning.Facts = route.Project, map[string]any{"zone_id": zone.Placed.ID}
			if err := tx.Append(warning); err != nil {
				return nil, err
			}
		}
	}
	return affected, nil
}

// Authorise lets a project fly in a zone, or takes that back.
func (s *Service) Authorise(ctx context.Context, caller scope.Caller, key, zoneID string, request Authorisation) (Authorised, error) {
	call, err := beginWrite(caller, scope.Admin, key, "zones.authorise", zoneID, request)
	if err != nil {
		return Authorised{}, err
	}
	project, err := wire.Label("project", request.Project, maxLabelBytes)
	if err != nil {
		return Authorised{}, err
	}
	return write(ctx, s, call, func(tx Tx) (reply Authorised, err error) {
		record, err := standingStructure(ctx, tx, caller.Tenant, rules.Zone, zoneID)
		if err != nil {
			return reply, err
		}
		authorised := &record.Placed.AuthorisedProjects
		switch barred := record.Placed.Bars(project); {
		case barred && !request.Revoke:
			*authorised = append(*authorised, project)
			err = s.putStructure(tx, caller, &record, "authorised")
		case !barred && request.Revoke:
			*authorised = slices.DeleteFunc(*authorised, func(p string) bool { return p == project })
			if err := s.putStructure(tx, caller, &record, "restricted"); err != nil {
				return reply, err
			}
			reply.Affected, err = s.warnAffected(ctx, tx, caller, []StructureRecord{record}, project)
		}
		reply.Zone = zoneFor(caller, record)
		return reply, err
	})
}

// Zones lists the tenant's geozones.
func (s *Service) Zones(ctx context.Context, caller scope.Caller, page Page) (ZoneList, error) {
	if err := caller.Require(scope.Read); err != nil {
		return ZoneList{}, err
	}
	return zonesAt(ctx, s.Store, caller, Moment{}, page)
}

func zonesAt(ctx context.Context, from Reader, caller scope.Caller, moment Moment, page Page) (ZoneList, error) {
	records, more, err := from.StructuresAt(ctx, caller.Tenant, rules.Zone, moment, page)
	list := ZoneList{Cursor: nextCursor(records, more, structureID)}
	for _, record := range records {
		list.Zones = append(list.Zones, zoneFor(caller, record))
	}
	return list, err
}

func zoneFor(caller scope.Caller, record StructureRecord) Zone {
	hidden := func(project string) bool { return !sees(caller, project) }
	return Zone{
		ID: record.Placed.ID, Version: record.Placed.Version, Zone: *record.Zone, Blocking: record.Zone.Blocks(),
		AuthorisedProjects: slices.DeleteFunc(slices.Clone(record.Placed.AuthorisedProjects), hidden),
	}
}
