package postgres

import (
	"context"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// stoppedCluster is made once, because copying is quicker than initdb.
var stoppedCluster string

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		return // nearly every test here starts a PostgreSQL of its own
	}
	var err error
	if stoppedCluster, err = os.MkdirTemp("", "fleetline-cluster-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(stoppedCluster)
	server, err := Start(context.Background(), Options{Dir: stoppedCluster, Progress: os.Stderr})
	if err == nil {
		err = server.Stop(context.Background())
	}
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

func copyOfCluster(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "copy")
	if output, err := exec.Command("cp", "-Rp", stoppedCluster, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return dir
}

func start(t *testing.T, dir string) *Server {
	t.Helper()
	server, err := Start(t.Context(), Options{Dir: dir, Progress: t.Output()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stop(t, server) })
	return server
}

func stop(t *testing.T, server *Server) {
	t.Helper()
	if err := server.Stop(context.Background()); err != nil {
		t.Error(err)
	}
}

// ask runs statements on a new connection and returns the last one's first value, if any.
func ask(t *testing.T, url, statements string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), statements).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one that says %q", err, words)
	}
}
