package airspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Zone is a geozone in a tenant's sky.
type Zone struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
	zone.Zone
	Source             string   `json:"source,omitempty" doc:"Where it was first imported from."`
	Blocking           bool     `json:"blocking"`
	AuthorisedProjects []string `json:"authorised_projects" doc:"An operator sees only its own project here."`
}

// ZoneList is a page of zones.
type ZoneList struct {
	Zones  []Zone `json:"zones"`
	Cursor string `json:"cursor,omitempty"`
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

// warnAffected finds the live routes that some zones now bar, and warns those that do not know. An
// empty project means every project's.
func (s *Service) warnAffected(ctx context.Context, tx Tx, caller scope.Caller, zones []StructureRecord, project string) ([]AffectedRoute, error) {
	now := s.Now()
	var tiles []int64
	var blocking []rules.Structure
	for _, record := range zones {
		if record.Zone.Blocks() {
			tiles, blocking = append(tiles, record.Tiles()...), append(blocking, record.Placed)
		}
	}
	slices.Sort(tiles)
	live, err := tx.LiveRoutesIn(ctx, caller.Tenant, slices.Compact(tiles), now)
	if err != nil {
		return nil, err
	}
	inForce, err := tx.Policy(ctx, caller.Tenant)
	if err != nil {
		return nil, err
	}
	var affected []AffectedRoute
	sky := rules.Sky{Structures: blocking, Terrain: lazyTerrain(ctx, tx, caller.Tenant)}
	for _, record := range live {
		if project != "" && record.Project != project {
			continue
		}
		p, err := record.at(now).stillAhead(now)
		if err != nil {
			return nil, err
		}
		result := rules.JudgeOne(rules.Geozones, rules.Case{Policy: inForce.Policy, Terms: p.terms, Flight: p.filed, Sky: sky})
		if err := cmp.Or(sky.Terrain.Err(), s.warn(tx, caller, record, barriersOf([]rules.Result{result}))); err != nil {
			return nil, err
		}
		for _, entry := range result.Locations {
			entry.RouteID = record.ID
			affected = append(affected, AffectedRoute{Project: record.Project, Location: entry})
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
		record, err := structureInForce(ctx, tx, caller.Tenant, rules.Zone, zoneID)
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
		ID: record.Placed.ID, Version: record.Placed.Version, Zone: *record.Zone, Source: record.Source, Blocking: record.Zone.Blocks(),
		AuthorisedProjects: slices.DeleteFunc(slices.Clone(record.Placed.AuthorisedProjects), hidden),
	}
}
