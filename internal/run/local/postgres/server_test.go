package postgres

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func TestNewClusterAfterInterruptedAttempt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `it's "my" dätä $HOME`, strings.Repeat("long", 50))
	write(t, filepath.Join(dir, unfinishedDir, "PG_VERSION"), "18\n")
	write(t, filepath.Join(dir, passwordFile), "")

	url := start(t, dir).URL("postgres")
	for query, want := range map[string]string{
		"SELECT count(error) FROM pg_file_settings": "0",
		"SHOW fsync":            "on",
		"SHOW listen_addresses": "127.0.0.1",
		"SHOW wal_level":        "logical",
		"SELECT lower('ÉΣ')":    "éσ",
		"CREATE EXTENSION vector; SELECT '[3,0]'::halfvec <-> '[0,4]'": "5",
	} {
		if got := ask(t, url, query); got != want {
			t.Errorf("%s = %q, want %q", query, got, want)
		}
	}
}

func TestPasswordIsRequired(t *testing.T) {
	config, err := pgx.ParseConfig(start(t, copyOfCluster(t)).URL("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	config.Password = "wrong"
	_, err = pgx.ConnectConfig(t.Context(), config)
	wantError(t, err, "password authentication failed")
}

func TestKilledServerComesBackOnItsPort(t *testing.T) {
	server := start(t, copyOfCluster(t))
	url, killed := server.URL("postgres"), server.PID()
	ask(t, url, "CREATE TABLE kept AS SELECT 'acknowledged'")

	if err := syscall.Kill(killed, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	for server.PID() == killed {
		time.Sleep(pollInterval)
	}
	if got := ask(t, url, "TABLE kept"); got != "acknowledged" {
		t.Errorf("after the restart the table holds %q", got)
	}
}

func TestServerWithoutOwnerIsReplaced(t *testing.T) {
	dir := copyOfCluster(t)
	orphan := start(t, dir)
	ask(t, orphan.URL("postgres"), "CREATE TABLE kept AS SELECT 'acknowledged'")
	_, err := Start(t.Context(), Options{Dir: dir})
	wantError(t, err, "in use by another process")

	// All that the owner's death does where there is no parent-death signal.
	orphan.stopSupervising()
	<-orphan.supervised
	if err := orphan.owner.Unlock(); err != nil {
		t.Fatal(err)
	}

	if start(t, dir).PID() == orphan.PID() {
		t.Error("the orphan is still serving")
	}
	if got := ask(t, orphan.URL("postgres"), "TABLE kept"); got != "acknowledged" {
		t.Errorf("at the old URL the table holds %q", got)
	}
}

func TestStopOrphan(t *testing.T) {
	dir := copyOfCluster(t)
	orphan := start(t, dir)
	orphan.stopSupervising()
	<-orphan.supervised

	if err := StopOrphan(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	_, err := pgx.Connect(t.Context(), orphan.URL("postgres"))
	wantError(t, err, "connection refused")
}

func TestStalePIDIsNeverSignalled(t *testing.T) {
	// The hardest bystander to tell apart is another PostgreSQL.
	bystander := start(t, copyOfCluster(t))
	pid := bystander.PID()
	dir := copyOfCluster(t)
	write(t, filepath.Join(dir, dataDir, statusFile), fmt.Sprintf("%d\n%s\n1700000000\n5432\n\n\n\nready\n", pid, dir))

	ask(t, start(t, dir).URL("postgres"), "SELECT 1")
	ask(t, bystander.URL("postgres"), "SELECT 1")
	if bystander.PID() != pid {
		t.Error("the bystander was stopped")
	}
}

func TestTakenPortIsGivenUp(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dir := copyOfCluster(t)
	write(t, filepath.Join(dir, portFile), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))

	ask(t, start(t, dir).URL("postgres"), "SELECT 1")
}

func TestFailedStartSaysWhy(t *testing.T) {
	dir := copyOfCluster(t)
	_, err := Start(t.Context(), Options{Dir: dir, Settings: map[string]string{"no_such_setting": "1"}})
	wantError(t, err, "no_such_setting")

	write(t, filepath.Join(dir, dataDir, "PG_VERSION"), "15\n")
	_, err = Start(t.Context(), Options{Dir: dir})
	wantError(t, err, `made by PostgreSQL "15"`)
}

// Root runs PostgreSQL as nobody where user namespaces are forbidden; anyone else, as themselves.
func TestWithoutUserNamespaces(t *testing.T) {
	dir := copyOfCluster(t)
	usual := chooseAccount
	t.Cleanup(func() { chooseAccount = usual })
	chooseAccount = func(context.Context) account {
		if os.Geteuid() == 0 {
			return nobody
		}
		return ownAccount
	}
	if err := os.Chmod(filepath.Dir(dir), 0o700); err != nil {
		t.Fatal(err)
	}
	ask(t, start(t, dir).URL("postgres"), "CREATE EXTENSION vector")
	ask(t, start(t, filepath.Join(t.TempDir(), "new")).URL("postgres"), "CREATE EXTENSION vector")
}
