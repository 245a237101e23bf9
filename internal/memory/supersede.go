package memory

import (
	"cmp"
	"context"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
)

// inherit fills in, from the claim to be superseded, what the request does not give. Without a
// new value the request only rewords the claim, so its sign and its window stay too. A value of null is no value.
func (s *Service) inherit(ctx context.Context, caller scope.Caller, request *RememberRequest, sent Draft) ([]Warning, error) {
	found, err := s.Store.Reader(caller, View{}).Claims(ctx, ClaimFilter{IDs: []ID{request.ID}})
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fault.Missing("claim %s", request.ID)
	}
	old, draft := found[0], &request.Draft
	draft.Kind = cmp.Or(draft.Kind, old.Kind)
	draft.Subject, draft.Predicate = cmp.Or(draft.Subject, string(old.Subject)), cmp.Or(draft.Predicate, string(old.Predicate))
	// Holding many values is a property of the predicate, whatever the value.
	key, _ := NewKey(draft.Subject, draft.Predicate)
	draft.ManyValued = draft.ManyValued || old.ManyValued && key.Matched().Predicate == old.Key().Matched().Predicate
	if len(sent.Value) > 0 {
		return nil, nil
	}
	draft.Value = old.Value
	draft.Polarity = cmp.Or(sent.Polarity, &old.Polarity)
	draft.ValidFrom, draft.ValidTo = cmp.Or(draft.ValidFrom, old.ValidFrom), cmp.Or(draft.ValidTo, old.ValidTo)
	return warnOfKeptValue(old, draft.Text), draft.check()
}

// warnOfKeptValue notices a text that no longer states the value, as when it names a new one.
func warnOfKeptValue(old Claim, text string) []Warning {
	value := fold(plainValue(old.Value))
	if !strings.Contains(fold(old.Text), value) || strings.Contains(fold(text), value) {
		return nil
	}
	return []Warning{warn("value_kept", "the claim keeps its value, which the new text no longer states; if that has changed, supersede it again with the new value")}
}

func (e *edit) supersede(ctx context.Context, request RememberRequest, id ID, prepared *search.PreparedClaim) error {
	old, err := e.ownClaim(ctx, request.ID)
	if err != nil {
		return err
	}
	if old.expire(e.now); !old.State.current() {
		return notCurrent(old)
	}
	tier := cmp.Or(request.Scope.PrivacyTier, old.PrivacyTier)
	if tier == TierPrivate && old.PrivacyTier != TierPrivate {
		return fault.Field("scope.privacy_tier", "cannot be private when the project sees claim %s; retract it and record a new one", old.ID)
	}
	err = e.changeClaim(old.version(), ClaimEvent{Type: ClaimSuperseded, State: Superseded, SupersededBy: id, Reason: request.Reason})
	if err != nil {
		return err
	}
	if err := e.record(ctx, request.statement(id, e.caller.Agent, tier, e.now), prepared, ClaimEvent{Supersedes: old.ID}); err != nil {
		return err
	}
	if err := e.passOnDisputes(ctx, old, id); err != nil {
		return err
	}
	return e.leaveConflicts(ctx, old)
}
