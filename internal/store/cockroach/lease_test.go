package cockroach_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetline/fleetline/internal/store/cockroach"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// The lease is CockroachDB's lock, but its SQL runs on either engine.
func TestTheLeaseAdmitsOneHolderAtATime(t *testing.T) {
	db := dbtest.Open(t, dbtest.Empty(t))
	lease := func(term time.Duration, work func(context.Context) error) error {
		return cockroach.UnderLease(t.Context(), db, 1, term, work)
	}
	if err := lease(time.Second, func(context.Context) error { return nil }); err != nil {
		t.Fatal(err)
	}
	dbtest.Exec(t, db, `INSERT INTO schema_lease_1 VALUES (1, gen_random_uuid(), now() + interval '50 milliseconds')`)

	var inside atomic.Int64
	var holders errgroup.Group
	for range 3 {
		holders.Go(func() error {
			return lease(3*time.Second, func(context.Context) error {
				defer inside.Add(-1)
				if inside.Add(1) > 1 {
					return errors.New("two holders at once")
				}
				time.Sleep(50 * time.Millisecond)
				return nil
			})
		})
	}
	if err := holders.Wait(); err != nil {
		t.Fatal(err)
	}

	err := lease(90*time.Millisecond, func(held context.Context) error {
		dbtest.Exec(t, db, `UPDATE schema_lease_1 SET holder = gen_random_uuid(), expires_at = now() + interval '1 hour'`)
		<-held.Done()
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "took over") {
		t.Errorf("a holder that lost its lease got %v", err)
	}
}
