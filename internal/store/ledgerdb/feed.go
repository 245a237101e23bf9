package ledgerdb

import (
	"context"
	"fmt"
	"math/bits"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/cockroach"
)

// The lease's row lock and the tables' keys order the consumer's writes. A
// serializable transaction would only add conflicts with the writers it follows.
var readCommitted = store.TxOptions{Isolation: pgx.ReadCommitted}

// Source returns the engine's change feed.
func (s Store) Source() ledger.Source {
	if s.DB.Engine == store.Cockroach {
		return cockroach.Changefeed{DB: s.DB}
	}
	return slotSource{db: s.DB, maxRetainedBytes: maxRetainedWALBytes}
}

// Acquire implements ledger.FeedStore.
func (s Store) Acquire(ctx context.Context, holder string, term time.Duration) (*ledger.Lease, error) {
	lease, _, err := store.One(ctx, s.DB, pgx.RowToAddrOfStructByPos[ledger.Lease], `
		UPDATE feed_lease SET holder = $1, fence = fence + 1, heartbeat_at = now(), mode = '', notice = ''
		WHERE holder = $1 OR heartbeat_at IS NULL OR heartbeat_at < now() - $2::interval
		RETURNING fence, resume_from, mode, notice`, holder, term)
	return lease, err
}

// Release implements ledger.FeedStore.
func (s Store) Release(ctx context.Context, lease ledger.Lease) error {
	_, err := store.Exec(ctx, s.DB, `UPDATE feed_lease SET holder = '', heartbeat_at = NULL, mode = '', notice = '' WHERE fence = $1`, lease.Fence)
	return err
}

// Unsealed implements ledger.FeedStore. An event is written after all that its
// transaction read had committed, so the order of writing puts causes first.
func (s Store) Unsealed(ctx context.Context, minAge time.Duration, limit int) ([]ledger.Commit, error) {
	query := selectUnsealed
	if s.DB.Engine == store.Cockroach {
		query = cockroach.SelectUnsealed
	}
	return store.All(ctx, s.DB, pgx.RowToStructByPos[ledger.Commit], query, minAge, limit)
}

// Outbox implements ledger.FeedStore.
func (s Store) Outbox(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]ledger.Written, error) {
	scan := func(row pgx.CollectableRow) (written ledger.Written, err error) {
		err = scanEvent(row, &written.Entry, &written.AlreadySealed)
		return written, err
	}
	rows, err := store.All(ctx, s.DB, scan, `
		SELECT `+eventColumns+`, (SELECT position FROM ledger_entries WHERE event_id = e.event_id) IS NOT NULL
		FROM unnest($1::uuid[]) AS e (event_id)
		JOIN LATERAL (SELECT * FROM outbox WHERE outbox.id = e.event_id LIMIT 1) o ON true`, rawIDs(ids))
	outbox := make(map[uuid.UUID]ledger.Written, len(rows))
	for _, written := range rows {
		outbox[written.ID] = written
	}
	return outbox, err
}

// rawIDs spares the driver from spelling each id out as text and parsing it again.
func rawIDs(ids []uuid.UUID) [][16]byte {
	raw := make([][16]byte, len(ids))
	for i, id := range ids {
		raw[i] = id
	}
	return raw
}

// Trees implements ledger.FeedStore.
func (s Store) Trees(ctx context.Context, tenants []string) (map[string]*ledger.Tree, error) {
	type head struct {
		Tenant string
		Size   int64
		Peaks  []byte
	}
	heads, err := store.All(ctx, s.DB, pgx.RowToStructByPos[head],
		`SELECT tenant, size, peaks FROM ledger_heads WHERE $1::text[] IS NULL OR tenant = ANY($1)`, tenants)
	trees := make(map[string]*ledger.Tree, len(heads))
	for _, head := range heads {
		tree := &ledger.Tree{Size: head.Size, Peaks: unpack(head.Peaks)}
		if len(tree.Peaks) != bits.OnesCount64(uint64(tree.Size)) {
			return nil, fmt.Errorf("the head of tenant %q's ledger is damaged; restore the database from a backup", head.Tenant)
		}
		trees[head.Tenant] = tree
	}
	return trees, err
}

// Save implements ledger.FeedStore. If a commit whose outcome was lost is run
// again, the keys of ledger_entries refuse it.
func (s Store) Save(ctx context.Context, lease ledger.Lease, batch ledger.Batch) error {
	return s.DB.Transact(ctx, readCommitted, func(tx *store.Tx) error {
		// A consumer that freezes here must not keep its successor waiting for the lease's row.
		tx.Write(`SET LOCAL idle_in_transaction_session_timeout = '5s'`)
		renewed, err := store.Exec(ctx, tx,
			`UPDATE feed_lease SET heartbeat_at = now(), resume_from = $2, mode = $3, notice = $4 WHERE fence = $1`,
			lease.Fence, lease.Cursor, lease.Mode, lease.Notice)
		if err != nil {
			return err
		}
		if renewed == 0 {
			return ledger.ErrLeaseLost
		}
		if len(batch.Settled) > 0 {
			tx.Write(`DELETE FROM outbox_pending WHERE event_id = ANY($1::uuid[])`, rawIDs(batch.Settled))
		}
		if len(batch.Entries) > 0 {
			insertEntries(tx, batch.Entries)
		}
		if len(batch.Receipts) > 0 {
			queueReceipts(tx, batch.Receipts)
		}
		for _, checkpoint := range batch.Checkpoints {
			tx.Write(`INSERT INTO ledger_checkpoints (tenant, size, token) VALUES ($1, $2, $3)`,
				checkpoint.Tenant, checkpoint.Size, checkpoint.Token)
			tx.Write(`INSERT INTO ledger_heads (tenant, size, peaks) VALUES ($1, $2, $3)
				ON CONFLICT (tenant) DO UPDATE SET size = excluded.size, peaks = excluded.peaks`,
				checkpoint.Tenant, checkpoint.Size, pack(batch.Trees[checkpoint.Tenant].Peaks))
		}
		return nil
	})
}

// column collects one field of each row, for unnest.
func column[Row, Field any](rows []Row, field func(*Row) Field) []Field {
	values := make([]Field, len(rows))
	for i := range rows {
		values[i] = field(&rows[i])
	}
	return values
}

func insertEntries(tx *store.Tx, entries []ledger.Sealed) {
	tx.Write(`INSERT INTO ledger_entries (tenant, position, event_id, for_project, for_agent, committed_at, commit_time_estimated, hashes)
		SELECT * FROM unnest($1::text[], $2::int8[], $3::uuid[], $4::text[], $5::text[], $6::timestamptz[], $7::bool[], $8::bytea[])`,
		column(entries, func(e *ledger.Sealed) string { return e.Tenant }),
		column(entries, func(e *ledger.Sealed) int64 { return e.Position }),
		column(entries, func(e *ledger.Sealed) [16]byte { return e.ID }),
		column(entries, func(e *ledger.Sealed) string { return e.Readers.Project }),
		column(entries, func(e *ledger.Sealed) string { return e.Readers.Agent }),
		column(entries, func(e *ledger.Sealed) time.Time { return e.CommittedAt }),
		column(entries, func(e *ledger.Sealed) bool { return e.CommitTimeEstimated }),
		column(entries, func(e *ledger.Sealed) []byte { return pack(e.Hashes) }))
}
