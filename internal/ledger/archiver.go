package ledger

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/retry"
	"github.com/fleetline/fleetline/internal/kernel/wait"
)

const (
	archiveBatchSize = 200
	archiveInterval  = 250 * time.Millisecond
	// Each batch has a checkpoint. The archive gets the newest, this often at most.
	checkpointInterval = 5 * time.Second
	// retryDelay postpones a receipt that cannot be archived, so that it holds up no other.
	retryDelay = time.Minute
)

// ArchiveStore keeps the archive's queue and its record of what it holds.
type ArchiveStore interface {
	ReplicaStore
	DueReceipts(ctx context.Context, limit int) ([]Receipt, error)
	// ReceiptsArchived records each receipt's object and takes it off the queue.
	ReceiptsArchived(ctx context.Context, receipts []ReceiptRef, objects []Object) error
	PostponeReceipt(ctx context.Context, id string, delay time.Duration) error
	// DueCheckpoints returns each tenant's newest checkpoint, unless that is archived.
	DueCheckpoints(ctx context.Context) ([]Checkpoint, error)
	CheckpointArchived(ctx context.Context, checkpoint Checkpoint, object Object) error
}

// Archiver copies receipts and checkpoints to the archive. It works from its own
// queue, beside the sealing, so an archive that is down or slow delays nothing else.
// Every step can be repeated, so it does no harm if two consumers archive at once.
type Archiver struct {
	Store   ArchiveStore
	Archive Archive
	Log     *slog.Logger

	// replicated is the last record that a Replica is known to hold. It is nil until that has been read.
	replicated *RecordedObject
	// justStored names the latest batch of receipts, which replicate need not read back.
	justStored map[string]bool
}

// run looks for work at intervals, which keeps batches large while commits go on, and when it is told of a lull in them.
func (a *Archiver) run(ctx context.Context, lulls <-chan struct{}) {
	backoff := retry.NewBackoff(2*archiveInterval, 8*time.Second)
	checkpointsAt := time.Now()
	for ctx.Err() == nil {
		withCheckpoints := time.Now().After(checkpointsAt)
		more, err := a.step(ctx, withCheckpoints)
		if err != nil && ctx.Err() == nil {
			pause := backoff.Next()
			a.Log.WarnContext(ctx, "archiving failed", "error", err, "retry_in", pause)
			wait.For(ctx, pause)
			continue
		}
		backoff.Reset()
		if withCheckpoints {
			checkpointsAt = time.Now().Add(checkpointInterval)
		}
		if !more {
			wait.ForOrUntil(ctx, archiveInterval, lulls)
		}
	}
}

// catchUp archives all that is due.
func (a *Archiver) catchUp(ctx context.Context) error {
	for {
		if more, err := a.step(ctx, true); err != nil || !more {
			return err
		}
	}
}

func (a *Archiver) step(ctx context.Context, withCheckpoints bool) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	more, err = a.archiveReceipts(ctx)
	if withCheckpoints {
		err = errors.Join(err, a.archiveCheckpoints(ctx))
	}
	moreToCopy, copyErr := a.replicate(ctx)
	return more || moreToCopy, errors.Join(err, copyErr)
}

func (a *Archiver) archiveReceipts(ctx context.Context) (more bool, err error) {
	due, err := a.Store.DueReceipts(ctx, archiveBatchSize)
	if err != nil || len(due) == 0 {
		return false, err
	}
	var receipts, storedReceipts []ReceiptRef
	var objects, storedObjects []Object
	var failure error
	for _, receipt := range due {
		if object, err := receipt.Object(); err != nil {
			failure = cmp.Or(failure, a.postpone(ctx, receipt.ID, err))
		} else {
			receipts, objects = append(receipts, receipt.ReceiptRef), append(objects, object)
		}
	}
	a.justStored = map[string]bool{}
	for i, err := range a.Archive.Put(ctx, objects) {
		switch {
		case err == nil:
			a.justStored[objects[i].Name] = true
			storedReceipts, storedObjects = append(storedReceipts, receipts[i]), append(storedObjects, objects[i])
		case errors.Is(err, ErrObjectDiffers):
			failure = cmp.Or(failure, a.postpone(ctx, receipts[i].ID, err))
		default:
			failure = err
		}
	}
	return len(due) == archiveBatchSize, errors.Join(failure, a.Store.ReceiptsArchived(ctx, storedReceipts, storedObjects))
}

func (a *Archiver) postpone(ctx context.Context, receiptID string, cause error) error {
	a.Log.ErrorContext(ctx, "a receipt cannot be archived; run `fleetline audit`", "receipt", receiptID, "error", cause)
	return a.Store.PostponeReceipt(ctx, receiptID, retryDelay)
}

func (a *Archiver) archiveCheckpoints(ctx context.Context) error {
	due, err := a.Store.DueCheckpoints(ctx)
	if err != nil {
		return err
	}
	for _, checkpoint := range due {
		object, err := checkpoint.Object()
		if err != nil {
			return err
		}
		if err := a.Archive.Put(ctx, []Object{object})[0]; err != nil {
			return err
		}
		if err := a.Store.CheckpointArchived(ctx, checkpoint, object); err != nil {
			return err
		}
	}
	return nil
}
