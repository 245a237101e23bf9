package schema_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/fleetline/fleetline/internal/store/schema"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/migrations"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestMigratorsAtOnceApplyEachStepOnce(t *testing.T) {
	db := dbtest.Open(t, dbtest.Empty(t))
	if _, err := schema.Check(t.Context(), db); err == nil || !strings.Contains(err.Error(), "fleetline migrate") {
		t.Errorf("an empty database gave %v", err)
	}
	var applied atomic.Int64
	var migrators errgroup.Group
	for range 4 {
		migrators.Go(func() error {
			names, err := schema.Migrate(t.Context(), db)
			applied.Add(int64(len(names)))
			return err
		})
	}
	if err := migrators.Wait(); err != nil {
		t.Fatal(err)
	}
	known, _ := migrations.For(string(db.Engine))
	version, err := schema.Check(t.Context(), db)
	if err != nil || version != known[len(known)-1].Version || int(applied.Load()) != len(known) {
		t.Errorf("version %d, error %v; %d of %d steps applied", version, err, applied.Load(), len(known))
	}
}

func TestServingNeedsAnUnbrokenPrefix(t *testing.T) {
	const later = `INSERT INTO schema_migrations (version, name, additive) SELECT max(version) + `
	for change, want := range map[string]string{
		later + `1, 'later', true FROM schema_migrations`:                                            "",
		later + `1, 'later', false FROM schema_migrations`:                                           "upgrade Fleetline",
		later + `2, 'later', true FROM schema_migrations`:                                            "gap before later",
		`DELETE FROM schema_migrations WHERE version = 1`:                                            "where 0001_extensions belongs",
		`DELETE FROM schema_migrations WHERE version = (SELECT max(version) FROM schema_migrations)`: "fleetline migrate",
	} {
		database := dbtest.New(t)
		dbtest.Exec(t, database.Admin(t), change)
		_, err := schema.Check(t.Context(), database.DB)
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("after %s: got %v, want %q", change, err, want)
		}
	}
}
