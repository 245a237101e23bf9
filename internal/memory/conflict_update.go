package memory

import (
	"context"
	"maps"
	"slices"
)

// detection is one run of the detector over the current claims of a key and its aliases.
type detection struct {
	*edit
	subject   string
	predicate PredicateRules
	claims    []ComparedClaim
	conflicts []LiveConflict
	// reconciling, if set, is a conflict that gets a successor even if it is closed.
	reconciling ID
}

// detected is what a detection found for one audience: the project, or one agent with private claims.
type detected struct {
	// conflict is the audience's live conflict, or the zero LiveConflict if it has never needed one.
	conflict LiveConflict
	replaced []LiveConflict

	disputed, restored, retained, ambiguous []ID
}

// updateConflicts brings the conflicts and claim states of a key into line with its current claims.
func (e *edit) updateConflicts(ctx context.Context, key Key) error {
	_, err := e.detect(ctx, key, 0)
	return err
}

// detect is updateConflicts, and also returns what it found for each audience. The audience "" is the project.
func (e *edit) detect(ctx context.Context, key Key, reconciling ID) (map[string]detected, error) {
	d := detection{edit: e, subject: key.Subject, predicate: e.rules.forPredicate(key.Predicate), reconciling: reconciling}
	keys := d.predicate.keys(d.subject)
	_, err := e.tx.LockKeys(ctx, keys, nil)
	if err != nil {
		return nil, err
	}
	if d.claims, d.conflicts, err = e.tx.KeyContents(ctx, keys); err != nil {
		return nil, err
	}
	d.claims = unexpired(d.claims, e.now)

	results := map[string]detected{}
	var formerAliases []Key
	for _, audience := range d.audiences() {
		if results[audience], err = d.updateAudience(audience); err != nil {
			return nil, err
		}
		for _, old := range results[audience].replaced {
			formerAliases = append(formerAliases, without(old.keys(old.Subject), keys)...)
		}
	}
	// These keys are no longer aliases, so their claims now need conflicts of their own.
	for _, alias := range formerAliases {
		if err := e.updateConflicts(ctx, alias); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (d detection) audiences() []string {
	audiences := map[string]bool{"": true}
	for _, claim := range d.claims {
		audiences[claim.PrivateTo] = true
	}
	for _, conflict := range d.conflicts {
		audiences[conflict.PrivateTo] = true
	}
	return slices.Sorted(maps.Keys(audiences))
}

func (d detection) updateAudience(audience string) (r detected, err error) {
	members := d.predicate.members(d.claims, audience)
	conflicts := slices.DeleteFunc(slices.Clone(d.conflicts), func(c LiveConflict) bool { return c.PrivateTo != audience })
	for i := range conflicts {
		if conflicts[i], err = d.recordLapse(conflicts[i]); err != nil {
			return r, err
		}
	}
	needsSuccessor := func(c LiveConflict) bool { return c.State == Open || c.ID == d.reconciling }
	switch {
	case len(conflicts) == 1 && conflicts[0].equal(d.predicate):
		r.conflict, err = d.updateMembers(conflicts[0], members)
	case len(members) > 0 || slices.ContainsFunc(conflicts, needsSuccessor):
		r.replaced = conflicts
		r.conflict, err = d.addConflict(audience, conflicts, members)
	}
	if err != nil {
		return r, err
	}
	if r.conflict.State == Open && d.sees(audience) {
		d.Open = append(d.Open, r.conflict.ID)
	}
	err = d.updateClaims(&r, audience, members)
	return r, err
}

// updateMembers gives a conflict its next revision, if its members have changed.
func (d detection) updateMembers(conflict LiveConflict, members []ID) (LiveConflict, error) {
	change := ConflictEvent{
		Type: ConflictUpdated, State: Open,
		Joined: without(members, conflict.Members), Left: without(conflict.Members, members),
		LapsesAt: d.lapseOf(members, conflict.PrivateTo),
	}
	switch {
	case len(members) == 0 && conflict.State != Open:
		return conflict, nil
	case len(members) == 0:
		change = ConflictEvent{Type: ConflictResolved, State: Resolved, ResolutionKind: resolvedByAgreement}
	case conflict.State != Open:
		change.Type = ConflictOpened
	case slices.Equal(members, conflict.Members):
		return conflict, nil
	}
	err := d.changeConflict(conflict, change)
	conflict.State, conflict.Members = change.State, members
	return conflict, err
}

// addConflict adds a conflict under the rules in force. It replaces those that other rules found.
func (d detection) addConflict(audience string, replaced []LiveConflict, members []ID) (LiveConflict, error) {
	conflict := LiveConflict{
		Lineage: Lineage{ID: newID(), Subject: d.subject, PredicateRules: d.predicate, PrivateTo: audience, DetectedAt: d.now},
		State:   Open, Members: members,
	}
	for _, old := range replaced {
		conflict.Replaces = append(conflict.Replaces, old.ID)
		if old.State == Open && len(members) == 0 && d.sees(audience) {
			d.Resolved = append(d.Resolved, old.ID)
		}
	}
	change := ConflictEvent{Type: ConflictOpened, State: Open, Joined: members, LapsesAt: d.lapseOf(members, audience)}
	if len(members) == 0 {
		conflict.State = Dismissed
		change = ConflictEvent{Type: ConflictDismissed, State: Dismissed, ResolutionKind: dismissedUnderV2}
		if d.predicate.Detector == DetectorV1 {
			change.ResolutionKind = dismissedUnderV1
		}
	}
	return conflict, d.changeConflict(conflict, change)
}

// updateClaims disputes and restores the audience's own claims. A project's
// claim that clashes only with a private one stays active, or it would reveal the private one.
func (d detection) updateClaims(r *detected, audience string, members []ID) error {
	for _, claim := range d.claims {
		if claim.PrivateTo != audience {
			continue
		}
		var change ClaimEvent
		switch _, clashes := slices.BinarySearch(members, claim.ID); {
		case clashes && claim.State == Active:
			r.disputed = append(r.disputed, claim.ID)
			change = ClaimEvent{Type: ClaimDisputed, State: Disputed}
		case clashes:
			r.retained = append(r.retained, claim.ID)
			continue
		case claim.State == Active:
			continue
		case d.reconciling != 0 && !slices.ContainsFunc(d.conflicts, func(c LiveConflict) bool { return c.holds(claim.ID) }):
			// Something other than these conflicts disputed it, so clearing them proves nothing.
			r.ambiguous = append(r.ambiguous, claim.ID)
			continue
		default:
			r.restored = append(r.restored, claim.ID)
			change = ClaimEvent{Type: ClaimRestored, State: Active}
		}
		change.ConflictID = r.conflict.ID
		if err := d.changeClaim(claim.ClaimVersion, change); err != nil {
			return err
		}
	}
	return nil
}

func (c LiveConflict) holds(id ID) bool {
	_, found := slices.BinarySearch(c.Members, id)
	return found
}

// without returns the elements of all that are not in some.
func without[T comparable](all, some []T) []T {
	unwanted := make(map[T]bool, len(some))
	for _, element := range some {
		unwanted[element] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(element T) bool { return unwanted[element] })
}
