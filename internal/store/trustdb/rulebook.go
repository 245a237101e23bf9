package trustdb

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

var (
	rulebookVersions = store.History{
		Table: "rulebook_versions", Key: []string{"version"}, Columns: []string{"previous", "document", "created_at"},
		Added: []store.AddedColumn{{Name: "chosen"}},
	}
	rulebookActivations = store.History{Table: "rulebook_activations", Key: []string{"version"}}
)

// Histories lists the tables that the audit checks against their events.
func Histories() []store.History { return []store.History{rulebookVersions, rulebookActivations} }

// Rulebook implements rulebook.Store.
func (s Store) Rulebook(ctx context.Context, tenant string) (rulebook.Chain, error) {
	return readRulebook(ctx, s.DB, tenant)
}

// AmendRulebook implements rulebook.Store.
func (s Store) AmendRulebook(ctx context.Context, tenant string, amend func(rulebook.Tx, rulebook.Chain) error) error {
	err := s.Transact(ctx, store.TxOptions{RaceConstraints: []string{"rulebook_versions_pkey"}}, func(tx *store.Tx) error {
		chain, err := readRulebook(ctx, tx, tenant)
		if err != nil {
			return err
		}
		return amend(amendment{tx, tenant}, chain)
	})
	if store.Violates(err, "rulebook_versions_tenant_fkey") {
		return fault.Missing("tenant %q", tenant)
	}
	return err
}

func readRulebook(ctx context.Context, q store.Querier, tenant string) (chain rulebook.Chain, err error) {
	var batch pgx.Batch
	queueChain(&batch, tenant, func(verified rulebook.Chain) error {
		chain = verified
		return nil
	})
	err = q.Send(ctx, &batch)
	return chain, err
}

type amendment struct {
	*store.Tx
	tenant string
}

func (a amendment) AddVersion(version rulebook.Version, eventID uuid.UUID) error {
	var document, chosen []byte
	var err error
	if version.Proposal != nil {
		document, err = wire.Marshal(version.Proposal)
	} else if document, err = wire.Marshal(version.Rules); err == nil {
		chosen, err = wire.Marshal(version.Chosen)
	}
	if err != nil {
		return err
	}
	var previous *int64
	if version.Version > 1 {
		previous = new(version.Version - 1)
	}
	err = rulebookVersions.Insert(a.Tx, a.tenant, eventID, version.Version, previous, string(document), version.ActivatedAt, chosen)
	if err != nil || version.Proposal == nil {
		return err
	}
	return rulebookActivations.Insert(a.Tx, a.tenant, eventID, version.Version)
}
