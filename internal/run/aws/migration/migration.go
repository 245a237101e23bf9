// Package migration prepares the database during a deployment, as a CloudFormation custom resource.
package migration

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/run/aws/customresource"
	"github.com/fleetline/fleetline/internal/run/aws/env"
	"github.com/fleetline/fleetline/internal/run/aws/hosted"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/schema"
)

// minAdminKeyLength matters once someone replaces the generated key: keys are hashed without stretching.
const minAdminKeyLength = 32

// Serve is the main of the custom resource that readies the database. It never returns.
func Serve() {
	p := hosted.Start("migrate")
	// All the work is in the callback, so that any failure is reported to CloudFormation.
	customresource.Serve(p.Log, func(ctx context.Context) error {
		if err := provision(ctx, p); err != nil {
			return err
		}
		return populate(ctx, p)
	})
}

// provision migrates, and gives each login the password that its secret holds now.
func provision(ctx context.Context, p *hosted.Process) error {
	administrator, err := p.Secrets.Login(ctx, p.Setting(env.LoginSecret(env.Administrator)))
	if err != nil {
		return err
	}
	logins := schema.Logins{Prefix: schema.DefaultLoginPrefix, Passwords: map[grants.Identity]string{}, Hosted: true}
	for _, identity := range grants.Identities() {
		login, err := p.Secrets.Login(ctx, p.Setting(env.LoginSecret(identity)))
		if err != nil {
			return err
		}
		if login.Username != logins.User(identity) {
			return fmt.Errorf("the %s login's secret names the user %q, not %q; change only its password", identity, login.Username, logins.User(identity))
		}
		logins.Passwords[identity] = login.Password
	}
	applied, err := schema.Provision(ctx, p.DatabaseURL(administrator).String(), logins)
	if err != nil {
		return err
	}
	p.Log.InfoContext(ctx, "provisioned", "migrations_applied", applied)
	return nil
}

// populate publishes the receipt key, registers the first admin key, and seeds the demo if asked to.
func populate(ctx context.Context, p *hosted.Process) (err error) {
	seed := os.Getenv(env.SeedDemo) == "true"
	parts := app.Parts{Log: p.Log}
	if seed {
		if parts.Embedder, parts.Library, err = p.Models(ctx); err != nil {
			return err
		}
	}
	services, db, err := p.Services(ctx, parts, api.Needs{ReceiptKey: true})
	if err != nil {
		return err
	}
	defer db.Close()

	key, err := p.Secrets.Text(ctx, p.Setting(env.AdminKeySecret))
	if err != nil {
		return err
	}
	if key = strings.TrimSpace(key); len(key) < minAdminKeyLength {
		return fmt.Errorf("the admin key's secret needs at least %d random characters", minAdminKeyLength)
	}
	// A key that has been revoked stays revoked.
	admin := scope.Caller{Tenant: scope.DefaultTenant, Project: scope.DefaultProject, Agent: "admin", Roles: scope.AllRoles()}
	if _, err := services.Keys.Register(ctx, admin, key); err != nil || !seed {
		return err
	}
	demo.Mount(services, db)
	_, err = demo.Seed(ctx, services, db)
	return err
}
