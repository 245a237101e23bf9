package lifecycle

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/run/local/postgres"
)

func TestAcknowledgedWritesSurviveEitherKill(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	first := m.up()
	if file, err := os.Stat(m.dir.Path("connection.json")); err != nil || file.Mode().Perm() != 0o600 {
		t.Errorf("connection.json is %v, %v; want mode 0600", file, err)
	}
	m.refused("another Fleetline is running", "up", "--no-demo")

	key := issueKey(t, first.Connection)
	killed := m.postgresPID()
	if killed == 0 {
		t.Fatal("PostgreSQL is not running")
	}
	must(t, syscall.Kill(killed, syscall.SIGKILL))
	eventually(t, "a new PostgreSQL", func() bool { return !slices.Contains([]int{0, killed}, m.postgresPID()) })
	eventually(t, "the same instance to serve again", func() bool { return keyWorks(t, first.URL, key) })

	key = issueKey(t, first.Connection)
	must(t, first.process.Kill())
	if <-first.ended == nil {
		t.Fatal("the instance was not killed")
	}
	m.refused("nothing is serving", "health")
	second := m.up()
	if !keyWorks(t, second.URL, key) || second.Key != first.Key {
		t.Error("a key did not survive the kill")
	}
	m.ok("status")

	database := m.postgresPID()
	m.ok("down")
	must(t, <-second.ended)
	if syscall.Kill(database, 0) == nil {
		t.Error("PostgreSQL outlived down")
	}
}

func TestRacingClientsStartOneInstance(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	m := newMachine(t, "FLEETLINE_LISTEN="+taken.Addr().String())
	m.refused("is in use by another program", "up", "--no-demo")

	progress := make([]string, 4)
	var clients sync.WaitGroup
	for i := range progress {
		clients.Go(func() {
			var err error
			if progress[i], err = m.ensure(); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	starts := strings.Count(strings.Join(progress, ""), "Starting Fleetline in the background")
	if starts != 1 {
		t.Errorf("%d clients started an instance, want 1", starts)
	}

	background, _, err := m.dir.Running()
	must(t, err)
	key := issueKey(t, background)
	must(t, taken.Close())
	if successor := m.up(); !keyWorks(t, successor.URL, key) {
		t.Error("the foreground instance did not take over the background one's data")
	}
}

func TestFailedBackgroundStartSaysWhy(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "FLEETLINE_DATABASE_URL=not a URL")
	if progress, err := m.ensure(); err == nil || !strings.Contains(progress, "the database URL is not valid") {
		t.Errorf("got %v after %q, want a failure and its cause", err, progress)
	}
	m.refused("is for the embedded database", "backup")
}

func TestMigrateTwiceAtOnce(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	appliers := 0
	for _, run := range m.together(2, "migrate", "--json") {
		if len(decode[struct{ Applied []string }](t, run.stdout).Applied) > 0 {
			appliers++
		}
	}
	if appliers != 1 {
		t.Errorf("%d runs applied migrations, want 1", appliers)
	}
	m.refused("nothing is serving", "health")
}

func TestRestoredInstanceKeepsItsKeys(t *testing.T) {
	t.Parallel()
	source, target := newMachine(t), newMachine(t)
	original := source.up()
	before := issueKey(t, original.Connection)
	backup := source.dir.Path("..", "fleet.zip")
	source.ok("backup", backup)
	after := issueKey(t, original.Connection)
	keys, err := client.New(original.URL, original.Key).ListKeys(t.Context(), client.ListKeysOptions{})
	must(t, err)
	revokedSince, issuedSince := keys.Keys[1].ID, keys.Keys[2].ID
	source.ok("keys", "revoke", revokedSince)

	source.refused("never overwrites", "restore", backup)
	said := target.ok("restore", backup, "--as-taken").stdout
	if !strings.Contains(said, "revoked is back") || !strings.Contains(said, revokedSince) || strings.Contains(said, issuedSince) {
		t.Errorf("restore said:\n%s", said)
	}
	restored := target.up()
	if restored.Key != original.Key || !keyWorks(t, restored.URL, before) || keyWorks(t, restored.URL, after) {
		t.Error("the restored API keys are not those of the backup's instant")
	}
	// A new signing key would have been published beside the old one.
	if got, want := publicKeys(t, restored.URL), publicKeys(t, original.URL); got != want {
		t.Errorf("the restored signing keys are %s, want %s", got, want)
	}
}

func publicKeys(t *testing.T, url string) string {
	t.Helper()
	keys, err := client.New(url, "").Send(t.Context(), http.MethodGet, "/.well-known/jwks.json", nil)
	must(t, err)
	return string(keys)
}

func TestExternalDatabase(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("starts a PostgreSQL of its own")
	}
	server, err := postgres.Start(t.Context(), postgres.Options{Dir: t.TempDir()})
	must(t, err)
	defer func() { must(t, server.Stop(t.Context())) }()

	t.Run("two instances share an administrator's URL", func(t *testing.T) {
		setting := "FLEETLINE_DATABASE_URL=" + server.URL("postgres")
		one, other := newMachine(t, setting), newMachine(t, setting)
		one.together(2, "migrate")
		a, b := one.up(), other.up()
		if !keyWorks(t, a.URL, issueKey(t, b.Connection)) || one.dir.HasDatabase() {
			t.Error("the instances are not on the one external database")
		}
	})

	t.Run("an owner who may not create roles", func(t *testing.T) {
		execute(t, server.URL("postgres"), "CREATE ROLE tenant LOGIN PASSWORD 'secret'")
		execute(t, server.URL("postgres"), "CREATE DATABASE hosted OWNER tenant")
		address, err := url.Parse(server.URL("hosted"))
		must(t, err)
		address.User = url.UserPassword("tenant", "secret")
		m := newMachine(t, "FLEETLINE_DATABASE_URL="+address.String())
		m.refused("CREATE EXTENSION vector", "migrate")

		execute(t, server.URL("hosted"), "CREATE EXTENSION vector")
		if instance := m.up(); !keyWorks(t, instance.URL, issueKey(t, instance.Connection)) {
			t.Error("a new key does not work")
		}
	})
}

func execute(t *testing.T, url, statement string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), statement)
	must(t, err)
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	if version, flag := m.ok("version").stdout, m.ok("--version").stdout; version != flag || !strings.Contains(version, "go1.") {
		t.Errorf("version says %q and --version says %q", version, flag)
	}
	if offered := m.ok("__complete", "rest").stdout; !strings.HasPrefix(offered, "restore\t") {
		t.Errorf("completing `rest` offers %q", offered)
	}
	m.refused("bash", "completion", "cmd.exe")
}
