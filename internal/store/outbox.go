package store

import (
	"crypto/rand"
	"fmt"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const saltBytes = 16

// appended is an event that waits for its transaction's COMMIT.
type appended struct {
	event.Event
	facts       wire.Raw
	payloadHash []byte
}

// Append implements event.Outbox.
func (tx *Tx) Append(events ...event.Event) error {
	for _, e := range events {
		facts, err := signing.Canonical(e.Facts)
		if err != nil {
			return fmt.Errorf("facts of %s: %w", e.Type, err)
		}
		var payloadHash []byte
		if e.Payload != nil {
			payload, err := wire.Marshal(e.Payload)
			if err != nil {
				return fmt.Errorf("payload of %s: %w", e.Type, err)
			}
			salt := make([]byte, saltBytes)
			rand.Read(salt)
			payloadHash = event.PayloadHash(salt, payload)
			tx.Write(`INSERT INTO outbox_payloads (event_id, salt, payload) VALUES ($1, $2, $3)`, e.ID, salt, string(payload))
		}
		tx.events = append(tx.events, appended{e, facts, payloadHash})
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
			INSERT INTO outbox (id, tenant, project, agent, audience, type, subject_id, occurred_at, facts, row_hashes, payload_sha256)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
			e.ID, e.Tenant, e.Project, e.Agent, e.Audience, e.Type, e.SubjectID, e.OccurredAt,
			string(e.facts), string(rowHashes), e.payloadHash)
	}
	if len(tx.rowHashes) > 0 {
		return fmt.Errorf("history rows cite events that their transaction did not append: %v", tx.rowHashes)
	}
	return nil
}
