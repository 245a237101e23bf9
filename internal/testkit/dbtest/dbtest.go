// Package dbtest gives each test a private, migrated database on a real server,
// reached through the same logins and grants as a deployment.
package dbtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/run/local/postgres"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/schema"
)

// server is the database server of this test binary, started on first use.
var server struct {
	once     sync.Once
	err      error
	admin    *store.DB
	adminURL string
	logins   schema.Logins
	// template is the database that tests copy. It is empty on an engine that cannot copy one.
	template string
	// ceremony enables that login, which all of the binary's tests share.
	ceremony sync.Once
	cleanups []func()
}

// Main runs a package's tests and then removes its server. Call it from TestMain.
//
// The server is a private PostgreSQL, unless FLEETLINE_TEST_DATABASE_URL names
// another, as a user who may create databases and roles.
func Main(m *testing.M) {
	m.Run()
	for _, cleanup := range slices.Backward(server.cleanups) {
		cleanup()
	}
}

// Database is one test's own database.
type Database struct {
	// DB is connected as the runtime identity.
	*store.DB
	// AdminURL reaches the database as the server's administrator.
	AdminURL string
	Logins   schema.Logins
}

// New returns a migrated database that is dropped when the test ends.
func New(t testing.TB) *Database {
	t.Helper()
	startServer(t)
	database := &Database{AdminURL: create(t, server.template), Logins: server.logins}
	if server.template == "" {
		if _, err := schema.Provision(t.Context(), database.AdminURL, server.logins); err != nil {
			t.Fatal(err)
		}
	}
	server.ceremony.Do(func() {
		if err := schema.EnableCeremony(t.Context(), server.adminURL, server.logins, time.Now().Add(time.Hour)); err != nil {
			t.Fatal(err)
		}
	})
	database.DB = database.As(t, grants.Runtime)
	return database
}

// Empty returns the administrator's URL of a database with no schema.
func Empty(t testing.TB) string {
	t.Helper()
	startServer(t)
	return create(t, "")
}

// NewLogins names a fresh set of logins, for a test that provisions its own.
// Their roles are dropped when the binary's tests end.
func NewLogins() schema.Logins {
	logins := schema.Logins{Prefix: uniqueName(), Passwords: map[grants.Identity]string{}}
	for _, identity := range grants.Identities() {
		logins.Passwords[identity] = rand.Text()
	}
	server.cleanups = append(server.cleanups, func() {
		for _, identity := range grants.Identities() {
			_, _ = server.admin.Pool.Exec(context.Background(), "DROP ROLE IF EXISTS "+logins.User(identity))
		}
	})
	return logins
}

// URL reaches the database as identity.
func (d *Database) URL(identity grants.Identity) string { return d.Logins.URL(d.AdminURL, identity) }

// As connects as identity.
func (d *Database) As(t testing.TB, identity grants.Identity) *store.DB {
	t.Helper()
	return Open(t, d.URL(identity))
}

// Admin connects as the administrator, for tests that tamper or inspect.
func (d *Database) Admin(t testing.TB) *store.DB {
	t.Helper()
	return Open(t, d.AdminURL)
}

// Open connects to url until the test ends.
func Open(t testing.TB, url string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

// Value returns the one value that a query selects.
func Value[T any](t testing.TB, db *store.DB, sql string, args ...any) T {
	t.Helper()
	value, found, err := store.One(t.Context(), db, pgx.RowTo[T], sql, args...)
	if err != nil || !found {
		t.Fatalf("%s: found %v, error %v", sql, found, err)
	}
	return value
}

// Exec runs statements that must succeed.
func Exec(t testing.TB, db *store.DB, sql string, args ...any) {
	t.Helper()
	if _, err := db.Pool.Exec(t.Context(), sql, args...); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

func create(t testing.TB, template string) string {
	t.Helper()
	name := uniqueName()
	statement := "CREATE DATABASE " + name
	if template != "" {
		statement += " TEMPLATE " + template
	}
	Exec(t, server.admin, statement)
	t.Cleanup(func() {
		if err := drop(name); err != nil {
			t.Errorf("drop the test database: %v", err)
		}
	})
	return urlOf(name)
}

func drop(name string) error {
	option := " WITH (FORCE)"
	if server.admin.Engine == store.Cockroach {
		option = " CASCADE"
	}
	_, err := server.admin.Pool.Exec(context.Background(), "DROP DATABASE "+name+option)
	return err
}

func uniqueName() string { return "test_" + strings.ToLower(rand.Text()[:12]) }

func urlOf(database string) string {
	parsed, _ := url.Parse(server.adminURL)
	parsed.Path = "/" + database
	return parsed.String()
}

func startServer(t testing.TB) {
	t.Helper()
	server.once.Do(func() { server.err = start(context.Background()) })
	if server.err != nil {
		t.Fatalf("start the test database: %v", server.err)
	}
}

func start(ctx context.Context) (err error) {
	if server.adminURL = os.Getenv("FLEETLINE_TEST_DATABASE_URL"); server.adminURL == "" {
		if server.adminURL, err = startPrivate(ctx); err != nil {
			return err
		}
	}
	if server.admin, err = store.Open(ctx, server.adminURL); err != nil {
		return err
	}
	server.cleanups = append(server.cleanups, server.admin.Close)
	server.logins = NewLogins()
	if server.admin.Engine == store.Cockroach {
		return nil
	}
	server.template = uniqueName()
	if _, err := server.admin.Pool.Exec(ctx, "CREATE DATABASE "+server.template); err != nil {
		return err
	}
	server.cleanups = append(server.cleanups, func() { _ = drop(server.template) })
	_, err = schema.Provision(ctx, urlOf(server.template), server.logins)
	return err
}

func startPrivate(ctx context.Context) (adminURL string, err error) {
	dir, err := os.MkdirTemp("", "fleetline-test-")
	if err != nil {
		return "", err
	}
	server.cleanups = append(server.cleanups, func() { _ = os.RemoveAll(dir) })
	// This server never outlives the test run, and flushing each new database to disk would dominate it.
	private, err := postgres.Start(ctx, postgres.Options{Dir: dir, Progress: os.Stderr, Settings: map[string]string{"fsync": "off"}})
	if err != nil {
		return "", fmt.Errorf("start PostgreSQL: %w", err)
	}
	server.cleanups = append(server.cleanups, func() { _ = private.Stop(ctx) })
	return private.URL("postgres"), nil
}
