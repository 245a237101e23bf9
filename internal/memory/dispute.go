package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// A dispute is a conflict between two claims that an agent opened, because no rule could see that they
// disagree. It lasts until it is resolved, or until one of the two is withdrawn or expires.

func (l Lineage) isDispute() bool { return l.Detector == DisputedByAgent }

// dispute opens a conflict between two claims. If they are in one already, it returns that.
func (e *edit) dispute(ctx context.Context, id, to ID, reason string) (ID, error) {
	if id == to {
		return 0, fault.Field("to", "must be another claim than id")
	}
	var pair [2]Claim
	for i, id := range []ID{id, to} {
		claim, err := e.visibleClaim(ctx, id)
		if err != nil {
			return 0, err
		}
		if claim.expire(e.now); !claim.State.current() {
			return 0, notCurrent(claim)
		}
		pair[i] = claim
	}
	if existing, err := e.conflictBetween(ctx, pair[0], pair[1]); existing != 0 || err != nil {
		return existing, err
	}

	conflict := LiveConflict{Lineage: Lineage{
		ID: newID(), PredicateRules: PredicateRules{Detector: DisputedByAgent, Predicates: []string{}},
		PrivateTo: cmp.Or(pair[0].PrivateTo(), pair[1].PrivateTo()), DetectedAt: e.now,
	}}
	// Lists by subject show it under the first key that either claim has.
	if i := slices.IndexFunc(pair[:], func(c Claim) bool { return c.Key().whole() }); i >= 0 {
		conflict.Subject, conflict.Predicates = pair[i].Key().Subject, []string{pair[i].Key().Predicate}
	}
	err := e.changeConflict(conflict, ConflictEvent{
		Type: ConflictOpened, State: Open, Reason: reason,
		Joined: []ID{min(id, to), max(id, to)}, LapsesAt: earlier(pair[0].ValidTo, pair[1].ValidTo),
	})
	return conflict.ID, cmp.Or(err, e.markDisputed(pair[0], conflict.Lineage), e.markDisputed(pair[1], conflict.Lineage))
}

// conflictBetween returns the open conflict in which two claims oppose each other, or 0.
func (e *edit) conflictBetween(ctx context.Context, a, b Claim) (ID, error) {
	shared := without(a.ConflictIDs, without(a.ConflictIDs, b.ConflictIDs))
	conflicts, err := e.openConflicts(ctx, e.tx, shared)
	for _, conflict := range conflicts {
		// A private conflict does not tell the project of a disagreement between two of its own claims.
		if conflict.PrivateTo == cmp.Or(a.PrivateTo(), b.PrivateTo()) && (conflict.isDispute() || !e.rules.same(a, b)) {
			return conflict.ID, nil
		}
	}
	return 0, err
}

// openConflicts returns those of the conflicts that are open and have not lapsed.
func (e *edit) openConflicts(ctx context.Context, reader Reader, ids []ID) ([]Conflict, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	conflicts, err := reader.Conflicts(ctx, ConflictFilter{IDs: ids, OpenOnly: true})
	return slices.DeleteFunc(conflicts, func(c Conflict) bool { return lapsed(c.LapsesAt, e.now) }), err
}

// markDisputed leaves a project's claim active in a private dispute, which it would otherwise reveal.
func (e *edit) markDisputed(claim Claim, dispute Lineage) error {
	if claim.State != Active || claim.PrivateTo() != dispute.PrivateTo {
		return nil
	}
	return e.changeClaim(claim.version(), ClaimEvent{Type: ClaimDisputed, State: Disputed, ConflictID: dispute.ID})
}

// endDisputes closes the disputes of claims that are no longer current.
func (e *edit) endDisputes(ctx context.Context, ids ...ID) error {
	disputes, err := e.tx.Disputes(ctx, ids)
	for _, dispute := range disputes {
		err = cmp.Or(err, e.closeDispute(ctx, dispute, ConflictEvent{ResolutionKind: resolvedByAgreement}))
	}
	return err
}

// passOnDisputes puts a claim in the place of the one that it superseded. New words for one side do not
// settle a dispute, unless they say what the other side says.
func (e *edit) passOnDisputes(ctx context.Context, oldID, successorID ID) error {
	disputes, err := e.tx.Disputes(ctx, []ID{oldID})
	for _, dispute := range disputes {
		err = cmp.Or(err, e.passOnDispute(ctx, dispute, oldID, successorID))
	}
	return err
}

func (e *edit) passOnDispute(ctx context.Context, dispute LiveConflict, oldID, successorID ID) error {
	pair, err := e.tx.Everyone().Claims(ctx, ClaimFilter{IDs: append(without(dispute.Members, []ID{oldID}), successorID), Abridge: true})
	if err != nil {
		return err
	}
	if len(pair) != 2 || lapsed(dispute.LapsesAt, e.now) || e.rules.same(pair[0], pair[1]) {
		return e.closeDispute(ctx, dispute, ConflictEvent{ResolutionKind: resolvedByAgreement})
	}
	err = e.changeConflict(dispute, ConflictEvent{
		Type: ConflictUpdated, State: Open, Joined: []ID{successorID}, Left: []ID{oldID}, LapsesAt: earlier(pair[0].ValidTo, pair[1].ValidTo),
	})
	return cmp.Or(err, e.markDisputed(pair[0], dispute.Lineage), e.markDisputed(pair[1], dispute.Lineage))
}

// closeDispute resolves a dispute, and restores each member that no other conflict holds.
func (e *edit) closeDispute(ctx context.Context, dispute LiveConflict, change ConflictEvent) error {
	change.Type, change.State = ConflictResolved, Resolved
	if lapsed(dispute.LapsesAt, e.now) {
		change.ResolutionKind = ResolvedByExpiry
	}
	if err := e.changeConflict(dispute, change); err != nil {
		return err
	}
	members, err := e.tx.Everyone().Claims(ctx, ClaimFilter{IDs: dispute.Members, Abridge: true})
	if err != nil {
		return err
	}
	for _, claim := range members {
		others, err := e.openConflicts(ctx, e.tx.Everyone(), claim.ConflictIDs)
		if err != nil {
			return err
		}
		if claim.State != Disputed || slices.ContainsFunc(others, func(c Conflict) bool { return c.PrivateTo == claim.PrivateTo() }) {
			continue
		}
		if err := e.changeClaim(claim.version(), ClaimEvent{Type: ClaimRestored, State: Active, ConflictID: dispute.ID}); err != nil {
			return err
		}
	}
	return nil
}

// earlier takes nil for never.
func earlier(a, b *time.Time) *time.Time {
	if a == nil || (b != nil && b.Before(*a)) {
		return b
	}
	return a
}
