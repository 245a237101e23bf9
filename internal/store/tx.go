package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Tx is one attempt at a transaction. It is not safe for concurrent use.
type Tx struct {
	// Engine is the dialect in use.
	Engine Engine
	// Retries counts the attempts that failed before this one.
	Retries int

	conn             *pgx.Conn
	cachesStatements bool
	finished         bool
	pending          []*pgx.QueuedQuery
	events           []appended
	// rowHashes holds, by event, the hash of each history row written so far.
	rowHashes map[uuid.UUID]map[string]string
}

// Write queues a statement whose result is not needed. It travels with the next
// read or with the COMMIT, which is where its error will surface. Its arguments are positional.
func (tx *Tx) Write(sql string, args ...any) {
	tx.pending = append(tx.pending, &pgx.QueuedQuery{SQL: sql, Arguments: args})
}

// Send runs the queued writes and then batch, in one round trip.
func (tx *Tx) Send(ctx context.Context, batch *pgx.Batch) error {
	if err := tx.prepareWrites(ctx); err != nil {
		return err
	}
	whole := pgx.Batch{QueuedQueries: append(tx.pending, batch.QueuedQueries...)}
	tx.pending = nil
	return tx.conn.SendBatch(ctx, &whole).Close()
}

// prepareWrites prepares the queued writes for the life of the connection. The driver otherwise forgets
// every statement of a batch that fails, so each lost race would have them all parsed and planned again.
func (tx *Tx) prepareWrites(ctx context.Context) error {
	if tx.Retries == 0 || !tx.cachesStatements {
		return nil
	}
	for _, write := range tx.pending {
		if _, err := tx.conn.Prepare(ctx, write.SQL, write.SQL); err != nil {
			return err
		}
	}
	return nil
}

// FinishView sends a view's last reads together with its COMMIT, which saves a round trip.
func (tx *Tx) FinishView(ctx context.Context, batch *pgx.Batch) error {
	batch.Queue("COMMIT")
	tx.finished = true
	return tx.Send(ctx, batch)
}
