package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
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
	changeModel = fault{"restart the servers in turn, with a real model", restartWithModel}
	failover    = fault{"fail over to the synchronous standby", func(ctx context.Context, c *cluster, _ func() error) error {
		return c.failOver(ctx)
	}}
)

// schedule has every fault at least once, and the two that can happen only once: the change of model early, and the failover late.
func schedule(seed uint64, operations int) []fault {
	const operationsPerRound, maxRounds = 5000, 10
	faults := slices.Repeat(repeatable, min(max(1, operations/operationsPerRound), maxRounds))
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return slices.Insert(slices.Insert(faults, len(faults)*3/4, failover), len(faults)/4, changeModel)
}

// inject gives each fault an equal stretch of the workload, and lets no more
// begin until the fault is mended, so that every fault meets live traffic.
func inject(ctx context.Context, c *cluster, work *workload, faults []fault) error {
	// maxOperationsUnderFault keeps a long run from spending its time on opening connections.
	const maxOperationsUnderFault = 400
	stretch := work.operations / (len(faults) + 1)
	reach := func(operations int) error {
		for before := work.started(); before < operations; before = work.started() {
			if err := eventually(ctx, "the workload to move on", func() bool { return work.started() > before }); err != nil {
				return err
			}
		}
		return nil
	}
	began := time.Now()
	for i, f := range faults {
		from := i*stretch + stretch/4
		work.allow((i + 1) * stretch)
		if err := reach(from); err != nil {
			return err
		}
		fmt.Printf("%6d  %4.0f s  %s\n", work.started(), time.Since(began).Seconds(), f.name)
		if err := f.inject(ctx, c, func() error { return reach(from + min(stretch/2, maxOperationsUnderFault)) }); err != nil {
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

// restartWithModel makes every project move from the hash embedder, while servers of both kinds take writes.
// From then on, new chunks wait for their vectors.
func restartWithModel(ctx context.Context, c *cluster, meanwhile func() error) error {
	c.hasModel = true
	for _, s := range c.servers {
		s.kill()
		if err := errors.Join(c.startServer(ctx, s), meanwhile()); err != nil {
			return err
		}
	}
	return nil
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

// failArchive points each server's archive at a file, which stops root as well.
func failArchive(_ context.Context, c *cluster, meanwhile func() error) (err error) {
	for _, s := range c.servers {
		err = errors.Join(err, s.linkArchive(s.dir+".log"))
	}
	err = errors.Join(err, meanwhile())
	for _, s := range c.servers {
		err = errors.Join(err, s.linkArchive(s.archive()))
	}
	return err
}

const dropInsert, spoilVector = "INSERT", "UPDATE"

// safeguards are the tables whose rows uphold the invariants, each with the rows to harm.
var safeguards = map[string]struct{ harm, rows string }{
	// Tomorrow keeps its holds, or no emergency would find a booking to pre-empt.
	"holds":            {dropInsert, "NEW.slot < extract(epoch FROM now()) / 60 + 60"},
	"corridor_slots":   {dropInsert, "true"},
	"idempotency_keys": {dropInsert, "true"},
	"conflict_members": {dropInsert, "true"},
	"receipts":         {dropInsert, "random() < 0.1"},
	"outbox":           {dropInsert, "NEW.type = 'route.cancelled'"},
	"commands":         {dropInsert, "NEW.kind = 'revoke'"},
	"chunks":           {spoilVector, "NEW.doc % 4 = 0 AND NEW.project <> 'default'"},
}

// sabotage makes the database drop or spoil those writes, so that the servers run without them.
func sabotage(ctx context.Context, c *cluster) error {
	statements := []string{
		`CREATE FUNCTION on_insert() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'`,
		`CREATE FUNCTION on_update() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN NEW.packed_vector := substr(NEW.packed_vector, 2) || substr(NEW.packed_vector, 1, 1); RETURN NEW; END'`,
	}
	for table, s := range safeguards {
		statements = append(statements, fmt.Sprintf(`CREATE TRIGGER sabotage BEFORE %s ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION on_%[1]s()`, s.harm, table, s.rows))
	}
	for _, statement := range statements {
		if _, err := query(ctx, c, pgx.RowTo[bool], statement); err != nil {
			return err
		}
	}
	return nil
}
