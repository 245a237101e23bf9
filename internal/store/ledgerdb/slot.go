package ledgerdb

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/store"
)

const (
	// publication carries the ids of new outbox rows, and nothing else.
	publication = "fleetline_outbox"
	// Past this much retained WAL the slot is dropped: a rescan is cheaper than the replay.
	maxRetainedWALBytes = 1 << 30
	// A new slot waits for every open transaction on the server. The feed polls rather than wait long.
	openTimeout = 3 * time.Second

	uncappedWarning = "max_slot_wal_keep_size is unlimited, so the database's disk fills while no consumer runs; set it to 1GB or so"
)

// selectUnsealed lists up to $2 events that have waited for the interval $1 to be sealed,
// with their commit times if the server tracks those.
const selectUnsealed = `
	SELECT event_id, coalesce(committed_at, written_at), committed_at IS NULL FROM (
		SELECT event_id, written_at,
			CASE WHEN current_setting('track_commit_timestamp')::bool THEN pg_xact_commit_timestamp(xmin) END AS committed_at
		FROM outbox_pending
		WHERE $1::interval = '0' OR written_at < now() - $1::interval ORDER BY written_at, event_id LIMIT $2
	) waiting ORDER BY written_at, event_id`

// slotSource streams the outbox by PostgreSQL's logical decoding.
type slotSource struct {
	db               *store.DB
	maxRetainedBytes int64
}

// slotState describes the server, and the slot if there is one.
type slotState struct {
	// Name has the database's oid in it, since slots are shared by the whole server.
	Name          string
	Logical       bool
	Published     bool
	Uncapped      bool
	Exists        bool
	Invalidated   bool
	Confirmed     string
	RetainedBytes int64
}

const selectSlotState = `
	SELECT own.name, current_setting('wal_level') = 'logical',
		EXISTS (SELECT FROM pg_publication_tables WHERE pubname = $1 AND tablename = 'outbox'),
		current_setting('max_slot_wal_keep_size') = '-1',
		s.slot_name IS NOT NULL, s.invalidation_reason IS NOT NULL, coalesce(s.confirmed_flush_lsn, '0/0')::text,
		coalesce(pg_current_wal_lsn() - s.restart_lsn, 0)::int8
	FROM (SELECT 'fleetline_' || oid AS name FROM pg_database WHERE datname = current_database()) own
	LEFT JOIN pg_replication_slots s ON s.slot_name = own.name`

// Open implements ledger.Source.
func (s slotSource) Open(ctx context.Context, cursor string) (ledger.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	slot, _, err := store.One(ctx, s.db, pgx.RowToStructByPos[slotState], selectSlotState, publication)
	if err != nil {
		return nil, err
	}
	if !slot.Logical {
		return nil, ledger.CannotStream("the database's wal_level is not logical", nil)
	}
	conn, err := s.db.ConnectOutsidePool(ctx, map[string]string{"replication": "database"})
	if store.IsDenied(err) {
		return nil, ledger.CannotStream("the feed's login has no replication rights", err)
	} else if err != nil {
		return nil, ledger.CannotStream("the database refused a replication connection", err)
	}
	position, err := s.start(ctx, conn, slot, cursor)
	if err != nil {
		store.CloseConn(conn)
		return nil, err
	}
	stream := &slotStream{conn: conn, position: position}
	if slot.Uncapped {
		stream.warning = uncappedWarning
	}
	return stream, nil
}

func (s slotSource) start(ctx context.Context, conn *pgconn.PgConn, slot slotState, cursor string) (pglogrepl.LSN, error) {
	resumable := slot.Published && slot.resumes(cursor) && slot.RetainedBytes <= s.maxRetainedBytes
	if slot.Exists && !resumable {
		if err := pglogrepl.DropReplicationSlot(ctx, conn, slot.Name, pglogrepl.DropReplicationSlotOptions{}); err != nil {
			return 0, ledger.CannotStream("the replication slot is still in use by another consumer", err)
		}
	}
	switch {
	case !slot.Published:
		return 0, ledger.CannotStream("the publication "+publication+" does not carry the outbox", nil)
	case cursor == "":
		created, err := pglogrepl.CreateReplicationSlot(ctx, conn, slot.Name, "pgoutput",
			pglogrepl.CreateReplicationSlotOptions{Mode: pglogrepl.LogicalReplication, SnapshotAction: "NOEXPORT_SNAPSHOT"})
		if err != nil {
			return 0, ledger.CannotStream("a replication slot cannot be created yet: a long transaction is open, or no slot is free", err)
		}
		cursor = created.ConsistentPoint
	case !resumable:
		return 0, fmt.Errorf("slot %s is gone, replaced or too far behind: %w", slot.Name, ledger.ErrCursorLost)
	}
	position, err := pglogrepl.ParseLSN(cursor)
	if err != nil {
		return 0, err
	}
	// Starting at 0 leaves the place to the slot. That may repeat commits, and cannot skip one.
	err = pglogrepl.StartReplication(ctx, conn, slot.Name, 0, pglogrepl.StartReplicationOptions{
		Mode: pglogrepl.LogicalReplication, PluginArgs: []string{"proto_version '1'", "publication_names '" + publication + "'"},
	})
	if err != nil {
		return 0, ledger.CannotStream("the replication slot is still in use by another consumer", err)
	}
	return position, nil
}

// resumes reports whether the slot still holds everything after cursor. A cursor
// is saved before it is acknowledged, so a slot that is ahead of it is not ours.
func (s slotState) resumes(cursor string) bool {
	saved, err := pglogrepl.ParseLSN(cursor)
	if err != nil || !s.Exists || s.Invalidated {
		return false
	}
	confirmed, err := pglogrepl.ParseLSN(s.Confirmed)
	return err == nil && confirmed <= saved
}
