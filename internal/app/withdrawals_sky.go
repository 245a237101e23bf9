package app

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/airspacedb"
	"github.com/fleetline/fleetline/internal/store/trustdb"
)

// repeatInSky takes from the zone or site that e is about the rights that old no longer gives. A zone that old has
// removed gives none, since its next edition may have been closed to a project. It reports false if a site must stay.
func (done *Withdrawn) repeatInSky(ctx context.Context, old, db *store.DB, e event.Event) (bool, error) {
	restored, err := structureInForce(ctx, db, e)
	if err != nil || restored == nil {
		return true, err
	}
	latest, err := structureInForce(ctx, old, e)
	if err != nil {
		return false, err
	}
	sky, admin := skyOf(db), adminOf(e)
	if restored.Placed.Kind == rules.Site && latest == nil {
		removed, err := sky.Remove(ctx, admin, e.ID.String(), rules.Site, e.SubjectID)
		if fault.Is(err, "site_in_use") {
			return false, nil
		}
		if err == nil && !removed.IdempotentReplay {
			done.RemovedSites++
		}
		return true, err
	}
	for _, project := range restored.Placed.AuthorisedProjects {
		if latest != nil && slices.Contains(latest.Placed.AuthorisedProjects, project) {
			continue
		}
		key := uuid.NewSHA1(e.ID, []byte(project)).String()
		revoked, err := sky.Authorise(ctx, admin, key, e.SubjectID, airspace.Authorisation{Project: project, Revoke: true})
		if err != nil {
			return false, err
		}
		if !revoked.IdempotentReplay {
			done.RevokedAuthorisations++
		}
	}
	return true, nil
}

// copyZone adds a zone that old still has, with no project authorised. It reports false if its tenant is newer than the backup.
func (done *Withdrawn) copyZone(ctx context.Context, old, db *store.DB, e event.Event) (bool, error) {
	latest, err := structureInForce(ctx, old, e)
	if err != nil || latest == nil || e.Tenant == scope.DemoTenant {
		return true, err
	}
	tenants, err := trustdb.Store{DB: db}.Tenants(ctx)
	if err != nil || !slices.Contains(tenants, e.Tenant) {
		return false, err
	}
	request := airspace.ZonesRequest{Zones: []zone.Zone{*latest.Zone}, Source: latest.Source, Beside: true}
	added, err := skyOf(db).AddZones(ctx, adminOf(e), e.ID.String(), request)
	if err == nil && !added.IdempotentReplay && added.Zones[0].New {
		done.CopiedZones++
	}
	return true, err
}

// copyZoneListings keeps a zone that a second source has since listed from going when the first replaces it.
func copyZoneListings(ctx context.Context, old, db *store.DB) error {
	tenants, err := trustdb.Store{DB: db}.Tenants(ctx)
	if err != nil {
		return err
	}
	for _, tenant := range tenants {
		if err := airspacedb.New(db).CopyZoneListings(ctx, old, tenant); err != nil {
			return err
		}
	}
	return nil
}

func skyOf(db *store.DB) *airspace.Service {
	return &airspace.Service{Store: airspacedb.New(db), Now: now}
}

func adminOf(e event.Event) scope.Caller {
	return scope.Caller{Tenant: e.Tenant, Project: e.Project, Agent: e.Agent, Roles: []scope.Role{scope.Admin}}
}

func structureInForce(ctx context.Context, db *store.DB, e event.Event) (*airspace.StructureRecord, error) {
	records, err := airspacedb.New(db).Structures(ctx, e.Tenant, []string{e.SubjectID})
	if err != nil || len(records) == 0 || records[0].Removed {
		return nil, err
	}
	return &records[0], nil
}
