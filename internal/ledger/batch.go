package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/seal"
)

// Written is an event in the outbox: an entry that lacks a position and a commit time.
type Written struct {
	seal.Entry
	AlreadySealed bool
}

// Batch is what one transaction of the consumer stores.
type Batch struct {
	// Settled events leave the queue of unsealed ones.
	Settled []uuid.UUID
	Entries []Sealed
	// Each tenant with new entries has its grown tree and one checkpoint.
	Trees       map[string]*Tree
	Checkpoints []Checkpoint
	// Receipts join the archive's queue.
	Receipts []ReceiptRef
}

// ReceiptRef names a receipt.
type ReceiptRef struct{ Tenant, ID string }

// lookUp reads the commits' events, and counts those that it cannot read.
func (c *Consumer) lookUp(ctx context.Context, commits []Commit) (outbox map[uuid.UUID]Written, unreadable int, err error) {
	if len(commits) == 0 {
		return nil, 0, nil
	}
	if outbox, err = c.Store.Outbox(ctx, eventIDs(commits)); err != nil {
		return nil, 0, err
	}
	for _, commit := range commits {
		if _, found := outbox[commit.EventID]; !found {
			unreadable++
		}
	}
	return outbox, unreadable, nil
}

func eventIDs(commits []Commit) []uuid.UUID {
	ids := make([]uuid.UUID, len(commits))
	for i, commit := range commits {
		ids[i] = commit.EventID
	}
	return ids
}

// prepare numbers the events that are not sealed yet, in the order of commits, and
// signs the trees that they grow.
func (c *Consumer) prepare(ctx context.Context, commits []Commit, outbox map[uuid.UUID]Written) (Batch, error) {
	batch := Batch{Settled: eventIDs(commits)}
	var fresh []seal.Entry
	var tenants []string
	for _, commit := range commits {
		written, found := outbox[commit.EventID]
		if !found || written.AlreadySealed {
			continue
		}
		delete(outbox, commit.EventID) // a stream may repeat itself within a batch
		written.CommittedAt, written.CommitTimeEstimated = commit.At.UTC().Truncate(time.Microsecond), commit.Estimated
		fresh = append(fresh, written.Entry)
		if !slices.Contains(tenants, written.Tenant) {
			tenants = append(tenants, written.Tenant)
		}
	}
	if len(fresh) == 0 {
		return batch, nil
	}
	trees, err := c.Store.Trees(ctx, tenants)
	if err != nil {
		return batch, err
	}
	batch.Trees = map[string]*Tree{}
	for _, entry := range fresh {
		if trees[entry.Tenant] == nil {
			trees[entry.Tenant] = &Tree{}
		}
		// Only tampering gets an unreadable event into the outbox, and one must not stop the feed.
		if err := batch.add(entry, trees[entry.Tenant]); err != nil {
			c.Log.ErrorContext(ctx, "an event cannot be sealed; run `fleetline audit`", "event", entry.ID, "error", err)
		}
	}
	err = c.sign(&batch)
	return batch, err
}

func (b *Batch) add(entry seal.Entry, tree *Tree) error {
	entry.Position = tree.Size + 1
	leaf, err := entry.Leaf()
	if err != nil {
		return err
	}
	b.Entries = append(b.Entries, Sealed{Entry: entry, Readers: ReadersOf(entry), Hashes: tree.Append(leaf)})
	b.Trees[entry.Tenant] = tree
	if id, _ := entry.Receipt(); id != "" {
		b.Receipts = append(b.Receipts, ReceiptRef{Tenant: entry.Tenant, ID: id})
	}
	return nil
}

func (c *Consumer) sign(batch *Batch) error {
	now := time.Now().UTC().Truncate(time.Millisecond)
	for tenant, tree := range batch.Trees {
		token, err := c.Key.Sign(seal.Checkpoint{Tenant: tenant, Size: tree.Size, Root: tree.Root(), SignedAt: now})
		if err != nil {
			return fmt.Errorf("sign a checkpoint: %w", err)
		}
		batch.Checkpoints = append(batch.Checkpoints, Checkpoint{Tenant: tenant, Size: tree.Size, Token: token})
	}
	return nil
}
