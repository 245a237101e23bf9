package memory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
)

const maxRelations = 64

// record adds a claim and judges its key. A claim without a prepared text is not searchable.
// first holds what the claim's first event says beyond the claim itself.
func (e *edit) record(ctx context.Context, statement Statement, prepared *search.PreparedClaim, first ClaimEvent) error {
	if err := checkSupport(ctx, e.tx, statement); err != nil {
		return err
	}
	key, allSame := statement.Key(), true
	if key.whole() {
		var err error
		if allSame, err = e.tx.LockKeys(ctx, e.rules.forPredicate(key.Predicate).keys(key.Subject), statement.assertionDigest()); err != nil {
			return err
		}
	}
	if err := e.addClaim(statement, first); err != nil {
		return err
	}
	if prepared != nil {
		if err := e.tx.IndexClaim(ctx, statement, *prepared); err != nil {
			return err
		}
	}
	// A new key, or one whose claims all say the same, has no conflict. Skipping the read also
	// avoids retries: serializable reads lock index pages, which writers of other keys need.
	if allSame || !statement.Comparable() {
		return nil
	}
	return e.updateConflicts(ctx, key)
}

// assertionDigest is equal for two statements that cannot clash under any rules.
func (s Statement) assertionDigest() []byte {
	if !s.Comparable() {
		return []byte{0}
	}
	digest := sha256.Sum256(s.Value)
	return append(digest[:], byte(s.Polarity))
}

// retract also takes an expired claim, which may still be in a conflict.
func (e *edit) retract(ctx context.Context, id ID, reason string) error {
	claim, err := e.ownClaim(ctx, id)
	if err != nil {
		return err
	}
	if !claim.State.current() {
		return notCurrent(claim)
	}
	if err := e.changeClaim(claim.version(), ClaimEvent{Type: ClaimRetracted, State: Retracted, Reason: reason}); err != nil {
		return err
	}
	return e.leaveConflicts(ctx, claim)
}

// leaveConflicts updates the conflicts of a claim that is no longer current. That also
// clears the key's stored assertion digest, from which a forgotten value could be guessed.
func (e *edit) leaveConflicts(ctx context.Context, claim Claim) error {
	if err := e.leaveDisputes(ctx, claim.ID); err != nil || !claim.ConflictEligible {
		return err
	}
	if err := e.updateConflicts(ctx, claim.Key()); err != nil {
		return err
	}
	// If an alias has been withdrawn since, the claim's conflict is filed under another key.
	elsewhere := without(claim.ConflictIDs, slices.Concat(e.Open, e.Resolved))
	if len(elsewhere) == 0 {
		return nil
	}
	conflicts, err := e.tx.Conflicts(ctx, ConflictFilter{IDs: elsewhere, OpenOnly: true})
	for _, conflict := range conflicts {
		if !conflict.isDispute() {
			err = cmp.Or(err, e.updateConflicts(ctx, conflict.Key()))
		}
	}
	return err
}

func (e *edit) relate(ctx context.Context, id ID, relation Relation) error {
	claim, err := e.ownClaim(ctx, id)
	if err != nil {
		return err
	}
	other, err := e.visibleClaim(ctx, relation.To)
	switch {
	case err != nil:
		return err
	case !claim.State.current():
		return notCurrent(claim)
	case other.ID == claim.ID:
		return fault.Field("to", "must be another claim than id")
	case other.PrivacyTier == TierPrivate && claim.PrivacyTier != TierPrivate:
		return fault.Field("to", "is a private claim, which a claim that the project sees cannot name")
	case slices.Contains(claim.Relations, relation):
		return nil
	case len(claim.Relations) >= maxRelations:
		return fault.Field("id", "names a claim that has its %d relations already", maxRelations)
	}
	return e.changeClaim(claim.version(), ClaimEvent{Type: ClaimRelated, Relation: relation.Relation, To: relation.To})
}

func (e *edit) visibleClaim(ctx context.Context, id ID) (Claim, error) {
	claims, err := e.tx.Claims(ctx, ClaimFilter{IDs: []ID{id}, Abridge: true})
	if err != nil {
		return Claim{}, err
	}
	if len(claims) == 0 {
		return Claim{}, fault.Missing("claim %s", id)
	}
	return claims[0], nil
}

// ownClaim returns a claim that the caller may change.
func (e *edit) ownClaim(ctx context.Context, id ID) (Claim, error) {
	claim, err := e.visibleClaim(ctx, id)
	if err == nil && !e.mayChange(claim) {
		err = fault.New(fault.Forbidden, "not_your_claim",
			"claim %s is %s's, and changing it needs the review role; to disagree, record your own claim and dispute this one", id, claim.Actor)
	}
	// A write that changes nothing still reports the claim as it is now.
	e.after(claim.UpdatedAt)
	return claim, err
}

func (e *edit) mayChange(claim Claim) bool {
	return claim.Actor == e.caller.Agent || e.caller.Has(scope.Review)
}

func notCurrent(claim Claim) error {
	if claim.State == Superseded {
		return fault.New(fault.Conflict, "claim_not_current", "claim %s is stale: claim %s has superseded it", claim.ID, claim.SupersededBy).
			With("state", claim.State).With("superseded_by", claim.SupersededBy)
	}
	return fault.New(fault.Conflict, "claim_not_current", "claim %s is %s, and so no longer current; record a new claim", claim.ID, claim.State).
		With("state", claim.State)
}

func (c Claim) version() ClaimVersion {
	return ClaimVersion{
		ID: c.ID, Key: string(c.ClaimKey), PrivateTo: c.PrivateTo(),
		State: c.State, Revision: c.Revision, SupersededBy: c.SupersededBy, UpdatedAt: c.UpdatedAt,
	}
}
