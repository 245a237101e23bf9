package ledger_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/run/local/postgres"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/ledgerdb"
	"github.com/fleetline/fleetline/internal/store/schema"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/cutproxy"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

const ownSlot = `FROM pg_replication_slots WHERE database = current_database()`

// withoutReplicationRights has the consumer open its stream under the runtime login.
func withoutReplicationRights(instance *apptest.Instance) func(*ledger.Consumer) {
	return func(consumer *ledger.Consumer) { consumer.Source = ledgerdb.Store{DB: instance.Database.DB}.Source() }
}

func TestALateCommitIsSealedAfterThoseThatOvertookIt(t *testing.T) {
	t.Parallel()
	for _, mode := range []ledger.Mode{ledger.Streaming, ledger.Polling} {
		t.Run(string(mode), func(t *testing.T) {
			instance := apptest.Start(t)
			db, reader := instance.Database.DB, instance.As(t, ann)
			if mode == ledger.Streaming {
				instance.StartFeed(t)
			} else {
				instance.StartFeed(t, withoutReplicationRights(instance))
			}
			awaitMode(t, db, mode)
			listener := follow(t, reader, "")

			late, abandoned := beginLate(t, db, "late"), beginLate(t, db, "rolled back")
			note(t, db, "first", "second")
			listener.until(t, "second")
			cursor := apptest.Get[ledger.Page](t, reader, "/v1/events").Cursor
			if err := errors.Join(abandoned.Rollback(t.Context()), late.Commit(t.Context())); err != nil {
				t.Fatal(err)
			}

			events := listener.until(t, "late")
			wantNoted(t, events, "first", "second", "late")
			wantNoted(t, apptest.Get[ledger.Page](t, reader, "/v1/events?since="+cursor).Events, "late")
			admin := instance.Database.Admin(t)
			if !dbtest.Value[bool](t, admin, `SELECT bool_and(e.committed_at = pg_xact_commit_timestamp(o.xmin) AND NOT e.commit_time_estimated)
				FROM ledger_entries e JOIN outbox o ON o.id = e.event_id`) {
				t.Error("an entry's commit time is not the database's")
			}
			wantWhole(t, admin, nil)
		})
	}
}

func TestWithoutReplicationRightsTheFeedSaysThatItPolls(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	instance.StartFeed(t, withoutReplicationRights(instance))
	awaitMode(t, instance.Database.DB, ledger.Polling)
	feed := apptest.Get[struct {
		Feed ledger.Health `json:"feed"`
	}](t, instance.Admin, "/health").Feed
	if feed.State != ledger.Live || !strings.Contains(feed.Notice, "no replication rights") {
		t.Errorf("got %+v", feed)
	}
}

func TestADroppedSlotLeadsToARescan(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	db, admin, reader := instance.Database.DB, instance.Database.Admin(t), instance.As(t, ann)
	feed := instance.StartFeed(t)
	awaitMode(t, db, ledger.Streaming)
	note(t, db, "before")
	feed.Stop()

	note(t, db, "only in the old slot")
	noteAtOnce(t, db, ann, 1200) // more than a batch
	dbtest.Exec(t, admin, `SELECT pg_drop_replication_slot(slot_name) `+ownSlot)
	note(t, db, "in no slot")
	listener := follow(t, reader, "")
	instance.StartFeed(t)
	awaitMode(t, db, ledger.Streaming)
	if backlog := healthOf(t, db).Backlog; backlog != 0 {
		t.Errorf("streaming began with %d events left behind", backlog)
	}

	// Now it goes from under a running consumer.
	apptest.Eventually(t, "the slot to be dropped", func() bool {
		_, err := admin.Pool.Exec(t.Context(), `SELECT pg_terminate_backend(active_pid, 5000), pg_drop_replication_slot(slot_name) `+ownSlot)
		return err == nil
	})
	note(t, db, "after")
	subjects := notedSubjects(listener.until(t, "after"))
	if len(subjects) != 1204 || subjects[1] != "only in the old slot" || subjects[1202] != "in no slot" {
		t.Errorf("got %d events, or got them out of order", len(subjects))
	}
	apptest.Eventually(t, "a new slot", func() bool { return dbtest.Value[int64](t, admin, `SELECT count(*) `+ownSlot+` AND active`) == 1 })
	wantWhole(t, admin, nil)
}

func TestTheSlotFollowsWALThatHasNoEvents(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	admin := instance.Database.Admin(t)
	instance.StartFeed(t)
	awaitMode(t, admin, ledger.Streaming)
	dbtest.Exec(t, admin, `CREATE TABLE filler AS SELECT generate_series(1, 1000)`)
	end := dbtest.Value[string](t, admin, `SELECT pg_current_wal_lsn()::text`)
	apptest.Eventually(t, "the slot to pass "+end, func() bool {
		return dbtest.Value[bool](t, admin, `SELECT confirmed_flush_lsn >= $1::pg_lsn `+ownSlot, end)
	})
}

func TestTheFeedOutlastsADatabaseCrash(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a PostgreSQL of its own")
	}
	t.Parallel()
	server, err := postgres.Start(t.Context(), postgres.Options{Dir: t.TempDir(), Settings: map[string]string{"track_commit_timestamp": "off"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop(context.Background()) })
	adminURL, logins := server.URL("postgres"), dbtest.NewLogins()
	if _, err := schema.Provision(t.Context(), adminURL, logins); err != nil {
		t.Fatal(err)
	}
	key, _ := signing.KeyFromSecret(signing.NewSecret(), signing.ForCheckpoints)
	consumer, err := app.NewFeed(t.Context(), app.FeedParts{
		DB: dbtest.Open(t, logins.URL(adminURL, grants.Feed)), Key: key,
		Archive: local.Archive(t.TempDir()), Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	if err != nil {
		t.Fatal(err)
	}
	before := dbtest.Open(t, adminURL)
	note(t, before, "rescanned")
	var running sync.WaitGroup
	running.Go(func() { consumer.Run(t.Context()) })
	t.Cleanup(running.Wait)
	awaitMode(t, before, ledger.Streaming)

	note(t, before, "one", "two", "three")
	crashed := server.PID()
	if err := syscall.Kill(crashed, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	apptest.Eventually(t, "the database to restart", func() bool { return server.PID() != crashed })
	after := dbtest.Open(t, adminURL)
	note(t, after, "four")
	apptest.Eventually(t, "the feed to stream again", func() bool {
		return healthOf(t, after).Backlog == 0 && dbtest.Value[bool](t, after, `SELECT coalesce(bool_or(active), false) `+ownSlot)
	})

	page, err := (&ledger.Log{Store: ledgerdb.Store{DB: after}}).Events(t.Context(), ann, "", 10)
	if err != nil {
		t.Fatal(err)
	}
	wantNoted(t, page.Events, "rescanned", "one", "two", "three", "four")
	if !dbtest.Value[bool](t, after, `SELECT commit_time_estimated FROM ledger_entries WHERE position = 1`) {
		t.Error("a commit time that the database did not keep is not marked as estimated")
	}
	wantWhole(t, after, consumer.Archiver.Archive)
}

func TestConnectionsCutAroundCommitSealNothingTwice(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	var commits atomic.Int64
	proxy, err := cutproxy.Start(instance.Database.URL(grants.Feed), func() cutproxy.Cut {
		return []cutproxy.Cut{cutproxy.Never, cutproxy.AfterCommit, cutproxy.BeforeCommit}[commits.Add(1)%3]
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	unreliable := ledgerdb.Store{DB: dbtest.Open(t, proxy.URL)}
	instance.StartFeed(t, func(consumer *ledger.Consumer) { consumer.Store = unreliable })
	for range 4 {
		note(t, instance.Database.DB, "a", "b")
		instance.AwaitFeed(t)
	}
	wantWhole(t, instance.Database.Admin(t), nil)
}

// freezingStore holds its consumer still at the moment of saving its first entries.
type freezingStore struct {
	ledger.FeedStore
	once         sync.Once
	frozen, thaw chan struct{}
	outcome      chan error
}

func (s *freezingStore) Save(ctx context.Context, lease ledger.Lease, batch ledger.Batch) (err error) {
	if len(batch.Entries) > 0 {
		s.once.Do(func() {
			close(s.frozen)
			<-s.thaw
			s.outcome <- s.FeedStore.Save(context.WithoutCancel(ctx), lease, batch)
		})
	}
	return s.FeedStore.Save(ctx, lease, batch)
}

func TestAFrozenConsumerIsReplacedAndFencedOut(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	db, admin := instance.Database.DB, instance.Database.Admin(t)
	listener := follow(t, instance.As(t, ann), "")
	freezer := &freezingStore{frozen: make(chan struct{}), thaw: make(chan struct{}), outcome: make(chan error, 1)}
	instance.StartFeed(t, func(consumer *ledger.Consumer) { freezer.FeedStore, consumer.Store = consumer.Store, freezer })
	thaw := sync.OnceFunc(func() { close(freezer.thaw) })
	t.Cleanup(thaw)
	awaitMode(t, db, ledger.Streaming)
	note(t, db, "in the frozen batch")
	<-freezer.frozen

	dbtest.Exec(t, admin, `UPDATE feed_lease SET heartbeat_at = heartbeat_at - interval '6 seconds'`)
	if health := healthOf(t, db); health.State != ledger.Stalled || health.Backlog == 0 || health.LagS <= 0 {
		t.Errorf("a frozen consumer shows as %+v", health)
	}
	// The frozen one still has the slot, so its successor must get by without.
	instance.StartFeed(t)
	note(t, db, "while frozen")
	listener.until(t, "while frozen")

	thaw()
	if err := <-freezer.outcome; !errors.Is(err, ledger.ErrLeaseLost) {
		t.Errorf("the replaced consumer's write gave %v", err)
	}
	awaitMode(t, db, ledger.Streaming)
	note(t, db, "after")
	wantNoted(t, listener.until(t, "after"), "in the frozen batch", "while frozen", "after")
	wantWhole(t, admin, nil)
}

func TestTwoConsumersUnderLoadSealEachEventOnce(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	db, admin := instance.Database.DB, instance.Database.Admin(t)
	instance.StartFeed(t)
	instance.StartFeed(t)
	loading, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for _, tenant := range []string{"default", "other"} {
		writer := ann
		writer.Tenant = tenant
		writers.Go(func() {
			for ; loading.Err() == nil; time.Sleep(2 * time.Millisecond) {
				noteAtOnce(t, db, writer, 2)
			}
		})
	}
	// Ageing the heartbeat makes the two take the lease from each other.
	apptest.Eventually(t, "five changes of leader", func() bool {
		dbtest.Exec(t, admin, `UPDATE feed_lease SET heartbeat_at = now() - interval '1 minute'`)
		return dbtest.Value[int64](t, admin, `SELECT fence FROM feed_lease`) > 5
	})
	stop()
	writers.Wait()
	instance.AwaitFeed(t)
	wantWhole(t, admin, nil)
}

func TestStoppingDrainsAndFreesTheLease(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	db := instance.Database.DB
	feed := instance.StartFeed(t)
	awaitMode(t, db, ledger.Streaming)
	if health := healthOf(t, db); health.State != ledger.Live {
		t.Errorf("a quiet feed shows as %+v", health)
	}
	apptest.Book(t, instance.Agent(t, "ops", "ann"))
	feed.Stop()
	if health := healthOf(t, db); health.State != ledger.Stopped || health.Backlog != 0 || health.ArchiveBacklog != 0 {
		t.Errorf("after a drain the feed shows as %+v", health)
	}
	if !dbtest.Value[bool](t, db, `SELECT bool_and(archived_size = size) FROM ledger_heads`) {
		t.Error("the last checkpoint was not archived")
	}
}

func TestAnEventRuinedBeforeSealingStopsNoOther(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	db, admin, reader := instance.Database.DB, instance.Database.Admin(t), instance.As(t, ann)
	first := instance.StartFeed(t)
	awaitMode(t, db, ledger.Streaming)
	first.Stop()

	note(t, db, "garbled", "deleted", "sound")
	dbtest.Exec(t, admin, `UPDATE outbox SET facts = '{' WHERE subject_id = 'garbled'`)
	dbtest.Exec(t, admin, `DELETE FROM outbox WHERE subject_id = 'deleted'`)
	instance.StartFeed(t)
	instance.AwaitFeed(t)
	wantNoted(t, apptest.Events(t, reader), "sound")
}

func TestTheFeedsLoginCannotReadWhatCanBeErased(t *testing.T) {
	t.Parallel()
	feed := dbtest.New(t).As(t, grants.Feed)
	for _, table := range []string{"claim_reasons", "claim_contents", "idempotency_keys"} {
		if _, err := feed.Pool.Exec(t.Context(), `SELECT * FROM `+table); !store.IsDenied(err) {
			t.Errorf("reading %s gave %v", table, err)
		}
	}
}

func TestAnEventThatTheStreamOmitsIsSealedOnceOverdue(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	db, admin := instance.Database.DB, instance.Database.Admin(t)
	instance.StartFeed(t)
	awaitMode(t, db, ledger.Streaming)
	dbtest.Exec(t, admin, `ALTER PUBLICATION fleetline_outbox SET (publish = 'delete')`)
	note(t, db, "omitted")
	dbtest.Exec(t, admin, `UPDATE outbox_pending SET written_at = now() - interval '1 minute'`)
	instance.AwaitFeed(t)
	wantWhole(t, admin, nil)
}
