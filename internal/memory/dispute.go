package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// A dispute is a conflict that an agent opened between two claims, because no rule could see that they disagree.
// Each claim, with its repeats and rewordings, is a side. It lasts until it is resolved, or until one side is withdrawn or expires.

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
	// Two claims that repeat each other have no other claims that are on one side only.
	ids := []ID{id, to}
	if !e.rules.same(pair[0], pair[1]) {
		var err error
		if ids, err = e.withRepeats(ctx, id, to); err != nil {
			return 0, err
		}
	}
	members, err := e.currentClaims(ctx, ids)
	if err != nil {
		return 0, err
	}
	sides, err := e.sidesOf(ctx, conflict, ids)
	if err != nil {
		return 0, err
	}
	return conflict.ID, e.setMembers(conflict, members, sides, ConflictEvent{Type: ConflictOpened, Reason: reason})
}

// conflictBetween returns the open conflict in which two claims oppose each other, or 0.
func (e *edit) conflictBetween(ctx context.Context, a, b Claim) (ID, error) {
	shared := without(a.ConflictIDs, without(a.ConflictIDs, b.ConflictIDs))
	conflicts, err := e.openConflicts(ctx, e.tx, shared)
	for _, conflict := range conflicts {
		// A private conflict does not tell the project of a disagreement between two of its own claims.
		if conflict.PrivateTo != cmp.Or(a.PrivateTo(), b.PrivateTo()) {
			continue
		}
		opposed := !e.rules.same(a, b)
		if conflict.isDispute() {
			sides, err := e.sidesOf(ctx, LiveConflict{Lineage: conflict.Lineage}, nil)
			if err != nil {
				return 0, err
			}
			opposed = sides[a.ID] != sides[b.ID]
		}
		if opposed {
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

// joinDisputes adds a new claim to the disputes of those of the candidates that it repeats.
func (e *edit) joinDisputes(ctx context.Context, id ID, candidates []ID) error {
	if len(candidates) == 0 {
		return nil
	}
	claims, err := e.currentClaims(ctx, append([]ID{id}, candidates...))
	if err != nil {
		return err
	}
	claim := claims[slices.IndexFunc(claims, func(c Claim) bool { return c.ID == id })]
	disputes, err := e.tx.Disputes(ctx, claimIDs(e.rules.sideOf(claim, claims)))
	for _, dispute := range disputes {
		if !lapsed(dispute.LapsesAt, e.now) {
			err = cmp.Or(err, e.updateDispute(ctx, dispute, []ID{id}))
		}
	}
	return err
}

// leaveDisputes takes claims that are no longer current out of their disputes.
func (e *edit) leaveDisputes(ctx context.Context, ids ...ID) error {
	disputes, err := e.tx.Disputes(ctx, ids)
	for _, dispute := range disputes {
		err = cmp.Or(err, e.updateDispute(ctx, dispute, nil))
	}
	return err
}

// passOnDisputes puts a claim in the place of the one that it superseded.
// New words for one side do not settle a dispute, unless they say what the other side says.
func (e *edit) passOnDisputes(ctx context.Context, old Claim, successorID ID) error {
	disputes, err := e.tx.Disputes(ctx, []ID{old.ID})
	if err != nil || len(disputes) == 0 {
		return err
	}
	joining, err := e.withRepeats(ctx, successorID)
	for _, dispute := range disputes {
		err = cmp.Or(err, e.updateDispute(ctx, dispute, joining))
	}
	return err
}

// updateDispute adds members, drops those that are no longer current, and closes the dispute if one side is left.
func (e *edit) updateDispute(ctx context.Context, dispute LiveConflict, joining []ID) error {
	members, err := e.currentClaims(ctx, slices.Concat(dispute.Members, joining))
	if err != nil {
		return err
	}
	sides, err := e.sidesOf(ctx, dispute, joining)
	if err != nil {
		return err
	}
	if lapsed(dispute.LapsesAt, e.now) || !sides.disagree(members) {
		return e.closeDispute(ctx, dispute, ConflictEvent{ResolutionKind: resolvedByAgreement})
	}
	if e.sees(dispute.PrivateTo) {
		e.Open = append(e.Open, dispute.ID)
	}
	return e.setMembers(dispute, members, sides, ConflictEvent{Type: ConflictUpdated})
}

// setMembers gives an open dispute its next revision, if its members have changed.
func (e *edit) setMembers(dispute LiveConflict, members []Claim, sides sides, change ConflictEvent) error {
	ids := slices.Sorted(slices.Values(claimIDs(members)))
	if slices.Equal(ids, dispute.Members) {
		return nil
	}
	change.State, change.Joined, change.Left = Open, without(ids, dispute.Members), without(dispute.Members, ids)
	change.LapsesAt = sides.lapse(members)
	err := e.changeConflict(dispute, change)
	for _, member := range members {
		err = cmp.Or(err, e.markDisputed(member, dispute.Lineage))
	}
	return err
}

// withRepeats returns the claims, and all the others of their sides.
func (e *edit) withRepeats(ctx context.Context, ids ...ID) ([]ID, error) {
	candidates, err := e.tx.PossibleRepeats(ctx, ids)
	if err != nil {
		return nil, err
	}
	claims, err := e.currentClaims(ctx, slices.Concat(ids, candidates))
	all := slices.Clone(ids)
	for _, claim := range claims {
		if slices.Contains(ids, claim.ID) {
			all = append(all, claimIDs(e.rules.sideOf(claim, claims))...)
		}
	}
	return all, err
}

// currentClaims returns those of the claims that are current, whoever may see them.
func (e *edit) currentClaims(ctx context.Context, ids []ID) ([]Claim, error) {
	claims, err := e.tx.Everyone().Claims(ctx, ClaimFilter{IDs: slices.Compact(slices.Sorted(slices.Values(ids))), Abridge: true})
	return slices.DeleteFunc(claims, func(c Claim) bool { return !c.State.current() }), err
}

// sideOf returns the others among claims that say what claim says, in the same form, for the same time and audience.
func (r Rules) sideOf(claim Claim, claims []Claim) []Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(other Claim) bool {
		return other.ID == claim.ID || other.PrivateTo() != claim.PrivateTo() || other.ConflictEligible != claim.ConflictEligible ||
			!sameWindow(claim, other) || !r.same(claim, other)
	})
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
