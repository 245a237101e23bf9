package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
)

// Ends says where a tenant's log stops according to its entries, its checkpoints and its head, read at one instant.
type Ends struct {
	LastEntry, LastCheckpoint int64
	Head                      ledger.Tree
}

// ErrLostRace says that the database gave up a stream of rows because of a concurrent write. The tenant's audit then starts again.
var ErrLostRace = errors.New("a read lost a race")

const maxAttempts = 10

// Store is the database as an audit reads it. A method with a visitor streams
// its rows from one snapshot.
type Store interface {
	ledger.LogStore
	Tenants(ctx context.Context) ([]string, error)
	Ends(ctx context.Context, tenant string) (Ends, error)
	Checkpoints(ctx context.Context, span ledger.Span) ([]ledger.Checkpoint, error)
	// EachUnaccountedEvent visits the events that are neither sealed nor waiting to be.
	EachUnaccountedEvent(ctx context.Context, tenant string, visit func(uuid.UUID) error) error
	// EachWrite visits, table by table, each event that wrote rows or that rows cite.
	EachWrite(ctx context.Context, tenant string, visit func(Write) error) error
	// EachDrift visits the mutable rows that disagree with the history in table.
	EachDrift(ctx context.Context, tenant string, visit func(table, row string) error) error
	EachReceipt(ctx context.Context, tenant string, visit func(StoredReceipt) error) error
	// EachArchivedCheckpoint visits the name and hash of each that is on record.
	EachArchivedCheckpoint(ctx context.Context, tenant string, visit func(ledger.RecordedObject) error) error
	// UnknownReceipts returns those of the ids that no tenant has.
	UnknownReceipts(ctx context.Context, ids []string) ([]string, error)
}

// Auditor checks a database and its archive.
type Auditor struct {
	Store Store
	// Archive may be nil, to leave the archive out.
	Archive ledger.Archive
	// Keys are the keys to trust. A set kept outside the database is stronger than its own.
	Keys signing.KeySet
	// Earlier are checkpoints that were kept outside the database.
	Earlier []seal.Checkpoint

	// nextBatch is the first batch of objects that the archive may rightly lack.
	nextBatch int64
}

// Run audits the given tenants, or with none, all of them.
func (a Auditor) Run(ctx context.Context, tenants ...string) ([]*Report, error) {
	known, err := a.Store.Tenants(ctx)
	if err != nil {
		return nil, err
	}
	for _, checkpoint := range a.Earlier {
		known = append(known, checkpoint.Tenant)
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	whole := len(tenants) == 0
	if whole {
		tenants = known
	}
	reports := &reports{allTenants: whole}
	for _, tenant := range tenants {
		if !slices.Contains(known, tenant) {
			return nil, fmt.Errorf("there is no tenant %q; the tenants are %q", tenant, known)
		}
		report, err := a.checkTenant(ctx, tenant)
		for attempts := 1; errors.Is(err, ErrLostRace) && attempts < maxAttempts; attempts++ {
			report, err = a.checkTenant(ctx, tenant)
		}
		if err != nil {
			return nil, fmt.Errorf("audit tenant %q: %w", tenant, err)
		}
		reports.all = append(reports.all, report)
	}
	if err := a.checkListedObjects(ctx, reports); err != nil {
		return nil, fmt.Errorf("audit the archive: %w", err)
	}
	return reports.all, nil
}

func (a Auditor) checkTenant(ctx context.Context, tenant string) (*Report, error) {
	report := &Report{Tenant: tenant}
	for _, check := range []func(context.Context, *Report) error{a.checkLog, a.checkEarlier, a.checkRows, a.checkRecordedObjects} {
		if err := check(ctx, report); err != nil {
			return nil, err
		}
	}
	return report, nil
}
