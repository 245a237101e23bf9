package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/testkit/cutproxy"
)

// fault breaks something and then mends it. meanwhile lets a stretch of the workload run.
type fault struct {
	name   string
	inject func(ctx context.Context, c *cluster, meanwhile func() error) error
}

var (
	cutAfterCommit = fault{"cut connections after COMMIT", cutting(cutproxy.AfterCommit)}
	repeatable     = []fault{
		{"kill -9 a server", killServer},
		{"kill -9 PostgreSQL", killDatabase},
		{"cut connections before COMMIT", cutting(cutproxy.BeforeCommit)},
		cutAfterCommit,
		{"stop the consumer past its lease", freezeConsumer},
		{"fail the archive", failArchive},
	}
	failover = fault{"fail over to the synchronous standby", func(ctx context.Context, c *cluster, _ func() error) error {
		return c.failOver(ctx)
	}}
)

// schedule has every fault at least once, and the failover, which can happen only once, among the last.
func schedule(seed uint64, operations int) []fault {
	const operationsPerRound = 5000
	faults := slices.Repeat(repeatable, max(1, operations/operationsPerRound))
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return slices.Insert(faults, len(faults)*3/4, failover)
}

// inject gives each fault an equal stretch of the workload, and lets no more
// begin until the fault is mended, so that every fault meets live traffic.
func inject(ctx context.Context, c *cluster, work *workload, faults []fault) error {
	stretch := work.operations / (len(faults) + 1)
	reach := func(operations int) error {
		return eventually(ctx, "the workload to move on", func() bool { return work.started() >= operations })
	}
	for i, f := range faults {
		from := i*stretch + stretch/4
		work.allow((i + 1) * stretch)
		if err := reach(from); err != nil {
			return err
		}
		fmt.Printf("%6d  %s\n", work.started(), f.name)
		if err := f.inject(ctx, c, func() error { return reach(from + stretch/2) }); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	work.allow(work.operations)
	return nil
}

func killServer(ctx context.Context, c *cluster, meanwhile func() error) error {
	victim := c.servers[rand.N(len(c.servers))]
	victim.kill()
	return errors.Join(meanwhile(), c.startServer(ctx, victim))
}

func killDatabase(ctx context.Context, c *cluster, _ func() error) error {
	killed := c.primary.PID()
	if err := syscall.Kill(killed, syscall.SIGKILL); err != nil {
		return err
	}
	if err := eventually(ctx, "PostgreSQL to restart", func() bool { return c.primary.PID() != killed }); err != nil || c.standby == nil {
		return err
	}
	return c.awaitStandby(ctx)
}

func cutting(cut cutproxy.Cut) func(context.Context, *cluster, func() error) error {
	return func(_ context.Context, c *cluster, meanwhile func() error) error {
		c.cut.Store(int64(cut))
		defer c.cut.Store(int64(cutproxy.Never))
		return meanwhile()
	}
}

// freezeConsumer suspends the server that holds the lease until another has taken
// it, and then lets the old one run on in the belief that it is still the consumer.
func freezeConsumer(ctx context.Context, c *cluster, _ func() error) error {
	const (
		beating = `SELECT coalesce(heartbeat_at > now() - interval '1500 milliseconds', false) FROM feed_lease`
		// silence is long enough to miss a heartbeat, and shorter than the lease.
		silence = 2 * time.Second
	)
	if err := c.await(ctx, "a consumer", beating); err != nil {
		return err
	}
	for _, s := range c.servers {
		if err := s.process.Process.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		time.Sleep(silence)
		wasConsumer := !c.isTrue(ctx, beating)
		var err error
		if wasConsumer {
			err = c.await(ctx, "another consumer to take over", beating)
		}
		if err = errors.Join(err, s.process.Process.Signal(syscall.SIGCONT)); err != nil || wasConsumer {
			return err
		}
	}
	return errors.New("no server was the consumer")
}

// failArchive puts a file in the folder's place, which stops root as well.
func failArchive(_ context.Context, c *cluster, meanwhile func() error) error {
	aside := c.archive() + ".aside"
	if err := errors.Join(os.Rename(c.archive(), aside), os.WriteFile(c.archive(), nil, 0o600)); err != nil {
		return err
	}
	return errors.Join(meanwhile(), os.Remove(c.archive()), os.Rename(aside, c.archive()))
}

// safeguards are the tables whose rows uphold the invariants, each with the rows to drop.
var safeguards = map[string]string{
	"holds":            "true",
	"corridor_slots":   "true",
	"idempotency_keys": "true",
	"conflict_members": "true",
	"receipts":         "random() < 0.1",
	"outbox":           "NEW.type = 'route.cancelled'",
}

// sabotage makes the database swallow those writes, so that the servers run without them.
func sabotage(ctx context.Context, c *cluster) error {
	statements := []string{`CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'`}
	for table, rows := range safeguards {
		statements = append(statements, `CREATE TRIGGER sabotage BEFORE INSERT ON `+table+` FOR EACH ROW WHEN (`+rows+`) EXECUTE FUNCTION swallow()`)
	}
	for _, statement := range statements {
		if _, err := query(ctx, c, pgx.RowTo[bool], statement); err != nil {
			return err
		}
	}
	return nil
}
