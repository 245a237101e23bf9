// Package event describes what a mutation appends to the outbox.
package event

import (
	"crypto/sha256"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Audience says who may read an event, besides the tenant's auditors.
type Audience string

// The audiences, narrowest first.
const (
	ForAgent   Audience = "agent"
	ForProject Audience = "project"
	ForTenant  Audience = "tenant"
)

// Event is one thing that happened.
type Event struct {
	ID       uuid.UUID
	Tenant   string
	Project  string
	Agent    string
	Audience Audience
	// Type is a noun and a past participle, such as "claim.recorded".
	Type       string
	SubjectID  string
	OccurredAt time.Time
	// Facts are sealed into the ledger for good: ids, states and hashes only.
	Facts map[string]any
	// Payload may hold users' text. The ledger seals only its salted hash, so
	// the payload can be erased later. It may be nil.
	Payload any
}

// New returns an event by caller that the caller's project may read.
func New(caller scope.Caller, eventType, subjectID string, at time.Time) Event {
	return Event{
		ID:     uuid.Must(uuid.NewV7()),
		Tenant: caller.Tenant, Project: caller.Project, Agent: caller.Agent, Audience: ForProject,
		Type: eventType, SubjectID: subjectID, OccurredAt: at,
	}
}

// Outbox is the part of a transaction that appends events.
type Outbox interface {
	Append(events ...Event) error
}

// PayloadHash commits to a payload. Without the salt, which is erased along
// with the payload, a short value could be guessed from its hash.
func PayloadHash(salt, payload []byte) []byte {
	hash := sha256.New()
	hash.Write(salt)
	hash.Write(payload)
	return hash.Sum(nil)
}
