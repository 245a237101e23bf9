package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/testkit/cutproxy"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// newTickets returns a database with a table in which each writer takes the next number.
func newTickets(t *testing.T) (*dbtest.Database, *store.DB) {
	database := dbtest.New(t)
	db := database.Admin(t)
	dbtest.Exec(t, db, `CREATE TABLE tickets (number int8 NOT NULL)`)
	return database, db
}

func takeTicket(ctx context.Context, tx *store.Tx) (int64, error) {
	number, _, err := store.One(ctx, tx, pgx.RowTo[int64], `SELECT count(*) + 1 FROM tickets`)
	tx.Write(`INSERT INTO tickets VALUES ($1)`, number)
	return number, err
}

type ticket struct {
	once.Flag
	Number int64 `json:"number"`
}

func takeTicketOnce(ctx context.Context, db *store.DB, key, input string) (ticket, error) {
	request, err := once.NewRequest(scope.Caller{Tenant: "t", Project: "p", Agent: "a"}, key, "take", input)
	if err != nil {
		return ticket{}, err
	}
	return once.Do(ctx, db, request, func() (taken ticket, err error) {
		err = db.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
			if taken.Number, err = takeTicket(ctx, tx); err != nil {
				return err
			}
			return tx.SaveReply(request, taken)
		})
		return taken, err
	})
}

func countTickets(t *testing.T, db *store.DB) int64 {
	return dbtest.Value[int64](t, db, `SELECT count(*) FROM tickets`)
}

func TestTheLoserOfARaceRunsAgain(t *testing.T) {
	_, db := newTickets(t)
	var bothHaveRead sync.WaitGroup
	bothHaveRead.Add(2)
	var retries atomic.Int64
	var writers errgroup.Group
	for range 2 {
		writers.Go(func() error {
			return db.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
				_, err := takeTicket(t.Context(), tx)
				if tx.Retries == 0 {
					bothHaveRead.Done()
					bothHaveRead.Wait()
				} else {
					retries.Add(1)
				}
				return err
			})
		})
	}
	if err := writers.Wait(); err != nil {
		t.Fatal(err)
	}
	if sum := dbtest.Value[int64](t, db, `SELECT sum(number)::int8 FROM tickets`); sum != 1+2 || retries.Load() == 0 {
		t.Errorf("the tickets sum to %d after %d retries", sum, retries.Load())
	}
}

func TestLosingARaceDoesNotCostAWriteItsPlan(t *testing.T) {
	database, _ := newTickets(t)
	db, err := store.Open(t.Context(), database.AdminURL, func(config *pgxpool.Config) { config.MaxConns = 1 })
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	const insert, losses = `INSERT INTO tickets VALUES ($1)`, 3
	err = db.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
		if tx.Write(insert, 1); tx.Retries < losses {
			tx.Write(`DO $$ BEGIN RAISE serialization_failure; END $$`)
		}
		return nil
	})
	uses := dbtest.Value[int](t, db, `SELECT max(generic_plans + custom_plans) FROM pg_prepared_statements WHERE statement = $1`, insert)
	if err != nil || uses != losses {
		t.Errorf("the prepared write served %d of %d reruns: %v", uses, losses, err)
	}
}

func TestACrowdOnOneNameAllGetThrough(t *testing.T) {
	_, db := newTickets(t)
	const crowd = 100
	var writers errgroup.Group
	for n := range crowd {
		// Overlapping names, given in different orders, must not deadlock.
		names := []string{fmt.Sprint(n % 3), "tickets", fmt.Sprint(n % 5)}
		writers.Go(func() error {
			return db.Transact(t.Context(), store.TxOptions{QueueOn: names}, func(tx *store.Tx) error {
				_, err := takeTicket(t.Context(), tx)
				return err
			})
		})
	}
	if err := writers.Wait(); err != nil {
		t.Fatal(err)
	}
	if distinct := dbtest.Value[int64](t, db, `SELECT count(DISTINCT number) FROM tickets`); distinct != crowd {
		t.Errorf("%d writers took %d different tickets", crowd, distinct)
	}
}

func TestFailedWorkWritesNothing(t *testing.T) {
	_, db := newTickets(t)
	refusal := errors.New("refused")
	for want, finish := range map[error]func(*store.Tx) error{
		refusal: func(*store.Tx) error { return refusal },
		pgx.ErrTxCommitRollback: func(tx *store.Tx) error {
			_, _ = store.Exec(t.Context(), tx, `INSERT INTO tickets VALUES (NULL)`)
			return nil
		},
	} {
		err := db.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
			if _, err := store.Exec(t.Context(), tx, `INSERT INTO tickets VALUES (1)`); err != nil {
				return err
			}
			return finish(tx)
		})
		if !errors.Is(err, want) || countTickets(t, db) != 0 {
			t.Errorf("got %v and %d rows, want %v and none", err, countTickets(t, db), want)
		}
	}
}

func TestParallelCallsWithOneKeyWriteOnce(t *testing.T) {
	_, db := newTickets(t)
	var firstAnswers atomic.Int64
	var callers errgroup.Group
	for range 16 {
		callers.Go(func() error {
			taken, err := takeTicketOnce(t.Context(), db, "key", "input")
			if !taken.IdempotentReplay {
				firstAnswers.Add(1)
			}
			if err == nil && taken.Number != 1 {
				return fmt.Errorf("got ticket %d", taken.Number)
			}
			return err
		})
	}
	if err := callers.Wait(); err != nil || firstAnswers.Load() != 1 || countTickets(t, db) != 1 {
		t.Errorf("error %v, %d first answers, %d tickets", err, firstAnswers.Load(), countTickets(t, db))
	}
	if _, err := takeTicketOnce(t.Context(), db, "key", "other input"); !fault.Is(err, "idempotency_mismatch") {
		t.Errorf("another request under the key gave %v", err)
	}
}

func throughProxy(t *testing.T, url string, decide func() cutproxy.Cut) (*cutproxy.Proxy, *store.DB) {
	proxy, err := cutproxy.Start(url, decide)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	return proxy, dbtest.Open(t, proxy.URL)
}

func TestALostCommitIsSettledByItsKey(t *testing.T) {
	for name, cut := range map[string]cutproxy.Cut{"before": cutproxy.BeforeCommit, "after": cutproxy.AfterCommit} {
		t.Run(name, func(t *testing.T) {
			database, direct := newTickets(t)
			var commits atomic.Int64
			_, db := throughProxy(t, database.AdminURL, func() cutproxy.Cut {
				if commits.Add(1) == 1 {
					return cut
				}
				return cutproxy.Never
			})
			taken, err := takeTicketOnce(t.Context(), db, "key", "input")
			if err != nil || taken != (ticket{Number: 1}) || countTickets(t, direct) != 1 || commits.Load() < 2 {
				t.Errorf("got %+v, %v; %d tickets after %d commits", taken, err, countTickets(t, direct), commits.Load())
			}
		})
	}
}

func TestAnOutageDuringCommitLeavesTheOutcomeUnknownAndTheKeyUsable(t *testing.T) {
	database, direct := newTickets(t)
	var outage atomic.Pointer[cutproxy.Proxy]
	proxy, db := throughProxy(t, database.AdminURL, func() cutproxy.Cut {
		outage.Load().Close()
		return cutproxy.AfterCommit
	})
	outage.Store(proxy)

	if _, err := takeTicketOnce(t.Context(), db, "key", "input"); !fault.Is(err, "outcome_unknown") {
		t.Fatalf("got %v", err)
	}
	if _, err := takeTicketOnce(t.Context(), db, "key", "input"); !fault.Is(err, "database_unavailable") {
		t.Fatalf("with no database, got %v", err)
	}
	taken, err := takeTicketOnce(t.Context(), direct, "key", "input")
	if err != nil || !taken.IdempotentReplay || countTickets(t, direct) != 1 {
		t.Errorf("got %+v, %v; %d tickets", taken, err, countTickets(t, direct))
	}
}

func TestARemoteDatabaseMustBeVerified(t *testing.T) {
	for url, allowed := range map[string]bool{
		"postgres://u:hunter2@127.0.0.1/d?sslmode=disable":        true,
		"postgres://u:hunter2@[::1]/d":                            true,
		"host=/run/postgresql user=u":                             true,
		"postgres://u:hunter2@db.example/d?sslmode=verify-full":   true,
		"postgres://u:hunter2@db.example/d":                       false,
		"postgres://u:hunter2@db.example/d?sslmode=require":       false,
		"postgres://u:hunter2@db.example/d?sslmode=verify-ca":     false,
		"postgres://u:hunter2@localhost,db.example/d":             false,
		"postgres://u:hunter2@localhost/d?host=db.example":        false,
		"postgres://u:hunter2@localhost:port/d?password=hunter2#": false,
	} {
		_, err := store.ParseURL(url)
		if (err == nil) != allowed || (err != nil && strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
