package app

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/airspacedb"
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
	sky := airspace.Service{Store: airspacedb.New(db), Now: now}
	admin := scope.Caller{Tenant: e.Tenant, Project: e.Project, Agent: e.Agent, Roles: []scope.Role{scope.Admin}}
	if restored.Kind == rules.Site && latest == nil {
		removed, err := sky.Remove(ctx, admin, e.ID.String(), rules.Site, e.SubjectID)
		if fault.Is(err, "site_in_use") {
			return false, nil
		}
		if err == nil && !removed.IdempotentReplay {
			done.RemovedSites++
		}
		return true, err
	}
	for _, project := range restored.AuthorisedProjects {
		if latest != nil && slices.Contains(latest.AuthorisedProjects, project) {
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

func structureInForce(ctx context.Context, db *store.DB, e event.Event) (*rules.Structure, error) {
	records, err := airspacedb.New(db).Structures(ctx, e.Tenant, []string{e.SubjectID})
	if err != nil || len(records) == 0 || records[0].Removed {
		return nil, err
	}
	return &records[0].Placed, nil
}
