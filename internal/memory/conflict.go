package memory

import (
	"time"

	"github.com/google/uuid"
)

// ConflictState says whether a disagreement goes on.
type ConflictState string

// The states of a conflict.
const (
	Open     ConflictState = "open"
	Resolved ConflictState = "resolved"
	// Dismissed conflicts were judged again under other rules, which found no clash.
	Dismissed ConflictState = "dismissed"
)

// The ways in which a conflict closes.
const (
	ResolvedByExpiry    = "claims_expired"
	resolvedByReview    = "reviewed"
	resolvedByAgreement = "claims_agree"
)

// dismissedUnder is how a conflict closes when each detector finds no clash in it.
var dismissedUnder = map[Detector]string{
	DetectorV1: "no_v1_incompatibility_at_reconciliation",
	DetectorV2: "no_v2_incompatibility_at_reconciliation",
	DetectorV3: "no_v3_incompatibility_at_reconciliation",
}

// Lineage is the part of a conflict that never changes. A key has one live
// lineage for its project, and one for each agent whose private claims clash.
// When the rules for the key change, a new lineage replaces the old.
type Lineage struct {
	ID             ID     `json:"id"`
	Subject        string `json:"subject"`
	PredicateRules `json:",embed"`
	// PrivateTo, if set, is the only agent who may see the conflict.
	PrivateTo  string    `json:"private_to,omitzero"`
	DetectedAt time.Time `json:"detected_at"`
	Replaces   []ID      `json:"replaces,omitempty"`
}

// Key returns the key that the conflict is filed under. A dispute may have none.
func (l Lineage) Key() Key {
	if len(l.Predicates) == 0 {
		return Key{}
	}
	return Key{l.Subject, l.Predicates[0]}
}

// Conflict is a disagreement between claims: on one key, or between the two sides of a dispute.
type Conflict struct {
	Lineage          `json:",embed"`
	Project          string        `json:"project"`
	ClaimKey         string        `json:"claim_key"`
	Kind             string        `json:"kind" enum:"contradiction"`
	State            ConflictState `json:"state" enum:"open,resolved,dismissed"`
	RulebookVersion  int64         `json:"rulebook_version" doc:"The rulebook that judged this revision; 0 is the built-in one."`
	Rationale        string        `json:"rationale"`
	DisputedBy       string        `json:"disputed_by,omitzero" doc:"The agent that opened it, if no rule did."`
	DisputeReason    string        `json:"dispute_reason,omitzero"`
	Revision         int64         `json:"revision"`
	LastSeenAt       time.Time     `json:"last_seen_at"`
	LapsesAt         *time.Time    `json:"lapses_at,omitzero" doc:"When so many of its claims will have expired that it closes by itself."`
	ResolvedAt       *time.Time    `json:"resolved_at"`
	ResolvedBy       Optional      `json:"resolved_by" nullable:"true"`
	ResolutionKind   Optional      `json:"resolution_kind" nullable:"true"`
	ResolutionReason Optional      `json:"resolution_reason" nullable:"true"`
	ReplacedBy       ID            `json:"replaced_by,omitzero"`

	MemberCount        int     `json:"member_count"`
	MembersTruncated   bool    `json:"members_truncated"`
	MemberValuesElided bool    `json:"member_values_elided"`
	Members            []Claim `json:"members" doc:"Up to 32: the newest of every side, oldest first."`
}

// The types of a conflict's events. A conflict that reopens is opened again.
const (
	ConflictOpened    = "conflict.opened"
	ConflictUpdated   = "conflict.updated"
	ConflictResolved  = "conflict.resolved"
	ConflictDismissed = "conflict.dismissed"
)

// ConflictEvent is one revision of a conflict. Closing keeps the members, to show who disagreed.
type ConflictEvent struct {
	EventID         uuid.UUID     `json:"-"`
	Type            string        `json:"type"`
	ConflictID      ID            `json:"conflict_id"`
	Revision        int64         `json:"revision"`
	State           ConflictState `json:"state"`
	Actor           string        `json:"actor"`
	At              time.Time     `json:"at"`
	RulebookVersion int64         `json:"rulebook_version"`
	ResolutionKind  string        `json:"resolution_kind,omitzero"`
	Reason          string        `json:"reason,omitzero"`
	LapsesAt        *time.Time    `json:"lapses_at,omitzero"`
	Joined          []ID          `json:"joined,omitempty"`
	Left            []ID          `json:"left,omitempty"`
}
