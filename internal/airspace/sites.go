package airspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const minSiteSeparationM, maxSiteSeparationM = 1, 1000

// SiteRequest is a piece of sky, such as a hub's, in which one project's vehicles may fly closer to each other.
type SiteRequest struct {
	Name                  string       `json:"name"`
	Project               string       `json:"project,omitempty" doc:"The operator. The caller's own project unless given."`
	HorizontalSeparationM float64      `json:"horizontal_separation_m"`
	VerticalSeparationM   float64      `json:"vertical_separation_m"`
	Layers                []zone.Layer `json:"layers"`
}

// Site is a site in a tenant's sky.
type Site struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
	SiteRequest
}

// SiteList is a page of sites.
type SiteList struct {
	Sites  []Site `json:"sites"`
	Cursor string `json:"cursor,omitempty"`
}

// SiteAdded is the reply to a SiteRequest.
type SiteAdded struct {
	Site
	once.Flag
}

// AddSite declares a site. Towards every other project, and outside it, the policy's minima still hold.
func (s *Service) AddSite(ctx context.Context, caller scope.Caller, key string, request SiteRequest) (SiteAdded, error) {
	call, err := beginWrite(caller, scope.Admin, key, "sites.add", request)
	if err != nil {
		return SiteAdded{}, err
	}
	request.Project = cmp.Or(request.Project, caller.Project)
	filed, err := request.record()
	if err != nil {
		return SiteAdded{}, err
	}
	return write(ctx, s, call, func(tx Tx) (SiteAdded, error) {
		record, _, err := s.addStructure(ctx, tx, caller, filed)
		return SiteAdded{Site: siteOf(record)}, err
	})
}

func (r SiteRequest) record() (record StructureRecord, err error) {
	if r.Project, err = wire.Label("project", r.Project, maxLabelBytes); err != nil {
		return record, err
	}
	if r.Name, err = wire.Label("name", r.Name, maxLabelBytes); err != nil {
		return record, err
	}
	err = wire.CheckRanges("", wire.Between("horizontal_separation_m", r.HorizontalSeparationM, minSiteSeparationM, maxSiteSeparationM),
		wire.Between("vertical_separation_m", r.VerticalSeparationM, minSiteSeparationM, maxSiteSeparationM))
	if err != nil {
		return record, err
	}
	if slices.ContainsFunc(r.Layers, func(l zone.Layer) bool { return len(l.Holes) > 0 }) {
		return record, fault.Field("layers", "must have no holes")
	}
	record.Site = &r
	record.Placed, err = placeFixed(rules.Site, r.Name, r.Layers, r)
	record.Placed.Minima = rules.SiteMinima{Project: r.Project, HorizontalSeparationM: r.HorizontalSeparationM, VerticalSeparationM: r.VerticalSeparationM}
	return record, err
}

// checkUnused refuses to remove a site while two live routes are only clear of each other because of it.
func (s *Service) checkUnused(ctx context.Context, tx Tx, tenant string, site StructureRecord) error {
	now := s.Now()
	live, err := tx.LiveRoutesIn(ctx, tenant, site.Tiles(), now)
	if err != nil {
		return err
	}
	inForce, err := tx.Policy(ctx, tenant)
	if err != nil {
		return err
	}
	with := rules.Case{Policy: inForce.Policy}
	if with.Sky.Structures, err = tx.StructuresIn(ctx, tenant, site.Tiles()); err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(with.Sky.Structures), func(other rules.Structure) bool { return other.ID == site.Placed.ID })
	for _, route := range live {
		if _, enters := site.Placed.Entry(route.Flight); !enters || route.Project != site.Site.Project {
			continue
		}
		with.Flight, with.Terms = route.Flight, rules.Terms{Project: route.Project, ProvedFrom: now}
		without := with
		without.Sky.Structures = others
		if met := rules.JudgeOne(rules.Separation, without).Locations; len(met) > len(rules.JudgeOne(rules.Separation, with).Locations) {
			return fault.New(fault.Conflict, "site_in_use", "routes %s and %s are booked closer than the policy allows without it; "+
				"wait until they have flown, cancel one, or first add the site that is to replace it", route.ID, met[0].RouteID).
				With("route_ids", []string{route.ID, met[0].RouteID})
		}
		with.Sky.Neighbours = append(with.Sky.Neighbours, route.Neighbour())
	}
	return nil
}

// Sites lists the project's sites or, for an admin or an auditor, the tenant's.
func (s *Service) Sites(ctx context.Context, caller scope.Caller, page Page) (SiteList, error) {
	if err := caller.Require(scope.Read); err != nil {
		return SiteList{}, err
	}
	records, more, err := s.Store.StructuresAt(ctx, caller.Tenant, rules.Site, Moment{}, page)
	list := SiteList{Cursor: nextCursor(records, more, structureID)}
	for _, record := range records {
		if sees(caller, record.Site.Project) {
			list.Sites = append(list.Sites, siteOf(record))
		}
	}
	return list, err
}

func siteOf(record StructureRecord) Site {
	return Site{ID: record.Placed.ID, Version: record.Placed.Version, SiteRequest: *record.Site}
}
