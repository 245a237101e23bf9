// Package ledgerdb holds the SQL of the ledger, and each engine's change feed.
package ledgerdb

import (
	"context"
	"math"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/store"
)

// Store implements the ledger's stores. What it may do depends on DB's login.
type Store struct{ DB *store.DB }

// The queries that read events join the outbox through LATERAL with LIMIT 1, which forces one index
// lookup for each row. With statistics from when the outbox was small, the planner would hash all of it instead.

// eventColumns is what scanEvent reads. An event that was deleted from the outbox reads as an empty one.
const eventColumns = `e.event_id, coalesce(o.tenant, ''), coalesce(o.type, ''), coalesce(o.subject_id, ''),
	coalesce(o.project, ''), coalesce(o.agent, ''), coalesce(o.audience, ''), coalesce(o.occurred_at, now()),
	coalesce(o.facts, '{}'), coalesce(o.row_hashes, '{}')`

const entryColumns = eventColumns + `, e.position, e.committed_at, e.commit_time_estimated, e.for_project, e.for_agent, e.hashes`

// scanEvent scans eventColumns, and the columns after them into more.
func scanEvent(row pgx.CollectableRow, entry *seal.Entry, more ...any) error {
	return row.Scan(append([]any{
		(*[16]byte)(&entry.ID), &entry.Tenant, &entry.Type, &entry.SubjectID, &entry.Project, &entry.Agent,
		(*string)(&entry.Audience), &entry.OccurredAt, (*[]byte)(&entry.Facts), (*[]byte)(&entry.RowHashes),
	}, more...)...)
}

func scanEntry(row pgx.CollectableRow) (sealed ledger.Sealed, err error) {
	var hashes []byte
	err = scanEvent(row, &sealed.Entry, &sealed.Position, &sealed.CommittedAt, &sealed.CommitTimeEstimated,
		&sealed.Readers.Project, &sealed.Readers.Agent, &hashes)
	sealed.Hashes = unpack(hashes)
	return sealed, err
}

func pack(hashes []tlog.Hash) []byte {
	packed := make([]byte, 0, len(hashes)*tlog.HashSize)
	for _, hash := range hashes {
		packed = append(packed, hash[:]...)
	}
	return packed
}

func unpack(packed []byte) []tlog.Hash {
	var hashes []tlog.Hash
	for chunk := range slices.Chunk(packed, tlog.HashSize) {
		var hash tlog.Hash
		copy(hash[:], chunk)
		hashes = append(hashes, hash)
	}
	return hashes
}

// Size implements ledger.LogStore.
func (s Store) Size(ctx context.Context, tenant string) (int64, error) {
	size, _, err := store.One(ctx, s.DB, pgx.RowTo[int64], `SELECT size FROM ledger_heads WHERE tenant = $1`, tenant)
	return size, err
}

// PlainCursors implements ledger.LogStore.
func (s Store) PlainCursors(ctx context.Context, tenant string) (int64, error) {
	count, _, err := store.One(ctx, s.DB, pgx.RowTo[int64], `SELECT plain_cursors FROM ledger_heads WHERE tenant = $1`, tenant)
	return count, err
}

const selectEntries = `
	SELECT ` + entryColumns + ` FROM (
		SELECT * FROM ledger_entries WHERE tenant = $1 AND position > $2 AND position <= $3 ORDER BY position LIMIT $4
	) e LEFT JOIN LATERAL (SELECT * FROM outbox WHERE outbox.id = e.event_id LIMIT 1) o ON true
	ORDER BY e.position`

// Entries implements ledger.LogStore.
func (s Store) Entries(ctx context.Context, span ledger.Span) ([]ledger.Sealed, error) {
	return store.All(ctx, s.DB, scanEntry, selectEntries, span.Tenant, span.After, span.UpTo, span.Limit)
}

// selectEntriesFor reads one index range for each audience, so that a quiet project
// does not pay for a busy one's events.
const selectEntriesFor = `
	SELECT ` + entryColumns + ` FROM (
		(SELECT * FROM ledger_entries WHERE for_project = '' AND for_agent = ''
			AND tenant = $1 AND position > $2 AND position <= $3 ORDER BY position LIMIT $4)
		UNION ALL (SELECT * FROM ledger_entries WHERE for_project = $5 AND for_agent = ''
			AND tenant = $1 AND position > $7 AND position <= $3 ORDER BY position LIMIT $4)
		UNION ALL (SELECT * FROM ledger_entries WHERE for_project = $5 AND for_agent = $6 AND $6 <> ''
			AND tenant = $1 AND position > $7 AND position <= $3 ORDER BY position LIMIT $4)
		ORDER BY position LIMIT $4
	) e LEFT JOIN LATERAL (SELECT * FROM outbox WHERE outbox.id = e.event_id LIMIT 1) o ON true
	ORDER BY e.position`

const selectEntriesForAuditor = `
	SELECT ` + entryColumns + ` FROM (
		SELECT * FROM ledger_entries WHERE (for_agent = '' OR (for_project = $5 AND for_agent = $6 AND position > $7))
			AND tenant = $1 AND position > $2 AND position <= $3 ORDER BY position LIMIT $4
	) e LEFT JOIN LATERAL (SELECT * FROM outbox WHERE outbox.id = e.event_id LIMIT 1) o ON true
	ORDER BY e.position`

// EntriesFor implements ledger.LogStore.
func (s Store) EntriesFor(ctx context.Context, span ledger.Span, reader ledger.Reader) ([]ledger.Sealed, error) {
	query := selectEntriesFor
	if reader.Has(scope.Audit) {
		query = selectEntriesForAuditor
	}
	return store.All(ctx, s.DB, scanEntry, query, span.Tenant, span.After, span.UpTo, span.Limit, reader.Project, reader.Agent,
		max(span.After, reader.NameFreedAt))
}

// NameFreedAt implements ledger.LogStore. A deleted project that has flown keeps its name.
func (s Store) NameFreedAt(ctx context.Context, tenant, project string) (int64, error) {
	position, _, err := store.One(ctx, s.DB, pgx.RowTo[int64], `
		SELECT coalesce(max(coalesce((SELECT position FROM ledger_entries e WHERE e.event_id = o.id), $3::int8)), 0) FROM outbox o
		WHERE tenant = $1 AND subject_id = $2 AND type = 'project.deleted' AND facts::jsonb @> '{"routes_kept": 0, "episodes_kept": 0}'`,
		tenant, project, int64(math.MaxInt64))
	return position, err
}

// ReadersIn implements ledger.LogStore.
func (s Store) ReadersIn(ctx context.Context, span ledger.Span) ([]ledger.Readers, error) {
	// The order and the limit keep the planner on the primary key.
	return store.All(ctx, s.DB, pgx.RowToStructByPos[ledger.Readers], `
		SELECT DISTINCT for_project, for_agent FROM (
			SELECT for_project, for_agent FROM ledger_entries WHERE tenant = $1 AND position > $2 ORDER BY position LIMIT $3
		) newest`, span.Tenant, span.After, span.UpTo-span.After)
}

// Hashes implements ledger.LogStore.
func (s Store) Hashes(ctx context.Context, tenant string, positions []int64) (map[int64][]tlog.Hash, error) {
	type stored struct {
		Position int64
		Hashes   []byte
	}
	rows, err := store.All(ctx, s.DB, pgx.RowToStructByPos[stored],
		`SELECT position, hashes FROM ledger_entries WHERE tenant = $1 AND position = ANY($2)`, tenant, positions)
	hashes := make(map[int64][]tlog.Hash, len(rows))
	for _, row := range rows {
		hashes[row.Position] = unpack(row.Hashes)
	}
	return hashes, err
}

// NewestCheckpoint implements ledger.LogStore.
func (s Store) NewestCheckpoint(ctx context.Context, tenant string) (ledger.Checkpoint, error) {
	checkpoint, _, err := store.One(ctx, s.DB, pgx.RowToStructByPos[ledger.Checkpoint],
		`SELECT tenant, size, token FROM ledger_checkpoints WHERE tenant = $1 ORDER BY size DESC LIMIT 1`, tenant)
	return checkpoint, err
}

// ReceiptStatus implements ledger.LogStore.
func (s Store) ReceiptStatus(ctx context.Context, tenant string, eventID uuid.UUID, receiptID string) (seal.Status, error) {
	scan := func(row pgx.CollectableRow) (found seal.Status, err error) {
		err = row.Scan(&found.Position, &found.CommittedAt, &found.CommitTimeEstimated, &found.ArchiveSHA256)
		found.Confirmed, found.Archived = true, found.ArchiveSHA256 != ""
		return found, err
	}
	status, _, err := store.One(ctx, s.DB, scan, `
		SELECT position, committed_at, commit_time_estimated, coalesce((SELECT sha256 FROM archived_objects WHERE name = $3), '')
		FROM ledger_entries WHERE tenant = $1 AND event_id = $2`, tenant, eventID, ledger.ReceiptObjectName(receiptID))
	return status, err
}

// Metrics implements ledger.LogStore.
func (s Store) Metrics(ctx context.Context) (ledger.Metrics, error) {
	metrics, _, err := store.One(ctx, s.DB, pgx.RowToStructByPos[ledger.Metrics], `
		SELECT mode, notice, extract(epoch FROM clock_timestamp() - heartbeat_at)::float8,
			events.waiting, coalesce(extract(epoch FROM clock_timestamp() - events.since)::float8, 0),
			receipts.waiting, coalesce(extract(epoch FROM clock_timestamp() - receipts.since)::float8, 0)
		FROM feed_lease,
			(SELECT count(*) AS waiting, min(written_at) AS since FROM outbox_pending) events,
			(SELECT count(*) AS waiting, min(queued_at) AS since FROM archive_pending) receipts`)
	return metrics, err
}
