package app

import (
	"slices"

	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/airspacedb"
	"github.com/fleetline/fleetline/internal/store/demodb"
	"github.com/fleetline/fleetline/internal/store/ledgerdb"
	"github.com/fleetline/fleetline/internal/store/memorydb"
	"github.com/fleetline/fleetline/internal/store/trustdb"
)

// AuditStore reads the ledger, and every audited table, as the audit identity.
func AuditStore(db *store.DB) ledgerdb.AuditStore {
	return ledgerdb.AuditStore{
		Store:       ledgerdb.Store{DB: db},
		Histories:   slices.Concat(memorydb.Histories(), airspacedb.Histories(), trustdb.Histories(), demodb.Histories()),
		Derivations: airspacedb.Derivations(),
	}
}
