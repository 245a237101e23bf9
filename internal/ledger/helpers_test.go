package ledger_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/ledgerdb"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.MainWithOwnServer(m) }

var ann = scope.Caller{Tenant: scope.DefaultTenant, Project: "ops", Agent: "ann", Roles: []scope.Role{scope.Read}}

func newEvent(by scope.Caller, subject string, audience event.Audience) event.Event {
	noted := event.New(by, "thing.noted", subject, time.Now())
	noted.Audience = audience
	return noted
}

func commit(t testing.TB, db *store.DB, events ...event.Event) {
	t.Helper()
	if err := db.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error { return tx.Append(events...) }); err != nil {
		t.Fatal(err)
	}
}

// note commits an event of ann's project for each subject, one after another.
func note(t testing.TB, db *store.DB, subjects ...string) {
	t.Helper()
	for _, subject := range subjects {
		commit(t, db, newEvent(ann, subject, event.ForProject))
	}
}

func noteAtOnce(t testing.TB, db *store.DB, by scope.Caller, count int) {
	t.Helper()
	events := make([]event.Event, count)
	for i := range events {
		events[i] = newEvent(by, "bulk", event.ForProject)
	}
	commit(t, db, events...)
}

func notedSubjects(events []ledger.Event) []string {
	var subjects []string
	for _, event := range events {
		if event.Type == "thing.noted" {
			subjects = append(subjects, event.SubjectID)
		}
	}
	return subjects
}

func wantNoted(t *testing.T, events []ledger.Event, want ...string) {
	t.Helper()
	if got := notedSubjects(events); !slices.Equal(got, want) {
		t.Errorf("got events %q, want %q", got, want)
	}
}

func healthOf(t testing.TB, db *store.DB) ledger.Health {
	health, _ := (&ledger.Log{Store: ledgerdb.Store{DB: db}}).Health(t.Context())
	return health
}

func awaitMode(t testing.TB, db *store.DB, mode ledger.Mode) {
	t.Helper()
	apptest.Eventually(t, "the feed to be "+string(mode), func() bool { return healthOf(t, db).Mode == mode })
}

// wantWhole checks, as the administrator, that each event is sealed once, at positions with no gap, and that an audit agrees.
func wantWhole(t *testing.T, admin *store.DB, archive ledger.Archive) {
	t.Helper()
	written := dbtest.Value[int64](t, admin, `SELECT count(*) FROM outbox`)
	sealed := dbtest.Value[int64](t, admin, `SELECT count(DISTINCT event_id) FROM ledger_entries`)
	positions := dbtest.Value[int64](t, admin, `SELECT sum(last)::int8 FROM (SELECT max(position) AS last FROM ledger_entries GROUP BY tenant) ends`)
	if written == 0 || sealed != written || positions != written {
		t.Errorf("%d events were written and %d sealed, at %d positions", written, sealed, positions)
	}
	keys, err := admin.KeySet(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	reports, err := audit.Auditor{Store: app.AuditStore(admin), Archive: archive, Keys: keys}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, report := range reports {
		for _, finding := range report.Findings {
			t.Errorf("audit: %s", finding)
		}
	}
}

// follower collects what a WebSocket delivers.
type follower struct {
	mu     sync.Mutex
	events []ledger.Event
	pages  int
	ended  chan error
}

func follow(t *testing.T, reader client.Client, since string) *follower {
	t.Helper()
	f := &follower{ended: make(chan error, 1)}
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	go func() {
		f.ended <- reader.Follow(ctx, since, func(received client.EventPage) error {
			page, err := client.Decode[ledger.Page](wire.Marshal(received))
			f.mu.Lock()
			defer f.mu.Unlock()
			f.events, f.pages = append(f.events, page.Events...), f.pages+1
			return err
		})
	}()
	apptest.Eventually(t, "the first page", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.pages > 0
	})
	return f
}

// until returns all that has arrived, once that includes the event about subject.
func (f *follower) until(t *testing.T, subject string) (events []ledger.Event) {
	t.Helper()
	apptest.Eventually(t, "the stream to deliver "+subject, func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		events = slices.Clone(f.events)
		return slices.Contains(notedSubjects(events), subject)
	})
	return events
}

// beginLate writes an event and leaves its transaction open.
func beginLate(t *testing.T, db *store.DB, subject string) pgx.Tx {
	t.Helper()
	tx, err := db.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	_, err = tx.Exec(t.Context(), `WITH pending AS (INSERT INTO outbox_pending (event_id) VALUES ($1))
		INSERT INTO outbox (id, tenant, project, agent, audience, type, subject_id, occurred_at, facts, row_hashes)
		VALUES ($1, 'default', 'ops', 'ann', 'project', 'thing.noted', $2, now(), '{}', '{}')`, uuid.Must(uuid.NewV7()), subject)
	if err != nil {
		t.Fatal(err)
	}
	return tx
}
