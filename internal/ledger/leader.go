package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/retry"
	"github.com/fleetline/fleetline/internal/kernel/wait"
)

const (
	batchSize    = 1000
	pollInterval = 100 * time.Millisecond
	// lullAfter is how long the stream must be silent to count as a lull.
	lullAfter = 10 * time.Millisecond
	// overdueAfter is how long an event waits for the stream before a rescan takes it.
	overdueAfter = 10 * time.Second
	// A commit is streamed a moment before it can be read.
	visibilityTimeout  = 2 * time.Second
	visibilityInterval = 5 * time.Millisecond
)

// leader is a consumer while it holds the lease.
type leader struct {
	*Consumer
	lease   Lease
	savedAt time.Time
	// afterFailure spaces out the consumer's attempts to take the lease.
	afterFailure *retry.Backoff
	// reopen spaces out the attempts to open the change stream.
	reopen *retry.Backoff
	// queuedReceipts is set if the last batch left work for the archiver, which lulls then wakes.
	queuedReceipts bool
	lulls          chan struct{}
}

// streamFailure is a failure of the change stream alone, which polling can make up for.
type streamFailure struct{ error }

// run streams for as long as it can, and polls between attempts.
func (l *leader) run(ctx context.Context) error {
	if err := l.announceAll(ctx); err != nil {
		return err
	}
	l.reopen = retry.NewBackoff(200*time.Millisecond, 20*time.Second)
	for {
		err := l.stream(ctx)
		failure, streamOnly := errors.AsType[streamFailure](err)
		if !streamOnly || ctx.Err() != nil {
			return err
		}
		notice := "the change stream was interrupted"
		if explained, ok := errors.AsType[*fault.Error](failure.error); ok {
			notice = explained.Detail
		}
		if errors.Is(failure.error, ErrCursorLost) {
			l.lease.Cursor, notice = "", "the change stream's cursor was lost, so the outbox is being rescanned"
		}
		if notice != l.lease.Notice {
			l.Log.WarnContext(ctx, "the feed is polling", "reason", failure.error)
		}
		l.lease.Mode, l.lease.Notice = Polling, notice
		if err := l.poll(ctx, time.Now().Add(l.reopen.Next())); err != nil {
			return err
		}
	}
}

// announceAll makes up for a predecessor that died between saving and announcing.
func (l *leader) announceAll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	trees, err := l.Store.Trees(ctx, nil)
	for tenant, tree := range trees {
		l.Announce(tenant, tree.Size)
	}
	return err
}

func (l *leader) stream(ctx context.Context) error {
	stream, err := l.Source.Open(ctx, l.lease.Cursor)
	if err != nil {
		return streamFailure{err}
	}
	defer stream.Close()
	// The stream is open before the rescan, so each commit is in one or both.
	if l.lease.Cursor == "" {
		if err := l.rescan(ctx, 0); err != nil {
			return err
		}
	}
	l.lease.Mode, l.lease.Notice = Streaming, stream.Warning()
	var commits []Commit
	for opened, rescannedAt := time.Now(), time.Now(); ; {
		if err := l.sealStreamed(ctx, commits, stream.Cursor()); err != nil {
			return err
		}
		if err := stream.Acknowledge(ctx); err != nil {
			return streamFailure{err}
		}
		if time.Since(opened) > leaseTerm {
			l.reopen.Reset()
		}
		if commits, err = l.next(ctx, stream); err != nil {
			return streamFailure{err}
		}
		if len(commits) == 0 || time.Since(rescannedAt) > overdueAfter {
			if err := l.rescan(ctx, overdueAfter); err != nil {
				return err
			}
			rescannedAt = time.Now()
		}
	}
}

// next waits for commits. In a lull the archiver has no larger batch to wait for, so it is woken.
func (l *leader) next(ctx context.Context, stream Stream) ([]Commit, error) {
	if l.queuedReceipts {
		if commits, err := stream.Next(ctx, lullAfter, batchSize); err != nil || len(commits) > 0 {
			return commits, err
		}
		select {
		case l.lulls <- struct{}{}:
		default:
		}
	}
	return stream.Next(ctx, heartbeatInterval, batchSize)
}

// sealStreamed saves the commits along with the cursor that follows them.
func (l *leader) sealStreamed(ctx context.Context, commits []Commit, cursor string) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	for deadline := time.Now().Add(visibilityTimeout); ; wait.For(ctx, visibilityInterval) {
		outbox, unreadable, err := l.lookUp(ctx, commits)
		switch {
		case err != nil:
			return err
		case unreadable == 0:
			return l.seal(ctx, commits, outbox, cursor)
		case time.Now().After(deadline):
			// Going on could seal an event ahead of its cause. A rescan cannot.
			return streamFailure{fmt.Errorf("%d streamed events cannot be read: %w", unreadable, ErrCursorLost)}
		}
	}
}

func (l *leader) poll(ctx context.Context, until time.Time) error {
	for l.savedAt = (time.Time{}); ; wait.For(ctx, pollInterval) {
		if err := l.rescan(ctx, 0); err != nil {
			return err
		}
		if time.Since(l.savedAt) >= heartbeatInterval {
			if err := l.save(ctx, Batch{}, l.lease.Cursor); err != nil {
				return err
			}
		}
		if time.Now().After(until) {
			return nil
		}
	}
}

// rescan seals whatever has waited for minAge. It needs no cursor, so it cannot miss a late commit.
func (l *leader) rescan(ctx context.Context, minAge time.Duration) error {
	for {
		found, err := l.rescanBatch(ctx, minAge)
		if err != nil || found < batchSize {
			return err
		}
	}
}

func (l *leader) rescanBatch(ctx context.Context, minAge time.Duration) (found int, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	commits, err := l.Store.Unsealed(ctx, minAge, batchSize)
	if err != nil || len(commits) == 0 {
		return 0, err
	}
	outbox, unreadable, err := l.lookUp(ctx, commits)
	if err != nil {
		return 0, err
	}
	if unreadable > 0 {
		l.Log.ErrorContext(ctx, "events were deleted before they could be sealed; run `fleetline audit`", "events", unreadable)
	}
	return len(commits), l.seal(ctx, commits, outbox, l.lease.Cursor)
}

func (l *leader) seal(ctx context.Context, commits []Commit, outbox map[uuid.UUID]Written, cursor string) error {
	batch, err := l.prepare(ctx, commits, outbox)
	if err != nil {
		return err
	}
	return l.save(ctx, batch, cursor)
}

// save is also the heartbeat. The cursor moves only if the batch before it is stored.
func (l *leader) save(ctx context.Context, batch Batch, cursor string) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	renewed := l.lease
	renewed.Cursor = cursor
	if err := l.Store.Save(ctx, renewed, batch); err != nil {
		return err
	}
	l.lease, l.savedAt, l.queuedReceipts = renewed, time.Now(), len(batch.Receipts) > 0
	l.afterFailure.Reset()
	for _, checkpoint := range batch.Checkpoints {
		l.Announce(checkpoint.Tenant, checkpoint.Size)
	}
	return nil
}

// drain seals and archives what it can before shutdown, and releases the lease.
func (l *leader) drain(ctx context.Context) {
	finishing, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	err := l.rescan(finishing, 0)
	if err == nil {
		err = l.Archiver.catchUp(finishing)
	}
	releasing, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := errors.Join(err, l.Store.Release(releasing, l.lease)); err != nil {
		l.Log.WarnContext(ctx, "the feed stopped with work left, which the next start takes up", "error", err)
	}
}
