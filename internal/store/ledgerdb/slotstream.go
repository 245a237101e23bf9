package ledgerdb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/fleetline/fleetline/internal/kernel/wait"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/store"
)

// batchDelay is how long a commit waits for others to share its batch, and so its
// signature and its fsync.
const batchDelay = 50 * time.Millisecond

// readingTime is the end of that delay. Reading the others then costs less than waking for each.
const readingTime = 10 * time.Millisecond

// slotStream reads pgoutput messages from a replication connection.
type slotStream struct {
	conn    *pgconn.PgConn
	warning string
	// position is the end of the last whole transaction that Next has returned.
	position pglogrepl.LSN
	// committedAt is set while a transaction is being received.
	committedAt time.Time
}

func (s *slotStream) Cursor() string  { return s.position.String() }
func (s *slotStream) Warning() string { return s.warning }

func (s *slotStream) Next(ctx context.Context, patience time.Duration, limit int) ([]ledger.Commit, error) {
	commits, err := s.receive(ctx, patience, 1)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	wait.For(ctx, batchDelay-readingTime)
	more, err := s.receive(ctx, readingTime, limit-1)
	return append(commits, more...), err
}

func (s *slotStream) receive(ctx context.Context, patience time.Duration, limit int) (commits []ledger.Commit, err error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for len(commits) < limit {
		message, err := s.conn.ReceiveMessage(waiting)
		if err != nil && waiting.Err() != nil && !s.conn.IsClosed() {
			return commits, ctx.Err()
		} else if err != nil {
			return nil, fmt.Errorf("read the replication stream: %w", err)
		}
		switch message := message.(type) {
		case *pgproto3.ErrorResponse:
			return nil, pgconn.ErrorResponseToPgError(message)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return nil, errors.New("the database ended the replication stream")
		case *pgproto3.CopyData:
			if commits, err = s.decode(commits, message.Data); err != nil {
				return nil, fmt.Errorf("decode the replication stream: %w", err)
			}
		}
	}
	return commits, nil
}

// decode appends the commit that data announces, if it announces one.
func (s *slotStream) decode(commits []ledger.Commit, data []byte) ([]ledger.Commit, error) {
	if data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		// Following other tables' WAL as well keeps an idle outbox from pinning it.
		if err == nil && s.committedAt.IsZero() {
			s.position = max(s.position, keepalive.ServerWALEnd)
		}
		return commits, err
	}
	record, err := pglogrepl.ParseXLogData(data[1:])
	if err != nil {
		return nil, err
	}
	change, err := pglogrepl.Parse(record.WALData)
	if err != nil {
		return nil, err
	}
	switch change := change.(type) {
	case *pglogrepl.BeginMessage:
		s.committedAt = change.CommitTime
	case *pglogrepl.InsertMessage:
		id, err := uuid.ParseBytes(change.Tuple.Columns[0].Data)
		return append(commits, ledger.Commit{EventID: id, At: s.committedAt}), err
	case *pglogrepl.CommitMessage:
		s.position, s.committedAt = max(s.position, change.TransactionEndLSN), time.Time{}
	}
	return commits, nil
}

func (s *slotStream) Acknowledge(ctx context.Context) error {
	return pglogrepl.SendStandbyStatusUpdate(ctx, s.conn, pglogrepl.StandbyStatusUpdate{WALWritePosition: s.position})
}

// Close waits for the server to let go of the slot, so that a successor can have it at once.
func (s *slotStream) Close() {
	defer store.CloseConn(s.conn)
	if s.conn.IsClosed() || s.conn.Conn().SetDeadline(time.Now().Add(2*time.Second)) != nil {
		return
	}
	// If this fails, the server frees the slot when it sees the connection close.
	_, _ = pglogrepl.SendStandbyCopyDone(context.Background(), s.conn)
}
