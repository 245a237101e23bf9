// Package apptest runs the whole API on loopback, over a private database.
// A package that uses it calls dbtest.Main from its TestMain.
package apptest

import (
	"io/fs"
	"log/slog"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/internal/trust"
	"github.com/fleetline/fleetline/model"
)

// Instance is one running Fleetline.
type Instance struct {
	// URL is where the API is served.
	URL      string
	Database *dbtest.Database
	Parts    app.Parts
	Services *api.Services
	// Admin holds every role, in the default tenant and project.
	Admin client.Client

	skew atomic.Int64
}

// Start starts an instance that stops when the test ends. Each tune function may replace parts.
func Start(t testing.TB, tune ...func(*app.Parts)) *Instance {
	t.Helper()
	receiptKey, err := signing.KeyFromSecret(signing.NewSecret(), signing.ForReceipts)
	if err != nil {
		t.Fatal(err)
	}
	return start(t, dbtest.New(t), receiptKey, tune)
}

// StartFrom starts an instance on what an earlier release stored, such as dbtest.Format1.
// It has the backup's receipt key, and its Admin is the agent who made the backup's writes.
func StartFrom(t testing.TB, backup dbtest.Backup, tune ...func(*app.Parts)) *Instance {
	t.Helper()
	secret := func(name string) string {
		text, err := fs.ReadFile(backup.Files, "keys/"+name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(text))
	}
	receiptKey, err := signing.KeyFromSecret(secret("receipt"), signing.ForReceipts)
	if err != nil {
		t.Fatal(err)
	}
	instance := start(t, backup.Restore(t), receiptKey, tune)
	instance.Admin = instance.Admin.WithKey(secret("admin"))
	return instance
}

func start(t testing.TB, database *dbtest.Database, receiptKey *signing.Key, tune []func(*app.Parts)) *Instance {
	t.Helper()
	instance := &Instance{Database: database}
	instance.Parts = app.Parts{
		DB:         instance.Database.DB,
		Log:        slog.New(slog.NewTextHandler(t.Output(), nil)),
		Now:        instance.Now,
		Embedder:   model.NewHashEmbedder(),
		ReceiptKey: receiptKey,
	}
	for _, adjust := range tune {
		adjust(&instance.Parts)
	}
	var err error
	if instance.Services, err = app.NewServices(t.Context(), instance.Parts); err != nil {
		t.Fatal(err)
	}
	demo.Mount(instance.Services, instance.Parts.DB)
	server := httptest.NewServer(instance.Services.Handler(instance.Services.Routes))
	t.Cleanup(server.Close)
	instance.URL = server.URL
	instance.Admin = client.New(server.URL, "")
	instance.Admin = instance.As(t, scope.Caller{
		Tenant: scope.DefaultTenant, Project: scope.DefaultProject, Agent: "admin", Roles: scope.AllRoles(),
	})
	return instance
}

// Agent returns a client in the default tenant. Given no roles, it has all but admin and audit.
func (i *Instance) Agent(t testing.TB, project, name string, roles ...scope.Role) client.Client {
	t.Helper()
	if len(roles) == 0 {
		roles = slices.DeleteFunc(scope.AllRoles(), func(r scope.Role) bool { return r == scope.Admin || r == scope.Audit || r == scope.Emergency })
	}
	return i.As(t, scope.Caller{Tenant: scope.DefaultTenant, Project: project, Agent: name, Roles: roles})
}

// As returns a client with a new key for caller, in any tenant.
func (i *Instance) As(t testing.TB, caller scope.Caller) client.Client {
	t.Helper()
	issued, err := i.Services.Keys.Register(t.Context(), caller, trust.NewSecret())
	if err != nil {
		t.Fatal(err)
	}
	return i.Admin.WithKey(issued.Key)
}

// Now is the instance's clock.
func (i *Instance) Now() time.Time {
	return time.Now().Add(time.Duration(i.skew.Load())).UTC().Truncate(time.Microsecond)
}

// Advance moves the instance's clock forward.
func (i *Instance) Advance(by time.Duration) { i.skew.Add(int64(by)) }

// Get returns the reply to a GET that must succeed.
func Get[Out any](t testing.TB, c client.Client, path string) Out {
	t.Helper()
	reply, err := client.Get[Out](t.Context(), c, path)
	if err != nil {
		t.Fatalf("GET %s: %v", path, err)
	}
	return reply
}

// Post returns the reply to a POST that must succeed.
func Post[Out any](t testing.TB, c client.Client, path string, body any) Out {
	t.Helper()
	reply, err := client.Post[Out](t.Context(), c, path, body)
	if err != nil {
		t.Fatalf("POST %s: %v", path, err)
	}
	return reply
}

// Refused returns the problem of a request that must fail with status.
func Refused(t testing.TB, status int, c client.Client, method, path string, body any) client.Problem {
	t.Helper()
	_, err := c.Send(t.Context(), method, path, body)
	problem := client.ProblemOf(err)
	if problem.Status != status {
		t.Fatalf("%s %s: got status %d (error %v), want %d", method, path, problem.Status, err, status)
	}
	return problem
}
