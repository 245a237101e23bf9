package ledgerdb

import (
	"errors"
	"maps"
	"math"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestAQuietProjectsPageDoesNotReadABusyOnesEntries(t *testing.T) {
	admin := dbtest.New(t).Admin(t)
	dbtest.Exec(t, admin, `
		INSERT INTO outbox SELECT md5(n::text)::uuid, 't', CASE WHEN n % 5000 = 0 THEN 'quiet' ELSE 'busy' END,
			'a', 'project', 'x', n, now(), '{}', '{}' FROM generate_series(1, 20000) n;
		INSERT INTO ledger_entries SELECT 't', subject_id::int8, id, project, '', now(), false, '' FROM outbox;
		ANALYZE outbox, ledger_entries`)
	explained := dbtest.Value[[]byte](t, admin, `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) `+selectEntriesFor, "t", 0, 20000, 100, "quiet", "a", 0)
	var plans []struct {
		Plan struct {
			Rows float64 `json:"Actual Rows"`
			Hit  int     `json:"Shared Hit Blocks"`
			Read int     `json:"Shared Read Blocks"`
		}
	}
	if err := wire.Unmarshal(explained, &plans); err != nil {
		t.Fatal(err)
	}
	if plan := plans[0].Plan; plan.Rows != 4 || plan.Hit+plan.Read > 50 {
		t.Errorf("%v rows took %d blocks:\n%s", plan.Rows, plan.Hit+plan.Read, explained)
	}
}

func TestAHistoryRowHashesTheSameWhenReadBack(t *testing.T) {
	admin := dbtest.New(t).Admin(t)
	dbtest.Exec(t, admin, `CREATE TABLE samples (tenant text, event_id uuid, id int8,
		words text, amount float8, moment timestamptz, other uuid, bytes bytea, numbers int8[], labels text[], flag bool)`)
	samples := store.History{Table: "samples", Key: []string{"id"},
		Columns: []string{"words", "amount", "moment", "other", "bytes", "numbers", "labels", "flag"}}
	local := time.Date(2027, 1, 5, 10, 0, 0, 123456789, time.FixedZone("", 7200))
	rows := [][]any{
		{1, "naïve <b> 🦀", 0.1, local, uuid.New(), []byte{0xff, 0}, []int64{math.MaxInt64}, []scope.Role{scope.Read}, true},
		{2, wire.Raw(`{"a": 1}`), 3, &local, new(uuid.New()), []byte("text"), []int{}, []string{""}, false},
		{3, (*string)(nil), nil, (*time.Time)(nil), nil, []byte(nil), []int64(nil), nil, nil},
	}
	written := event.New(scope.Caller{Tenant: "t"}, "samples.taken", "1", local)
	insert := func(tx *store.Tx) error {
		for _, row := range rows {
			if err := samples.Insert(tx, "t", written.ID, row...); err != nil {
				return err
			}
		}
		return nil
	}
	if admin.Transact(t.Context(), store.TxOptions{}, insert) == nil {
		t.Error("rows were committed without their event")
	}
	if err := admin.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error { return errors.Join(tx.Append(written), insert(tx)) }); err != nil {
		t.Fatal(err)
	}

	var vouched, found map[string]string
	err := AuditStore{Store: Store{DB: admin}, Histories: []store.History{samples}}.EachWrite(t.Context(), "t", func(write audit.Write) error {
		vouched, found = write.Recorded, map[string]string{}
		for _, row := range write.Found {
			found[row.Name] = row.SHA256
		}
		return nil
	})
	if err != nil || len(found) != len(rows) || !maps.Equal(vouched, found) {
		t.Errorf("wrote %v, read %v (%v)", vouched, found, err)
	}
}
