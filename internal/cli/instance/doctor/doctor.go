// Package doctor looks for drift between a deployment and what Fleetline expects of it.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/airspacedb"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/ledgerdb"
	"github.com/fleetline/fleetline/internal/store/schema"
	"github.com/fleetline/fleetline/internal/store/searchdb"
	"github.com/fleetline/fleetline/internal/store/trustdb"
	"github.com/fleetline/fleetline/model"
)

// Doctor examines one database, and needs only the audit login.
type Doctor struct {
	DB *store.DB
	// Model is the identity of the embedder that the servers run.
	Model        string
	MaxBackupAge time.Duration
}

// Check is the outcome of one examination.
type Check struct {
	Name string `json:"name"`
	// Note says what was found, or that the engine does not tell.
	Note string `json:"note"`
	// Drift lists what is wrong, each with its remedy.
	Drift []string `json:"drift"`
}

// Report is every check's outcome.
type Report struct {
	Healthy bool    `json:"healthy"`
	Checks  []Check `json:"checks"`
}

func (c *Check) drift(format string, args ...any) {
	c.Drift = append(c.Drift, fmt.Sprintf(format, args...))
}

// Examine runs every check. One that cannot run counts as drift.
func (d Doctor) Examine(ctx context.Context) Report {
	report := Report{Healthy: true}
	placement, unplaced := schema.ReadPlacement(ctx, d.DB)
	regions := func(_ context.Context, check *Check) error { judgeRegions(placement, check); return unplaced }
	backups := func(_ context.Context, check *Check) error {
		judgeBackups(placement, d.MaxBackupAge, check)
		return unplaced
	}
	for _, step := range []struct {
		name string
		run  func(context.Context, *Check) error
	}{
		{"migrations", d.migrations}, {"grants", d.grants}, {"indexes", d.indexes}, {"model", d.model},
		{"rulebooks", d.rulebooks}, {"feed", d.feed}, {"regions", regions}, {"backups", backups},
	} {
		check := Check{Name: step.name}
		if err := step.run(ctx, &check); err != nil {
			check.drift("%v", err)
		}
		report.Healthy = report.Healthy && len(check.Drift) == 0
		report.Checks = append(report.Checks, check)
	}
	return report
}

func (d Doctor) migrations(ctx context.Context, check *Check) error {
	version, err := schema.Check(ctx, d.DB)
	check.Note = fmt.Sprintf("%s, schema version %d", d.DB.Engine, version)
	return err
}

func (d Doctor) grants(ctx context.Context, check *Check) error {
	user := d.DB.Pool.Config().ConnConfig.User
	prefix, isAudit := strings.CutSuffix(user, "_"+string(grants.Audit))
	if !isAudit {
		return fmt.Errorf("connected as %q, not as an audit login: run `fleetline migrate` as a user who may create roles, and use that URL or the audit login's", user)
	}
	logins := schema.Logins{Prefix: prefix}
	check.Note = fmt.Sprintf("%d logins on %d tables", len(grants.Identities()), len(grants.All()))
	var err error
	if check.Drift, err = schema.DriftInRoles(ctx, d.DB, logins); err != nil {
		return err
	}
	drift, err := schema.DriftInGrants(ctx, d.DB, logins)
	if err != nil {
		return err
	}
	remedy := "`fleetline migrate` puts it right"
	if len(check.Drift) > 0 {
		// Migrating does not remove a privilege that comes through membership of a role.
		remedy = "mend the logins first, then run `fleetline migrate`"
	}
	for _, privilege := range drift {
		check.drift("%s; %s", privilege, remedy)
	}
	views, err := schema.ChangedViews(ctx, d.DB)
	for _, view := range views {
		check.drift("the view %s is missing or changed; `fleetline migrate` puts it right", view)
	}
	return err
}

func (d Doctor) indexes(ctx context.Context, check *Check) error {
	missing, err := schema.MissingIndexes(ctx, d.DB)
	if err != nil {
		return err
	}
	for _, name := range missing {
		check.drift("index %s is missing or invalid; create it again as migrations/ does", name)
	}
	uses, err := searchdb.ExplainLanes(ctx, d.DB, scope.Caller{Tenant: scope.DefaultTenant, Project: scope.DefaultProject})
	if err != nil {
		return err
	}
	check.Note = fmt.Sprintf("%d query plans of search and commit", len(uses)+1)
	for _, use := range uses {
		if !use.Used {
			check.drift("the %s lane's plan does not use %s; if the index exists, run ANALYZE", use.Lane, use.Index)
		}
	}
	used, err := airspacedb.HoldsUseTheirKey(ctx, d.DB, scope.DefaultTenant)
	if err == nil && !used {
		check.drift("a commit's plan does not use holds_pkey; if the index exists, run ANALYZE")
	}
	return err
}

func (d Doctor) model(ctx context.Context, check *Check) error {
	check.Note = d.Model
	projects, err := searchdb.ProjectModels(ctx, d.DB)
	for _, project := range projects {
		// A project on the hash embedder, or in the middle of a move, needs nothing from its owner.
		if project.Model != d.Model && project.Model != model.HashIdentity {
			check.drift("%s/%s was embedded with %s, and is searched by words alone on a server that cannot open that model; "+
				"`fleetline reembed` moves it to the servers' model", project.Tenant, project.Project, project.Model)
		}
	}
	return err
}

func (d Doctor) rulebooks(ctx context.Context, check *Check) error {
	storage := trustdb.Store{DB: d.DB}
	tenants, err := storage.Tenants(ctx)
	if err != nil {
		return err
	}
	signed := 0
	for _, tenant := range tenants {
		chain, err := storage.Rulebook(ctx, tenant)
		if err != nil {
			return err
		}
		if chain.Bootstrapped() {
			signed++
		}
		// A rejected version stops counting as drift once the signers have activated a later one.
		for _, rejected := range chain.Rejected {
			if rejected.Version > chain.InForce.Version {
				check.drift("version %d of tenant %s was written around the ceremonies and has no force; change the database passwords, then apply a new version",
					rejected.Version, tenant)
			}
		}
	}
	check.Note = fmt.Sprintf("%d of %d tenants are bootstrapped", signed, len(tenants))
	return nil
}

func (d Doctor) feed(ctx context.Context, check *Check) error {
	log := ledger.Log{Store: ledgerdb.Store{DB: d.DB}}
	health, err := log.Health(ctx)
	if err != nil {
		return err
	}
	check.Note = fmt.Sprintf("%s, %.1f s behind", health.State, health.LagS)
	if health.State != ledger.Live {
		check.drift("the feed is %s; see that a consumer is running, and read its log", health.State)
	}
	return nil
}

func judgeRegions(placement store.Placement, check *Check) {
	if len(placement.Regions) == 0 {
		check.Note = "the engine tells of no regions or survival goal"
		return
	}
	check.Note = fmt.Sprintf("%d regions, surviving the loss of a %s", len(placement.Regions), placement.SurvivalGoal)
	if placement.SurvivalGoal != "region" && len(placement.Regions) > 1 {
		check.drift("the survival goal is %q; `fleetline migrate --regions` sets it to region", placement.SurvivalGoal)
	}
	if i := slices.IndexFunc(placement.Regions, func(r store.Region) bool { return r.Zones == 0 }); i >= 0 {
		check.drift("region %s has no nodes; bring it back before another is lost", placement.Regions[i].Name)
	}
}

func judgeBackups(placement store.Placement, maxAge time.Duration, check *Check) {
	if placement.BackupFailing {
		check.drift("the engine's latest backup attempt failed; its log has the cause")
	}
	if placement.LastBackup == nil {
		check.Note = "the engine tells of none"
		return
	}
	age := time.Since(*placement.LastBackup).Round(time.Second)
	if check.Note = fmt.Sprintf("the latest is %s old", age); age > maxAge {
		check.drift("the latest backup is older than %s; check its schedule", maxAge)
	}
}
