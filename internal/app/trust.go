package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/trustdb"
	"github.com/fleetline/fleetline/internal/trust"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

// RulebookSections lists what the rulebook governs.
func RulebookSections() rulebook.Sections {
	return rulebook.Sections{
		"policy":            rulebook.NewSection(policy.Default()),
		memory.RulesSection: rulebook.NewSection(memory.DefaultRules()),
	}
}

// NewRulebook works on rulebooks through db, whose login decides what it may do.
func NewRulebook(db *store.DB) rulebook.Service {
	return rulebook.Service{Store: trustdb.Store{DB: db}, Sections: RulebookSections(), Now: now}
}

// NewTenants manages tenants through the runtime login.
func NewTenants(db *store.DB) trust.Tenants {
	storage := trustdb.Store{DB: db}
	return trust.Tenants{Store: storage, Keys: &trust.Keys{Store: storage, Now: now}}
}

// NewDeleter deletes projects through the migrator's login.
func NewDeleter(db *store.DB) trust.Deleter {
	return trust.Deleter{Store: trustdb.Store{DB: db}, Now: now}
}

// RequireTenant fails unless the tenant exists, so that a mistyped name does not look like an empty tenant.
func RequireTenant(ctx context.Context, db *store.DB, tenant string) error {
	tenants, err := trustdb.Store{DB: db}.Tenants(ctx)
	if err != nil || slices.Contains(tenants, tenant) {
		return err
	}
	return fmt.Errorf("there is no tenant %q; give --tenant one of %v", tenant, tenants)
}

// RequireProject is RequireTenant for a project.
func RequireProject(ctx context.Context, db *store.DB, tenant, project string) error {
	found, err := trustdb.Store{DB: db}.HasProject(ctx, tenant, project)
	if err != nil || found {
		return err
	}
	return fmt.Errorf("there is no project %q in tenant %q; `fleetline projects list` shows a tenant's", project, tenant)
}

func (p Parts) wireTrust(services *api.Services) {
	services.Tenants, services.Rulebook = NewTenants(p.DB), NewRulebook(p.DB)
	services.Keys = services.Tenants.Keys
	services.AuthenticateKey, services.EnterProject = services.Keys.Authenticate, services.Tenants.Enter
	services.SignIns = &trust.SignIns{Now: p.Now}
	services.Keys.Now, services.Rulebook.Now = p.Now, p.Now
}
