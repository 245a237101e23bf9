// Package dbtest gives each test a private, migrated database on a real server,
// reached through the same logins and grants as a deployment.
package dbtest

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/schema"
)

// Database is one test's own database.
type Database struct {
	// DB is connected as the runtime identity.
	*store.DB
	// AdminURL reaches the database as the server's administrator.
	AdminURL string
	// Logins are shared with other tests. A test that alters a role uses NewLogins.
	Logins schema.Logins
}

// New returns a migrated database that is dropped when the test ends.
func New(t testing.TB) *Database {
	t.Helper()
	s := currentServer(t)
	adminURL := s.createFor(t, s.Template)
	if s.Template == "" {
		if _, err := schema.Provision(t.Context(), adminURL, s.Logins); err != nil {
			t.Fatal(err)
		}
	}
	return connect(t, adminURL, s.Logins)
}

func connect(t testing.TB, adminURL string, logins schema.Logins) *Database {
	t.Helper()
	database := &Database{AdminURL: adminURL, Logins: logins}
	database.DB = database.As(t, grants.Runtime)
	return database
}

// Empty returns the administrator's URL of a database with no schema.
func Empty(t testing.TB) string {
	t.Helper()
	return currentServer(t).createFor(t, "")
}

// NewLogins names a fresh set of logins, for a test that provisions its own.
// Their roles are dropped when the package's tests end.
func NewLogins() schema.Logins { return current.newLogins() }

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
