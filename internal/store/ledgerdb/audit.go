package ledgerdb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/ledger/audit"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/trust"
)

// AuditStore implements audit.Store.
type AuditStore struct {
	Store
	// Histories are all the tables whose rows' hashes are recorded in events.
	Histories   []store.History
	Derivations []store.Derivation
}

const serializationFailure = "40001"

// each streams a result that may be larger than memory.
func each[Row any](ctx context.Context, db *store.DB, scan pgx.RowToFunc[Row], visit func(Row) error, sql string, args ...any) (err error) {
	defer func() {
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == serializationFailure {
			err = fmt.Errorf("%w: %w", audit.ErrLostRace, err)
		}
	}()
	rows, err := db.Pool.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		row, err := scan(rows)
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

// Tenants implements audit.Store.
func (s AuditStore) Tenants(ctx context.Context) ([]string, error) {
	return store.All(ctx, s.DB, pgx.RowTo[string], `SELECT name FROM tenants UNION SELECT tenant FROM ledger_heads`)
}

// Ends implements audit.Store.
func (s AuditStore) Ends(ctx context.Context, tenant string) (audit.Ends, error) {
	scan := func(row pgx.CollectableRow) (ends audit.Ends, err error) {
		var peaks []byte
		err = row.Scan(&ends.LastEntry, &ends.LastCheckpoint, &ends.Head.Size, &peaks)
		ends.Head.Peaks = unpack(peaks)
		return ends, err
	}
	ends, _, err := store.One(ctx, s.DB, scan, `SELECT
		(SELECT coalesce(max(position), 0) FROM ledger_entries WHERE tenant = $1),
		(SELECT coalesce(max(size), 0) FROM ledger_checkpoints WHERE tenant = $1),
		(SELECT coalesce(max(size), 0) FROM ledger_heads WHERE tenant = $1),
		(SELECT peaks FROM ledger_heads WHERE tenant = $1)`, tenant)
	return ends, err
}

// Checkpoints implements audit.Store.
func (s AuditStore) Checkpoints(ctx context.Context, span ledger.Span) ([]ledger.Checkpoint, error) {
	return store.All(ctx, s.DB, pgx.RowToStructByPos[ledger.Checkpoint],
		`SELECT tenant, size, token FROM ledger_checkpoints WHERE tenant = $1 AND size > $2 AND size <= $3 ORDER BY size`,
		span.Tenant, span.After, span.UpTo)
}

// EachUnaccountedEvent implements audit.Store.
func (s AuditStore) EachUnaccountedEvent(ctx context.Context, tenant string, visit func(uuid.UUID) error) error {
	return each(ctx, s.DB, pgx.RowTo[uuid.UUID], visit, `SELECT id FROM outbox o WHERE tenant = $1
		AND NOT EXISTS (SELECT 1 FROM ledger_entries e WHERE e.event_id = o.id AND e.tenant = $1 AND e.position > 0)
		AND NOT EXISTS (SELECT 1 FROM outbox_pending p WHERE p.event_id = o.id) ORDER BY id`, tenant)
}

// EachWrite implements audit.Store.
func (s AuditStore) EachWrite(ctx context.Context, tenant string, visit func(audit.Write) error) error {
	for _, history := range s.Histories {
		if err := s.eachWriteTo(ctx, history, tenant, visit); err != nil {
			return fmt.Errorf("read %s: %w", history.Table, err)
		}
	}
	return nil
}

// writesSQL lists events and rows together, each event just before the rows that
// cite it. Joining on false is a union whose two halves keep their own columns.
const writesSQL = `
	SELECT coalesce(events.id, stored.event_id), coalesce(events.position, 0), events.row_hashes, coalesce(events.erasable, false), stored.*
	FROM (
		SELECT o.id, e.position, o.row_hashes, erasures.subject_id IS NOT NULL OR o.occurred_at <= deletions.latest AS erasable
		FROM outbox o
		LEFT JOIN ledger_entries e ON e.event_id = o.id
		LEFT JOIN (SELECT DISTINCT project, subject_id FROM outbox WHERE tenant = $1 AND type = $3) erasures
			ON erasures.project = o.project AND erasures.subject_id = o.subject_id
		LEFT JOIN (SELECT subject_id, max(occurred_at) AS latest FROM outbox WHERE tenant = $1 AND type = $4 GROUP BY subject_id) deletions
			ON deletions.subject_id = o.project
		WHERE o.tenant = $1 AND strpos(o.row_hashes, $2) > 0
	) events FULL JOIN (SELECT event_id, %s FROM %s WHERE tenant = $1) stored ON false
	ORDER BY 1, events.id IS NULL`

func (s AuditStore) eachWriteTo(ctx context.Context, history store.History, tenant string, visit func(audit.Write) error) error {
	prefix := history.Table + "/"
	// Deleting a project excuses its memory up to then, and never its flights.
	deletedBy := ""
	if slices.Contains(grants.MemoryTables(), history.Table) {
		deletedBy = trust.ProjectDeleted
	}
	var write audit.Write
	gather := func(values []any) error {
		eventID, _ := values[0].([16]byte)
		if eventID != write.EventID {
			if err := visit(write); err != nil {
				return err
			}
			write = audit.Write{EventID: eventID}
		}
		if rowHashes, isEvent := values[2].(string); isEvent {
			write.Position, write.Erasable = values[1].(int64), values[3].(bool)
			_ = wire.Unmarshal([]byte(rowHashes), &write.Recorded) // an event that is not JSON records no row
			maps.DeleteFunc(write.Recorded, func(name, _ string) bool { return !strings.HasPrefix(name, prefix) })
			return nil
		}
		// A value that cannot be hashed, such as NaN, was not written by Fleetline. Its hash is left empty, so the audit reports the row.
		name, hash, _ := history.Fingerprint(values[5:])
		write.Found = append(write.Found, audit.Row{Name: name, SHA256: hash})
		return nil
	}
	err := each(ctx, s.DB, pgx.CollectableRow.Values, gather,
		fmt.Sprintf(writesSQL, history.ColumnList(), history.Table), tenant, `"`+prefix, history.ErasedBy, deletedBy)
	if err != nil {
		return err
	}
	return visit(write)
}

// EachDrift implements audit.Store.
func (s AuditStore) EachDrift(ctx context.Context, tenant string, visit func(table, row string) error) error {
	for _, history := range s.Histories {
		if history.Drift == "" {
			continue
		}
		err := each(ctx, s.DB, pgx.RowTo[string], func(row string) error { return visit(history.Table, row) }, history.Drift, tenant)
		if err != nil {
			return fmt.Errorf("compare with %s: %w", history.Table, err)
		}
	}
	for _, derivation := range s.Derivations {
		compare := func(row pgx.CollectableRow) error {
			id, agrees, err := derivation.Compare(row)
			if err != nil || agrees {
				return err
			}
			return visit(derivation.From, derivation.Table+"/"+id)
		}
		if err := each(ctx, s.DB, unscanned, compare, derivation.SQL, tenant); err != nil {
			return fmt.Errorf("compare %s with %s: %w", derivation.Table, derivation.From, err)
		}
	}
	return nil
}

func unscanned(row pgx.CollectableRow) (pgx.CollectableRow, error) { return row, nil }

// EachReceipt implements audit.Store.
func (s AuditStore) EachReceipt(ctx context.Context, tenant string, visit func(audit.StoredReceipt) error) error {
	scan := func(row pgx.CollectableRow) (stored audit.StoredReceipt, err error) {
		err = scanReceipt(row, &stored.Receipt, &stored.Position, &stored.ArchivedSHA256, &stored.Batch, &stored.Waiting)
		return stored, err
	}
	return each(ctx, s.DB, scan, visit, `
		SELECT `+receiptColumns+`,
			coalesce(e.position, 0), coalesce(a.sha256, ''), coalesce(a.batch, 0), p.event_id IS NOT NULL OR q.receipt_id IS NOT NULL
		FROM receipts r
		LEFT JOIN ledger_entries e ON e.event_id = r.event_id
		LEFT JOIN archived_objects a ON a.name = $2::text || r.id || '.json'
		LEFT JOIN outbox_pending p ON p.event_id = r.event_id
		LEFT JOIN archive_pending q ON q.receipt_id = r.id
		WHERE r.tenant = $1`, tenant, ledger.ReceiptsFolder)
}

// EachArchivedCheckpoint implements audit.Store.
func (s AuditStore) EachArchivedCheckpoint(ctx context.Context, tenant string, visit func(ledger.RecordedObject) error) error {
	return each(ctx, s.DB, pgx.RowToStructByPos[ledger.RecordedObject], visit,
		`SELECT batch, name, tenant, sha256 FROM archived_objects WHERE tenant = $1 AND name LIKE $2 ORDER BY name`, tenant, ledger.CheckpointsFolder+"%")
}

// UnknownReceipts implements audit.Store.
func (s AuditStore) UnknownReceipts(ctx context.Context, ids []string) ([]string, error) {
	return store.All(ctx, s.DB, pgx.RowTo[string], `SELECT listed.id FROM unnest($1::text[]) AS listed (id)
		WHERE NOT EXISTS (SELECT 1 FROM tenants t JOIN receipts r ON r.tenant = t.name WHERE r.id = listed.id) ORDER BY 1`, ids)
}
