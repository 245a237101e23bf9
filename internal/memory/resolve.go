package memory

import (
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// resolve ends a conflict by retracting the members that a reviewer did not keep.
func (e *edit) resolve(ctx context.Context, request RememberRequest) error {
	conflict, members, err := e.openConflict(ctx, request.ConflictID, request.Revision)
	if err != nil {
		return err
	}
	dropped, err := conflict.losers(members, request.Keep)
	if err != nil {
		return err
	}
	for _, claim := range dropped {
		change := ClaimEvent{Type: ClaimRetracted, State: Retracted}
		// The project may read this claim's history, and must learn neither of a private conflict
		// there nor its reason, which may quote a private claim.
		if claim.PrivateTo == conflict.PrivateTo {
			change.ConflictID, change.Reason = conflict.ID, request.Reason
		}
		if err := e.changeClaim(claim.ClaimVersion, change); err != nil {
			return err
		}
	}
	err = e.changeConflict(conflict,
		ConflictEvent{Type: ConflictResolved, State: Resolved, ResolutionKind: resolvedByReview, Reason: request.Reason})
	if err != nil {
		return err
	}
	for _, key := range conflict.keys(conflict.Subject) {
		if err := e.updateConflicts(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// openConflict returns an open conflict that the caller may see, and its members.
func (e *edit) openConflict(ctx context.Context, id ID, expectedRevision int64) (LiveConflict, []ComparedClaim, error) {
	conflict, err := findConflict(ctx, e.tx, id, expectedRevision)
	switch {
	case err != nil:
		return LiveConflict{}, nil, err
	case conflict.ReplacedBy != 0:
		return LiveConflict{}, nil, fault.New(fault.Conflict, "conflict_not_open", "conflict %s was judged again, as conflict %s", id, conflict.ReplacedBy)
	case conflict.State != Open:
		return LiveConflict{}, nil, fault.New(fault.Conflict, "conflict_not_open", "conflict %s is already %s", id, conflict.State)
	case lapsed(conflict.LapsesAt, e.now):
		return LiveConflict{}, nil, fault.New(fault.Conflict, "conflict_not_open", "conflict %s is already resolved: its claims have expired", id)
	}
	claims, conflicts, err := e.tx.KeyContents(ctx, conflict.keys(conflict.Subject))
	if err != nil {
		return LiveConflict{}, nil, err
	}
	open := conflicts[slices.IndexFunc(conflicts, func(c LiveConflict) bool { return c.ID == id })]
	return open, slices.DeleteFunc(claims, func(p ComparedClaim) bool { return !open.holds(p.ID) }), nil
}

// findConflict returns a conflict without its members. An expected revision of 0 is any.
func findConflict(ctx context.Context, reader Reader, id ID, expectedRevision int64) (Conflict, error) {
	found, err := reader.Conflicts(ctx, ConflictFilter{IDs: []ID{id}, WithReplaced: true})
	switch {
	case err != nil:
		return Conflict{}, err
	case len(found) == 0:
		return Conflict{}, fault.Missing("conflict %s", id)
	case expectedRevision != 0 && found[0].Revision != expectedRevision:
		return Conflict{}, fault.New(fault.Conflict, "stale_revision",
			"conflict %s is at revision %d, not %d; look at it again first", id, found[0].Revision, expectedRevision)
	}
	return found[0], nil
}

// losers returns the members to retract. Those that say just what a kept claim
// says are spared, since a reviewer cannot list thousands of them.
func (c LiveConflict) losers(members []ComparedClaim, keep []ID) ([]ComparedClaim, error) {
	var kept, agreeing, losers []ComparedClaim
	keptAssertions := map[assertion]bool{}
	for _, member := range members {
		if slices.Contains(keep, member.ID) {
			kept = append(kept, member)
			keptAssertions[member.assertion()] = true
		}
	}
	for _, id := range keep {
		if !c.holds(id) {
			return nil, fault.Field("keep", "names claim %s, which is not in conflict %s", id, c.ID)
		}
	}
	if clash := c.members(kept, c.PrivateTo); len(clash) > 0 {
		return nil, fault.Field("keep", "holds claims that still disagree, such as %s; keep one side. If the key can hold "+
			"several values, declare its predicate many-valued, or supersede the claims with many_valued set", clash[0])
	}
	for _, member := range members {
		switch {
		case slices.Contains(keep, member.ID):
		case keptAssertions[member.assertion()]:
			agreeing = append(agreeing, member)
		default:
			losers = append(losers, member)
		}
	}
	// A spared claim may still overlap in time with a different kept claim, and must then go too.
	clash := c.members(slices.Concat(kept, agreeing), c.PrivateTo)
	return append(losers, slices.DeleteFunc(agreeing, func(p ComparedClaim) bool { return !slices.Contains(clash, p.ID) })...), nil
}
