package ledgerdb

import (
	"errors"
	"testing"

	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.MainWithOwnServer(m) }

func cursorOf(t *testing.T, source ledger.Source, from string) string {
	t.Helper()
	stream, err := source.Open(t.Context(), from)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	return stream.Cursor()
}

func slotCount(t *testing.T, db *store.DB) int64 {
	return dbtest.Value[int64](t, db, `SELECT count(*) FROM pg_replication_slots WHERE database = current_database()`)
}

func TestASlotThatRetainsTooMuchIsDropped(t *testing.T) {
	database := dbtest.New(t)
	source := slotSource{db: database.As(t, grants.Feed), maxRetainedBytes: maxRetainedWALBytes}
	cursor := cursorOf(t, source, "")
	dbtest.Exec(t, database.Admin(t), `CREATE TABLE filler AS SELECT generate_series(1, 10000)`)
	cursorOf(t, source, cursor)

	source.maxRetainedBytes = 100_000
	if _, err := source.Open(t.Context(), cursor); !errors.Is(err, ledger.ErrCursorLost) || slotCount(t, source.db) != 0 {
		t.Errorf("over the cap: %v, with %d slots left", err, slotCount(t, source.db))
	}
}

func TestASlotMadeAfterTheCursorIsNotResumed(t *testing.T) {
	source := Store{DB: dbtest.New(t).As(t, grants.Feed)}.Source()
	old := cursorOf(t, source, "")
	cursorOf(t, source, "")
	if _, err := source.Open(t.Context(), old); !errors.Is(err, ledger.ErrCursorLost) {
		t.Errorf("got %v", err)
	}
}

func TestDatabasesOnOneServerHaveTheirOwnSlots(t *testing.T) {
	for range 2 {
		feed := dbtest.New(t).As(t, grants.Feed)
		stream, err := Store{DB: feed}.Source().Open(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		defer stream.Close()
		if count := slotCount(t, feed); count != 1 {
			t.Errorf("the database has %d slots", count)
		}
	}
}
