package postgres

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
)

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

func TestNewCluster(t *testing.T) {
	url := start(t, t.TempDir()).URL("postgres")
	for query, want := range map[string]string{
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
