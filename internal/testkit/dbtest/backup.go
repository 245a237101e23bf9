package dbtest

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/run/local/postgres"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/schema"
	"github.com/fleetline/fleetline/internal/testkit/binarytest"
)

// Backup is a file that `fleetline backup` wrote.
type Backup struct {
	// Files holds the data directory's files, such as keys/admin and archive/receipts/ID.json.
	Files fs.FS

	contents fs.FS
	id       string
}

// Format1 returns the backup that was recorded with the release of storage format 1.
func Format1(t testing.TB) Backup {
	t.Helper()
	return ReadBackup(t, binarytest.InModule(t, "internal/run/local/lifecycle/testdata/format-1/backup.zip"))
}

// Format1Writes returns a larger backup by the same release. It holds one or more of each
// idempotent write, listed in writes.json beside it, and these tenants besides the default one:
// signed has a signed rulebook, and chose-v1, chose-v2 and came-back have each set a detector.
// Its keys were made for the tests and guard nothing. Never edit it.
func Format1Writes(t testing.TB) Backup {
	t.Helper()
	return ReadBackup(t, binarytest.InModule(t, "internal/testkit/dbtest/testdata/format-1-writes/backup.zip"))
}

// ReadBackup reads the backup at path.
func ReadBackup(t testing.TB, path string) Backup {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	contents, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	files, err := fs.Sub(contents, "files")
	if err != nil {
		t.Fatal(err)
	}
	return Backup{Files: files, contents: contents, id: fmt.Sprintf("%.6x", sha256.Sum256(content))}
}

// Restore returns the backup's database with today's migrations applied. It is dropped when the test ends.
// The first call on a server loads the backup into a template, and later ones only copy that.
func (b Backup) Restore(t testing.TB) *Database {
	t.Helper()
	s := currentServer(t)
	if s.admin.Engine != store.Postgres {
		t.Skip("a backup of the embedded database only restores into PostgreSQL")
	}
	template := s.databaseName("backup_" + b.id)
	if err := s.ensureTemplate(t.Context(), template, b); err != nil {
		t.Fatalf("load the backup: %v", err)
	}
	return connect(t, s.createFor(t, template), s.Logins)
}

func (s *server) ensureTemplate(ctx context.Context, template string, backup Backup) error {
	// The lock keeps out other packages' tests until this connection closes.
	conn, err := pgx.Connect(ctx, s.AdminURL)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtext($1))`, s.Template); err != nil {
		return err
	}
	var exists bool
	err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)`, template).Scan(&exists)
	if err != nil || exists {
		return err
	}
	if err = s.create(ctx, template, ""); err == nil {
		err = s.load(ctx, template, backup)
	}
	if err != nil {
		_ = s.drop(template) // a later test must not copy half of it
	}
	return err
}

// load restores the dump as this server's migrator, who then owns the tables, and upgrades it.
func (s *server) load(ctx context.Context, database string, backup Backup) error {
	adminURL := s.urlOf(database)
	conn, err := pgx.Connect(ctx, adminURL)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	_, err = conn.Exec(ctx, fmt.Sprintf(`CREATE EXTENSION vector; GRANT CREATE ON SCHEMA public TO %[1]s; GRANT CREATE ON DATABASE %[2]s TO %[1]s`,
		s.Logins.User(grants.Migrator), database))
	if err != nil {
		return err
	}
	dump, err := backup.contents.Open("database.dump")
	if err != nil {
		return err
	}
	defer dump.Close()
	if err := postgres.LoadAsOwner(ctx, s.Logins.URL(adminURL, grants.Migrator), dump); err != nil {
		return err
	}
	_, err = schema.Provision(ctx, adminURL, s.Logins)
	return err
}
