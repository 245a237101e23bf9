package store

import (
	"crypto/rand"
	"fmt"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const saltBytes = 16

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
		tx.Write(`INSERT INTO outbox (id, tenant, project, agent, audience, type, subject_id, occurred_at, facts, payload_sha256)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
			e.ID, e.Tenant, e.Project, e.Agent, e.Audience, e.Type, e.SubjectID, e.OccurredAt, string(facts), payloadHash)
	}
	return nil
}
