package dbtest

import (
	"context"
	"os"
	"sync"
	"testing"
)

// sharedVariable describes, as JSON, a server that another process has started for all packages.
const sharedVariable = "DBTEST_SHARED_SERVER"

var (
	// shared is read before the tests start. Go's test cache records the variables that
	// running tests read, and this one differs in every run without changing any result.
	shared = os.Getenv(sharedVariable)

	// current is the server of this package's tests, once ready has been called.
	current server
	ready   = sync.OnceValue(func() error {
		// Reading this here keeps results from different engines apart in the test cache.
		externalURL := os.Getenv(externalVariable)
		if shared != "" {
			return current.join(context.Background(), shared)
		}
		return current.start(context.Background(), externalURL)
	})
)

// Main runs a package's tests and then removes what they made. Call it from TestMain.
//
// Under `make test`, all packages use one server. Otherwise the first test that needs
// a database starts a private PostgreSQL. FLEETLINE_TEST_DATABASE_URL names a server
// to use instead, as a user who may create databases and roles.
func Main(m *testing.M) {
	defer current.close()
	m.Run()
}

// MainWithOwnServer is Main for a package whose tests depend on the state of the whole
// server. A new replication slot, for example, waits for every open transaction on it.
func MainWithOwnServer(m *testing.M) {
	shared = ""
	Main(m)
}

// Share starts a server, and keeps it while run works. Test processes that
// have the given NAME=value setting in their environment use that server.
func Share(ctx context.Context, run func(setting string) error) error {
	var s server
	defer s.close()
	if err := s.start(ctx, os.Getenv(externalVariable)); err != nil {
		return err
	}
	description, err := s.describe()
	if err != nil {
		return err
	}
	return run(sharedVariable + "=" + description)
}

func currentServer(t testing.TB) *server {
	t.Helper()
	if err := ready(); err != nil {
		t.Fatalf("start the test database: %v", err)
	}
	return &current
}
