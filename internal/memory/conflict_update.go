package memory

import (
	"cmp"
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
	// disputes keep their members disputed, whatever the key's other claims say.
	disputes []LiveConflict
	// reconciling, if set, is a conflict that gets a successor even if it is closed.
	reconciling ID
}

// detected is what a detection found for one audience: the project, or one agent with private claims.
type detected struct {
	// conflict is the audience's live conflict, or the zero LiveConflict if it has never needed one.
	conflict LiveConflict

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
	if err := d.read(ctx, key); err != nil {
		return nil, err
	}
	results := map[string]detected{}
	for _, audience := range d.audiences() {
		var err error
		if results[audience], err = d.updateAudience(audience); err != nil {
			return nil, err
		}
	}
	return results, d.updateFormerMembers(ctx)
}

// read locks the key, and reads the claims, conflicts and disputes that the rules in force judge with it.
func (d *detection) read(ctx context.Context, key Key) error {
	keys := d.predicate.keys(d.subject)
	if _, err := d.tx.LockKeys(ctx, keys, nil); err != nil {
		return err
	}
	claims, conflicts, err := d.tx.KeyContents(ctx, keys)
	if err != nil {
		return err
	}
	claims = slices.DeleteFunc(claims, func(c ComparedClaim) bool { return !d.predicate.covers(d.subject, c.About) })
	d.claims = d.predicate.withMeanings(unexpired(claims, d.now))
	// A conflict that other rules found belongs here if either they or those in force say so.
	d.conflicts = slices.DeleteFunc(conflicts, func(c LiveConflict) bool {
		return !d.predicate.covers(d.subject, c.Key()) && !c.covers(c.Subject, key) &&
			!(c.State == Open && slices.ContainsFunc(claims, func(claim ComparedClaim) bool { return c.holds(claim.ID) }))
	})
	var disputed []ID
	for _, claim := range d.claims {
		if claim.State == Disputed {
			disputed = append(disputed, claim.ID)
		}
	}
	d.disputes, err = d.tx.Disputes(ctx, disputed)
	return err
}

// updateFormerMembers judges the keys that shared a conflict with this one under other rules, such as a withdrawn alias.
func (d detection) updateFormerMembers(ctx context.Context) error {
	var members, judged []ID
	for _, conflict := range d.conflicts {
		if conflict.State == Open {
			members = append(members, conflict.Members...)
		}
	}
	for _, claim := range d.claims {
		judged = append(judged, claim.ID)
	}
	if members = without(members, judged); len(members) == 0 {
		return nil
	}
	others, err := d.tx.Everyone().Claims(ctx, ClaimFilter{IDs: members, Abridge: true})
	done := map[Key]bool{}
	for _, other := range others {
		if key := other.Key(); other.State.current() && !d.predicate.covers(d.subject, key) && !done[key] {
			done[key], err = true, cmp.Or(err, d.updateConflicts(ctx, key))
		}
	}
	return err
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
		change = ConflictEvent{Type: ConflictDismissed, State: Dismissed, ResolutionKind: dismissedUnder[d.predicate.Detector]}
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
		case claim.State == Active, d.inDispute(claim):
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

func (d detection) inDispute(claim ComparedClaim) bool {
	return slices.ContainsFunc(d.disputes, func(c LiveConflict) bool {
		return c.holds(claim.ID) && c.PrivateTo == claim.PrivateTo && !lapsed(c.LapsesAt, d.now)
	})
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
