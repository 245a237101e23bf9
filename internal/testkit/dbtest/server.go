package dbtest

import (
	"context"
	"crypto/rand"
	"encoding/json"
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

const externalVariable = "FLEETLINE_TEST_DATABASE_URL"

// privateSettings suit a server that holds nothing of value and serves many tests at once.
var privateSettings = map[string]string{
	"fsync": "off", "full_page_writes": "off",
	"max_connections": "600", "max_replication_slots": "64", "max_wal_senders": "64",
}

// server is a database server that is ready for tests. Its exported fields are what other processes need to join it.
type server struct {
	AdminURL string
	Logins   schema.Logins
	// Template is the migrated database that tests copy. It is empty on an engine that cannot copy one.
	Template string

	admin    *store.DB
	mu       sync.Mutex
	cleanups []func()
}

// start prepares the server at externalURL, or a private one if that is empty.
func (s *server) start(ctx context.Context, externalURL string) (err error) {
	if s.AdminURL = externalURL; externalURL == "" {
		if s.AdminURL, err = s.startPrivate(ctx); err != nil {
			return err
		}
	}
	if err := s.connect(ctx); err != nil {
		return err
	}
	s.Logins = s.newLogins()
	s.onClose(s.dropDatabases)
	template := s.databaseName("template")
	if err := s.create(ctx, template, ""); err != nil {
		return err
	}
	if _, err := schema.Provision(ctx, s.urlOf(template), s.Logins); err != nil {
		return err
	}
	if s.admin.Engine == store.Postgres {
		s.Template = template
	}
	return schema.EnableCeremony(ctx, s.AdminURL, s.Logins, time.Now().Add(12*time.Hour))
}

func (s *server) startPrivate(ctx context.Context) (adminURL string, err error) {
	dir, err := os.MkdirTemp("", "fleetline-test-")
	if err != nil {
		return "", err
	}
	s.onClose(func() { _ = os.RemoveAll(dir) })
	private, err := postgres.Start(ctx, postgres.Options{Dir: dir, Progress: os.Stderr, Settings: privateSettings})
	if err != nil {
		return "", fmt.Errorf("start PostgreSQL: %w", err)
	}
	s.onClose(func() { _ = private.Stop(context.Background()) })
	return private.URL("postgres"), nil
}

func (s *server) describe() (string, error) {
	description, err := json.Marshal(s)
	return string(description), err
}

// join connects to a server that another process has described.
func (s *server) join(ctx context.Context, description string) error {
	if err := json.Unmarshal([]byte(description), s); err != nil {
		return fmt.Errorf("read %s: %w", sharedVariable, err)
	}
	return s.connect(ctx)
}

func (s *server) connect(ctx context.Context) (err error) {
	if s.admin, err = store.Open(ctx, s.AdminURL); err == nil {
		s.onClose(s.admin.Close)
	}
	return err
}

func (s *server) onClose(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *server) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func (s *server) newLogins() schema.Logins {
	logins := schema.Logins{Prefix: "test_" + randomName(), Passwords: map[grants.Identity]string{}}
	for _, identity := range grants.Identities() {
		logins.Passwords[identity] = rand.Text()
	}
	s.onClose(func() {
		for _, identity := range grants.Identities() {
			_, _ = s.admin.Pool.Exec(context.Background(), "DROP ROLE IF EXISTS "+logins.User(identity))
		}
	})
	return logins
}

// databaseName gives all of a run's databases one prefix, by which dropDatabases finds them.
func (s *server) databaseName(suffix string) string { return s.Logins.Prefix + "_" + suffix }

// createFor returns the administrator's URL of a database that is dropped when the test ends.
func (s *server) createFor(t testing.TB, template string) string {
	t.Helper()
	name := s.databaseName(randomName())
	if err := s.create(t.Context(), name, template); err != nil {
		t.Fatalf("create the test database: %v", err)
	}
	t.Cleanup(func() {
		if err := s.drop(name); err != nil {
			t.Errorf("drop the test database: %v", err)
		}
	})
	return s.urlOf(name)
}

func (s *server) create(ctx context.Context, name, template string) error {
	statement := "CREATE DATABASE " + name
	if template != "" {
		// The default strategy writes the whole copy to the WAL, which every running feed would have to read.
		statement += " TEMPLATE " + template + " STRATEGY FILE_COPY"
	}
	_, err := s.admin.Pool.Exec(ctx, statement)
	return err
}

func (s *server) drop(name string) error {
	option := " WITH (FORCE)"
	if s.admin.Engine == store.Cockroach {
		option = " CASCADE"
	}
	_, err := s.admin.Pool.Exec(context.Background(), "DROP DATABASE IF EXISTS "+name+option)
	return err
}

// dropDatabases removes the templates, and whatever a test that crashed has left.
func (s *server) dropDatabases() {
	names, _ := store.All(context.Background(), s.admin, pgx.RowTo[string],
		`SELECT datname::text FROM pg_database WHERE datname LIKE $1`, s.databaseName("%"))
	for _, name := range names {
		_ = s.drop(name)
	}
}

func (s *server) urlOf(database string) string {
	parsed, _ := url.Parse(s.AdminURL)
	parsed.Path = "/" + database
	return parsed.String()
}

func randomName() string { return strings.ToLower(rand.Text()[:12]) }
