package store

import (
	"fmt"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// appended is an event that waits for its transaction's COMMIT.
type appended struct {
	event.Event
	facts wire.Raw
}

// Append implements event.Outbox.
func (tx *Tx) Append(events ...event.Event) error {
	for _, e := range events {
		facts, err := signing.Canonical(e.Facts)
		if err != nil {
			return fmt.Errorf("facts of %s: %w", e.Type, err)
		}
		tx.events = append(tx.events, appended{e, facts})
	}
	return nil
}

// writeEvents runs just before the COMMIT, when each event's rows are all known.
func (tx *Tx) writeEvents() error {
	for _, e := range tx.events {
		rowHashes, err := wire.Marshal(tx.rowHashes[e.ID])
		if err != nil {
			return fmt.Errorf("row hashes of %s: %w", e.Type, err)
		}
		delete(tx.rowHashes, e.ID)
		tx.Write(`WITH pending AS (INSERT INTO outbox_pending (event_id) VALUES ($1) RETURNING event_id)
			INSERT INTO outbox (id, tenant, project, agent, audience, type, subject_id, occurred_at, facts, row_hashes)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
			e.ID, e.Tenant, e.Project, e.Agent, e.Audience, e.Type, e.SubjectID, e.OccurredAt,
			string(e.facts), string(rowHashes))
	}
	if len(tx.rowHashes) > 0 {
		return fmt.Errorf("history rows cite events that their transaction did not append: %v", tx.rowHashes)
	}
	return nil
}
