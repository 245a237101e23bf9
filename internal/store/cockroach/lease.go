package cockroach

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/wait"
	"github.com/fleetline/fleetline/internal/store"
)

const leaseTerm = 30 * time.Second

var errLeaseLost = errors.New("another migrator took over; run this again")

// underLease runs work while renewing a lease row. A holder that dies keeps
// others waiting for one term at most. If the lease is lost, work's context ends.
func underLease(ctx context.Context, db *store.DB, lock int64, term time.Duration, work func(context.Context) error) error {
	// Each lock has a table of its own, which belongs to the login that takes that lock.
	table := fmt.Sprintf("schema_lease_%x", lock)
	if _, err := db.Pool.Exec(ctx, `CREATE TABLE IF NOT EXISTS `+table+
		` (id int8 PRIMARY KEY, holder uuid NOT NULL, expires_at timestamptz NOT NULL)`); err != nil {
		return fmt.Errorf("create the lease table: %w", err)
	}
	holder := uuid.New()
	take := func(ctx context.Context) (bool, error) {
		taken, err := store.Exec(ctx, db, `INSERT INTO `+table+` AS lease VALUES (1, $1, now() + $2::interval)
			ON CONFLICT (id) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
			WHERE lease.holder = excluded.holder OR lease.expires_at < now()`, holder, term)
		return taken == 1, err
	}
	for {
		taken, err := take(ctx)
		if err != nil {
			return fmt.Errorf("wait for another migrator: %w", err)
		}
		if taken {
			break
		}
		wait.For(ctx, term/30)
	}

	held, end := context.WithCancelCause(ctx)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		for renewals := time.Tick(term / 3); held.Err() == nil; {
			select {
			case <-held.Done():
			case <-renewals:
				if taken, _ := take(ctx); !taken {
					end(errLeaseLost)
				}
			}
		}
	}()
	err := errors.Join(work(held), context.Cause(held))
	end(nil)
	<-renewed
	// If this fails, the lease simply runs out.
	_, _ = store.Exec(ctx, db, `DELETE FROM `+table+` WHERE holder = $1`, holder)
	return err
}
