package ledger

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/retry"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wait"
)

const (
	// leaseTerm is how long a dead consumer holds up the feed.
	leaseTerm         = 5 * time.Second
	heartbeatInterval = time.Second
	standbyInterval   = 250 * time.Millisecond
	// stepTimeout bounds each exchange, so that a dead connection cannot hang the loop.
	stepTimeout  = 20 * time.Second
	drainTimeout = 5 * time.Second
)

// ErrLeaseLost says that another consumer has taken over.
var ErrLeaseLost = errors.New("another consumer holds the lease")

// Mode is how the consumer learns of commits.
type Mode string

// The modes.
const (
	Streaming Mode = "streaming"
	Polling   Mode = "polling"
)

// Lease is the right to seal, and what its holder keeps on record.
type Lease struct {
	// Fence grows with each new holder. The store refuses writes under an older one.
	Fence int64
	// Cursor is where the stream resumes. While it is empty, a rescan comes first.
	Cursor string
	Mode   Mode
	Notice string
}

// FeedStore is the database as the consumer uses it.
type FeedStore interface {
	// Acquire returns nil while another holder's heartbeat is younger than term.
	Acquire(ctx context.Context, holder string, term time.Duration) (*Lease, error)
	Release(ctx context.Context, lease Lease) error
	// Unsealed returns events written at least minAge ago, each after any that it depends on.
	Unsealed(ctx context.Context, minAge time.Duration, limit int) ([]Commit, error)
	// Outbox returns those of the events that can be read.
	Outbox(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]Written, error)
	// Trees returns each tenant's tree. Given nil, it returns them all.
	Trees(ctx context.Context, tenants []string) (map[string]*Tree, error)
	// Save renews and records the lease and stores the batch, all or nothing.
	Save(ctx context.Context, lease Lease, batch Batch) error
}

// Consumer seals every committed event exactly once. Any number may run: one
// leads, and the others stand by.
type Consumer struct {
	// Name is unique to this consumer, unless it is known that the last one of
	// that name is dead, in which case its lease is taken over at once.
	Name     string
	Store    FeedStore
	Source   Source
	Key      *signing.Key
	Archiver *Archiver
	// Announce is told of a log's new size, after that is durable. It must not block.
	Announce func(tenant string, size int64)
	Log      *slog.Logger
}

// Run consumes until ctx ends. Then it seals and archives what is left, for a
// few seconds at most, and gives up the lease. It outlasts any failure.
func (c *Consumer) Run(ctx context.Context) {
	backoff := retry.NewBackoff(100*time.Millisecond, 4*time.Second)
	for ctx.Err() == nil {
		err := c.leadIfFree(ctx, backoff)
		if err == nil || ctx.Err() != nil {
			wait.For(ctx, standbyInterval)
			continue
		}
		pause := backoff.Next()
		c.Log.WarnContext(ctx, "the feed was interrupted", "error", err, "retry_in", pause)
		wait.For(ctx, pause)
	}
}

func (c *Consumer) leadIfFree(ctx context.Context, backoff *retry.Backoff) error {
	acquiring, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	lease, err := c.Store.Acquire(acquiring, c.Name, leaseTerm)
	if err != nil {
		return err
	}
	if lease == nil {
		return c.standBy(ctx)
	}
	var archiving sync.WaitGroup
	term, endTerm := context.WithCancel(ctx)
	leader := &leader{Consumer: c, lease: *lease, afterFailure: backoff, lulls: make(chan struct{}, 1)}
	archiving.Go(func() { c.Archiver.run(term, leader.lulls) })

	err = leader.run(term)
	endTerm()
	archiving.Wait()
	if ctx.Err() != nil {
		leader.drain(context.WithoutCancel(ctx))
	}
	return err
}

// standBy keeps this instance's archive up with the leader's, until it is time to try the lease again.
func (c *Consumer) standBy(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	for more, started := true, time.Now(); more && time.Since(started) < heartbeatInterval; {
		more, err = c.Archiver.replicate(ctx)
	}
	return err
}
