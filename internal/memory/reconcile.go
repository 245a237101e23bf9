package memory

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Reconciler judges old conflicts under new rules. No route serves it: it runs
// from a workstation, as the ceremony's database identity.
type Reconciler struct {
	Store Store
	Now   func() time.Time
}

// Reconciliation reports one conflict judged again.
type Reconciliation struct {
	// ConflictID is the new lineage, and Replaces the ones that it took over from.
	ConflictID      ID            `json:"conflict_id"`
	Replaces        []ID          `json:"replaces"`
	Detector        Detector      `json:"detector"`
	RulebookVersion int64         `json:"rulebook_version"`
	State           ConflictState `json:"state"`
	MemberIDs       []ID          `json:"member_ids"`

	NewlyDisputed []ID `json:"newly_disputed_claim_ids"`
	Restored      []ID `json:"restored_claim_ids"`
	Retained      []ID `json:"retained_claim_ids"`
	// Ambiguous claims stay disputed, though they clash with none: the old conflict was not what disputed them.
	Ambiguous []ID `json:"ambiguous_claim_ids"`
	// Repeat means that the conflict had a successor already, and nothing was done.
	Repeat bool `json:"idempotent_replay"`
}

// Reconcile judges one conflict's key under the rules in force, and appends
// the result as a new conflict. The old one's rows stay as they are.
func (r Reconciler) Reconcile(ctx context.Context, caller scope.Caller, id ID, expectedRevision int64) (report Reconciliation, err error) {
	if expectedRevision < 1 {
		return report, fault.Field("the expected revision", "is required; `fleetline conflicts` shows each conflict's")
	}
	err = transact(ctx, r.Store, caller, id.String(), r.Now, func(e *edit) error {
		old, err := findConflict(ctx, e.tx.Everyone(), id, expectedRevision)
		switch {
		case err != nil:
			return err
		case old.isDispute():
			return fault.New(fault.Conflict, "rules_unchanged", "an agent opened conflict %s, so no rule can judge it; resolve it instead", id)
		case old.ReplacedBy != 0:
			report, err = e.earlierReconciliation(ctx, old.ReplacedBy)
			return err
		case old.equal(e.rules.forPredicate(old.Key().Predicate)):
			return fault.New(fault.Conflict, "rules_unchanged",
				"the rules in force are those that judged conflict %s; change the rulebook first, or resolve the conflict", id)
		}
		results, err := e.detect(ctx, old.Key(), id)
		report = e.reconciliation(results[old.PrivateTo])
		return err
	})
	return report, err
}

// ReconcileAll judges every key of a project, each in a transaction of its own, and reports
// the conflicts that it added. It also finds clashes that only the new rules see.
func (r Reconciler) ReconcileAll(ctx context.Context, caller scope.Caller) (reports []Reconciliation, err error) {
	for after := (Key{}); ; {
		keys, err := r.Store.Reader(caller, View{}).Keys(ctx, after, false, maxLimit)
		if err != nil || len(keys) == 0 {
			return reports, err
		}
		for _, after = range keys {
			added, err := r.reconcileKey(ctx, caller, after)
			if err != nil {
				return reports, err
			}
			reports = append(reports, added...)
		}
	}
}

func (r Reconciler) reconcileKey(ctx context.Context, caller scope.Caller, key Key) (added []Reconciliation, err error) {
	err = transact(ctx, r.Store, caller, key.String(), r.Now, func(e *edit) error {
		results, err := e.detect(ctx, key, 0)
		added = nil
		for _, detected := range results {
			if detected.conflict.ID != 0 && detected.conflict.Revision == 0 {
				added = append(added, e.reconciliation(detected))
			}
		}
		return err
	})
	return added, err
}

func (e *edit) reconciliation(r detected) Reconciliation {
	return Reconciliation{
		ConflictID: r.conflict.ID, Replaces: r.conflict.Replaces, Detector: r.conflict.Detector, RulebookVersion: e.rules.Version,
		State: r.conflict.State, MemberIDs: r.conflict.Members,
		NewlyDisputed: r.disputed, Restored: r.restored, Retained: r.retained, Ambiguous: r.ambiguous,
	}
}

// earlierReconciliation describes a successor as it was when it was added.
func (e *edit) earlierReconciliation(ctx context.Context, id ID) (Reconciliation, error) {
	successor, err := findConflict(ctx, e.tx.Everyone(), id, 0)
	if err != nil {
		return Reconciliation{}, err
	}
	events, err := e.tx.Everyone().ConflictEvents(ctx, []ID{id})
	if err != nil {
		return Reconciliation{}, err
	}
	first := events[0]
	return Reconciliation{
		ConflictID: id, Replaces: successor.Replaces, Detector: successor.Detector, RulebookVersion: first.RulebookVersion,
		State: first.State, MemberIDs: first.Joined, Repeat: true,
	}, nil
}
