// Package event describes what a mutation appends to the outbox.
package event

import (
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
	// Users' text belongs in a salted history row, which can be erased.
	Facts map[string]any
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
