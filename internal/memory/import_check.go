package memory

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// Check normalises a record, and refuses one that no project could have exported.
func (r *Record) Check() error {
	switch {
	case r.Chunk != nil && r.Claim == nil && r.Conflict == nil:
		return r.Chunk.Check()
	case r.Claim != nil && r.Chunk == nil && r.Conflict == nil:
		return r.Claim.check()
	case r.Conflict != nil && r.Chunk == nil && r.Claim == nil:
		return r.Conflict.check()
	}
	return fault.Field("a record", "must hold exactly one of chunk, claim and conflict")
}

// statesAfter gives the states that each type of event can leave a claim in.
var statesAfter = map[string][]State{
	ClaimRecorded: {Active}, ClaimDisputed: {Disputed}, ClaimRestored: {Active}, ClaimRelated: {Active, Disputed},
	ClaimSuperseded: {Superseded}, ClaimRetracted: {Retracted}, ClaimForgotten: {Forgotten},
}

func (c ClaimRecord) last() ClaimEvent { return c.History[len(c.History)-1] }

func (c *ClaimRecord) check() error {
	err := cmp.Or(required("id", c.ID != 0), required("history", len(c.History) > 0), checkAuthor("", c.Actor, c.CreatedAt, time.Time{}),
		oneOf("kind", c.Kind, Kinds()...), oneOf("privacy_tier", c.PrivacyTier, TierProject, TierPrivate))
	if err != nil {
		return err
	}
	previous := ClaimEvent{State: Active, At: c.CreatedAt}
	for i, change := range c.History {
		if err := change.checkFollows(previous, c.ID, fmt.Sprintf("history[%d].", i)); err != nil {
			return err
		}
		previous = change
	}

	draft := c.draft()
	erased := c.last().State == Forgotten
	if erased {
		// The rest of a tombstone is held to the same rules as any claim.
		draft.Text, draft.Value, draft.Support = "forgotten", nil, nil
	}
	if err := cmp.Or(draft.check(), draft.checkKey()); err != nil {
		return err
	}
	c.Statement = draft.statement(c.ID, c.Actor, c.PrivacyTier, *asStored(&c.CreatedAt))
	if erased {
		c.Text = ""
	}
	return nil
}

func (s Statement) draft() Draft {
	draft := Draft{
		Kind: s.Kind, Text: s.Text, Subject: string(s.Subject), Predicate: string(s.Predicate), Value: s.Value,
		Polarity: &s.Polarity, ManyValued: s.ManyValued, Confidence: &s.Confidence,
		ValidFrom: s.ValidFrom, ValidTo: s.ValidTo, Origin: s.Origin,
	}
	for _, support := range s.Support {
		draft.Support = append(draft.Support, support.Citation)
	}
	return draft
}

func (c ClaimEvent) checkFollows(previous ClaimEvent, id ID, prefix string) error {
	possible := previous.State.current() || (c.Type == ClaimForgotten && previous.State != Forgotten)
	switch {
	case c.ClaimID != id || c.Revision != previous.Revision+1:
		return fault.Field(prefix+"revision", "must be revision %d of claim %s", previous.Revision+1, id)
	case !possible || !slices.Contains(statesAfter[c.Type], c.State) || (c.Type == ClaimRecorded) != (c.Revision == 1):
		return fault.Field(prefix+"type", "%q with the state %q cannot follow what comes before it", c.Type, c.State)
	case (c.Type == ClaimRelated) != (c.To != 0) || (c.To != 0) != (c.Relation == DependsOn || c.Relation == Supports):
		return fault.Field(prefix+"relation", "must be %s or %s, with to, on just the events that relate", DependsOn, Supports)
	}
	return cmp.Or(checkAuthor(prefix, c.Actor, c.At, previous.At), checkReasonSize(prefix, c.Reason))
}

func checkAuthor(prefix, actor string, at, notBefore time.Time) error {
	if at.IsZero() || at.Before(notBefore) {
		return fault.Field(prefix+"time", "is missing, or earlier than the one before it")
	}
	_, err := wire.Label(prefix+"actor", actor, maxLabelBytes)
	return cmp.Or(err, checkYear(prefix+"time", &at))
}

func checkReasonSize(prefix, reason string) error {
	if len(reason) > maxReasonBytes {
		return fault.TooLong(prefix+"reason", len(reason), maxReasonBytes)
	}
	return nil
}

var conflictStateAfter = map[string]ConflictState{
	ConflictOpened: Open, ConflictUpdated: Open, ConflictResolved: Resolved, ConflictDismissed: Dismissed,
}

func (c *ConflictRecord) check() error {
	err := cmp.Or(required("id", c.ID != 0), required("history", len(c.History) > 0), required("predicates", len(c.Predicates) > 0 || c.isDispute()),
		checkYear("detected_at", &c.DetectedAt), oneOf("detector", c.Detector, DetectorV3, DetectorV2, DetectorV1, DisputedByAgent),
		oneOf("declared_values", cmp.Or(c.Values, Single), Single, Many))
	if err != nil {
		return err
	}
	for _, key := range c.keys(c.Subject) {
		if folded, err := NewKey(key.Subject, key.Predicate); err != nil || folded != key || !key.whole() {
			return fault.Field("subject", "and predicates must be spelled as a claim's are stored")
		}
	}
	c.Predicates = append([]string{}, c.Predicates...)
	slices.Sort(c.Replaces)
	if c.Replaces = slices.Compact(c.Replaces); slices.Contains(c.Replaces, c.ID) {
		return fault.Field("replaces", "must name other conflicts")
	}

	members, since := map[ID]bool{}, c.DetectedAt
	for i, change := range c.History {
		prefix := fmt.Sprintf("history[%d].", i)
		switch state, known := conflictStateAfter[change.Type]; {
		case change.ConflictID != c.ID || change.Revision != int64(i+1):
			return fault.Field(prefix+"revision", "must be revision %d of conflict %s", i+1, c.ID)
		case !known || state != change.State:
			return fault.Field(prefix+"type", "%q does not go with the state %q", change.Type, change.State)
		case change.LapsesAt != nil && change.State != Open:
			return fault.Field(prefix+"lapses_at", "belongs only to an open conflict")
		case !change.applyTo(members):
			return fault.Field(prefix+"joined", "and left must each change who is a member")
		}
		if err := cmp.Or(checkAuthor(prefix, change.Actor, change.At, since), checkReasonSize(prefix, change.Reason),
			checkYear(prefix+"lapses_at", change.LapsesAt)); err != nil {
			return err
		}
		since = change.At
	}
	return nil
}

// applyTo updates members, and reports whether every claim really joined or left.
func (c ConflictEvent) applyTo(members map[ID]bool) bool {
	for _, id := range c.Left {
		if !members[id] {
			return false
		}
		delete(members, id)
	}
	for _, id := range c.Joined {
		if id == 0 || members[id] {
			return false
		}
		members[id] = true
	}
	return true
}
