package memory

import (
	"context"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// report reads the reply to a write that has committed.
func (s *Service) report(ctx context.Context, caller scope.Caller, action, idempotencyKey string, done outcome) (Result, error) {
	then := presenter{Reader: s.Store.Reader(caller, View{AsOf: done.At, LapsedBy: done.At}), at: done.At}
	at := s.Now()
	now := presenter{Reader: s.Store.Reader(caller, View{LapsedBy: at}), at: at}
	rules, err := rulesOf(ctx, now, caller)
	if err != nil {
		return Result{}, err
	}
	result := s.newResult(caller, "remember", action, rules)
	result.Data.Write = &Write{
		Operation: action, IdempotentReplay: done.IdempotentReplay, ConflictsOpened: done.Opened, ConflictsResolved: done.Resolved,
		Receipt: Receipt{IdempotencyKey: idempotencyKey, Committed: new(true), IdempotentReplay: done.IdempotentReplay},
		Erasure: done.Erasure,
	}

	open := done.Open
	if done.ConflictID != 0 {
		open = append(open, done.ConflictID)
		result.Data.Conflict, err = then.conflict(ctx, done.ConflictID)
	} else if result.Data.Claim, err = then.claim(ctx, done.ClaimID); result.Data.Claim != nil {
		open = append(open, result.Data.Claim.ConflictIDs...)
	}
	if err != nil {
		return Result{}, err
	}
	if done.IdempotentReplay && done.ClaimID != 0 {
		joinedSince, err := now.ConflictLinks(ctx, []ID{done.ClaimID}, nil)
		if err != nil {
			return Result{}, err
		}
		for _, link := range joinedSince {
			open = append(open, link.ConflictID)
		}
	}
	if err := now.attach(ctx, &result, open); err != nil {
		return Result{}, err
	}
	switch {
	case action == "forget":
		result.warnOfWhatIsLeft()
		err = now.warnOfRepeats(ctx, &result, without(done.Repeats, done.Kept), func(c Claim) bool { return c.State != Forgotten })
	case action == "retract":
		err = now.warnOfRepeats(ctx, &result, done.Repeats, func(c Claim) bool { return c.State.live() && c.Actor == caller.Agent })
	case addsClaim(action) && caller.Project != scope.VerdictProject:
		err = s.showRelated(ctx, caller, now, &result, rules.Rules)
	}
	return result, err
}

// warnOfWhatIsLeft names the versions of a forgotten claim that may still hold its words.
func (r *Result) warnOfWhatIsLeft() {
	for _, id := range r.Data.Kept {
		warning := warn("earlier_version_kept", "claim %s, an earlier version, is another agent's and was not erased; "+
			"ask its author or a reviewer to forget it", id)
		warning.ClaimID = id
		r.Warnings = append(r.Warnings, warning)
	}
	if later := r.Data.Claim.SupersededBy; later != 0 {
		warning := warn("later_version_kept", "claim %s superseded this one and was not erased; forget it too if it repeats it", later)
		warning.ClaimID = later
		r.Warnings = append(r.Warnings, warning)
	}
}

// warnOfRepeats names the claims that still say what a withdrawn one said. A search had shown them all as one hit.
func (r presenter) warnOfRepeats(ctx context.Context, result *Result, ids []ID, isLeft func(Claim) bool) error {
	if len(ids) == 0 {
		return nil
	}
	repeats, err := r.claims(ctx, ClaimFilter{IDs: ids, Abridge: true})
	for _, repeat := range repeats {
		if isLeft(repeat) && repeat.ID != result.Data.Claim.SupersededBy {
			warning := warn("repeat_kept", "claim %s, by %q, says the same and is still there; its author or a reviewer can %s it too",
				repeat.ID, repeat.Actor, result.Data.Operation)
			warning.ClaimID = repeat.ID
			result.Warnings = append(result.Warnings, warning)
		}
	}
	return err
}
