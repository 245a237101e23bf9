package ledger

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/seal"
)

// The codes of faults that an audit can work with.
const (
	Empty   = "empty_ledger"
	Damaged = "ledger_damaged"
)

// Checkpoint is a signed checkpoint, with its tenant and size for those who have not opened it.
type Checkpoint struct {
	Tenant string `json:"tenant"`
	Size   int64  `json:"size"`
	Token  string `json:"checkpoint" doc:"A compact JWS over tenant, size, root and signed_at."`
}

// Checkpoint returns the tenant's newest checkpoint.
func (l *Log) Checkpoint(ctx context.Context, tenant string) (Checkpoint, error) {
	checkpoint, err := l.Store.NewestCheckpoint(ctx, tenant)
	if err == nil && checkpoint.Size == 0 {
		err = fault.New(fault.NotFound, Empty, "nothing has been sealed yet, so there is no checkpoint")
	}
	return checkpoint, err
}

// Consistency proves that the newest checkpoint extends the one of an earlier size.
func (l *Log) Consistency(ctx context.Context, tenant string, earlierSize int64) (seal.Consistency, error) {
	checkpoint, err := l.Checkpoint(ctx, tenant)
	if err != nil {
		return seal.Consistency{}, err
	}
	if earlierSize < 1 || earlierSize > checkpoint.Size {
		return seal.Consistency{}, fault.Field("from", "must be the size of a checkpoint, from 1 to %d", checkpoint.Size)
	}
	path, err := tlog.ProveTree(checkpoint.Size, earlierSize, l.hashReader(ctx, tenant))
	return seal.Consistency{Path: seal.Path(path), Checkpoint: checkpoint.Token}, err
}

// RootAt returns the root that the stored hashes give for the first size entries.
func (l *Log) RootAt(ctx context.Context, tenant string, size int64) (seal.Hash, error) {
	root, err := tlog.TreeHash(size, l.hashReader(ctx, tenant))
	return seal.Hash(root), err
}

// ProofAt proves an entry of the caller's own project, or for an auditor, of any.
func (l *Log) ProofAt(ctx context.Context, caller scope.Caller, position int64) (seal.Proof, error) {
	proof, err := l.prove(ctx, caller.Tenant, position)
	if err != nil {
		return seal.Proof{}, err
	}
	reader, err := l.reader(ctx, caller)
	if err != nil {
		return seal.Proof{}, err
	}
	if proof == nil || privateFrom(reader, proof.Entry) || (!reader.owns(proof.Entry) && !reader.Has(scope.Audit)) {
		return seal.Proof{}, fault.Missing("ledger entry %d", position)
	}
	return *proof, nil
}

// ReceiptStatus says whether the event that issued a receipt is sealed, and the receipt archived.
func (l *Log) ReceiptStatus(ctx context.Context, tenant string, eventID uuid.UUID, receiptID string) (seal.Status, error) {
	return l.Store.ReceiptStatus(ctx, tenant, eventID, receiptID)
}

// Proof proves an event for code that has already checked the caller's
// right to it. It returns nil until the event is sealed.
func (l *Log) Proof(ctx context.Context, tenant string, eventID uuid.UUID) (*seal.Proof, error) {
	status, err := l.Store.ReceiptStatus(ctx, tenant, eventID, "")
	if err != nil || !status.Confirmed {
		return nil, err
	}
	return l.prove(ctx, tenant, *status.Position)
}

func (l *Log) prove(ctx context.Context, tenant string, position int64) (*seal.Proof, error) {
	checkpoint, err := l.Store.NewestCheckpoint(ctx, tenant)
	if err != nil || position < 1 || position > checkpoint.Size {
		return nil, err
	}
	entries, err := l.Store.Entries(ctx, Span{Tenant: tenant, After: position - 1, UpTo: position, Limit: 1})
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	path, err := tlog.ProveRecord(checkpoint.Size, position-1, l.hashReader(ctx, tenant))
	if err != nil {
		return nil, err
	}
	return &seal.Proof{Entry: entries[0].Entry, Path: seal.Path(path), Checkpoint: checkpoint.Token}, nil
}

func (l *Log) hashReader(ctx context.Context, tenant string) tlog.HashReaderFunc {
	return func(indexes []int64) ([]tlog.Hash, error) {
		positions := make([]int64, len(indexes))
		for i, index := range indexes {
			positions[i], _ = storedWith(index)
		}
		stored, err := l.Store.Hashes(ctx, tenant, positions)
		if err != nil {
			return nil, fmt.Errorf("read the tree: %w", err)
		}
		hashes := make([]tlog.Hash, len(indexes))
		for i, index := range indexes {
			position, offset := storedWith(index)
			if offset >= len(stored[position]) {
				return nil, fault.New(fault.Internal, Damaged, "the ledger has lost the hashes of entry %d; run `fleetline audit`", position)
			}
			hashes[i] = stored[position][offset]
		}
		return hashes, nil
	}
}

func privateFrom(reader Reader, entry seal.Entry) bool {
	return entry.Audience == event.ForAgent && (!reader.owns(entry) || entry.Agent != reader.Agent)
}
