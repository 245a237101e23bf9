package memory

import (
	"context"
	"maps"
	"slices"
)

// hearing judges all the current claims on one key and its aliases.
type hearing struct {
	*edit
	subject   string
	judge     Judge
	positions []Position
	cases     []Case
	// reconciling, if set, is a conflict that gets a successor even if it is closed.
	reconciling ID
}

// ruling is what a hearing decided for one audience.
type ruling struct {
	// conflict is the audience's live conflict, or the zero Case if it has never needed one.
	conflict Case
	replaced []Case

	disputed, restored, retained, ambiguous []ID
}

// settle brings the conflicts and claim states of a key into line with its current claims.
func (e *edit) settle(ctx context.Context, key Key) error {
	_, err := e.hear(ctx, key, 0)
	return err
}

// hear settles a key, and returns the ruling for each audience: "" is the project, any other an agent.
func (e *edit) hear(ctx context.Context, key Key, reconciling ID) (map[string]ruling, error) {
	h := hearing{edit: e, subject: key.Subject, judge: e.rules.judgeOf(key.Predicate), reconciling: reconciling}
	keys := h.judge.keys(h.subject)
	_, err := e.tx.LockKeys(ctx, keys, nil)
	if err != nil {
		return nil, err
	}
	if h.positions, h.cases, err = e.tx.Docket(ctx, keys); err != nil {
		return nil, err
	}
	h.positions = unexpired(h.positions, e.now)

	rulings := map[string]ruling{}
	var formerAliases []Key
	for _, audience := range h.audiences() {
		if rulings[audience], err = h.rule(audience); err != nil {
			return nil, err
		}
		for _, old := range rulings[audience].replaced {
			formerAliases = append(formerAliases, without(old.keys(old.Subject), keys)...)
		}
	}
	// The replaced conflicts also held the claims of these keys, which now stand alone.
	for _, alias := range formerAliases {
		if err := e.settle(ctx, alias); err != nil {
			return nil, err
		}
	}
	return rulings, nil
}

func (h hearing) audiences() []string {
	audiences := map[string]bool{"": true}
	for _, position := range h.positions {
		audiences[position.PrivateTo] = true
	}
	for _, conflict := range h.cases {
		audiences[conflict.PrivateTo] = true
	}
	return slices.Sorted(maps.Keys(audiences))
}

func (h hearing) rule(audience string) (r ruling, err error) {
	members := h.judge.members(h.positions, audience)
	cases := slices.DeleteFunc(slices.Clone(h.cases), func(c Case) bool { return c.PrivateTo != audience })
	for i := range cases {
		if cases[i], err = h.recordLapse(cases[i]); err != nil {
			return r, err
		}
	}
	needsSuccessor := func(c Case) bool { return c.State == Open || c.ID == h.reconciling }
	switch {
	case len(cases) == 1 && cases[0].equal(h.judge):
		r.conflict, err = h.advance(cases[0], members)
	case len(members) > 0 || slices.ContainsFunc(cases, needsSuccessor):
		r.replaced = cases
		r.conflict, err = h.beginLineage(audience, cases, members)
	}
	if err != nil {
		return r, err
	}
	if r.conflict.State == Open && h.sees(audience) {
		h.Open = append(h.Open, r.conflict.ID)
	}
	err = h.updateClaims(&r, audience, members)
	return r, err
}

// advance gives a conflict its next revision, if its members have changed.
func (h hearing) advance(conflict Case, members []ID) (Case, error) {
	change := ConflictEvent{
		Type: ConflictUpdated, State: Open,
		Joined: without(members, conflict.Members), Left: without(conflict.Members, members),
		LapsesAt: h.lapseOf(members, conflict.PrivateTo),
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
	err := h.changeConflict(conflict, change)
	conflict.State, conflict.Members = change.State, members
	return conflict, err
}

// beginLineage adds a conflict under the rules in force, in place of any under others.
func (h hearing) beginLineage(audience string, replaced []Case, members []ID) (Case, error) {
	conflict := Case{
		Lineage: Lineage{ID: newID(), Subject: h.subject, Judge: h.judge, PrivateTo: audience, DetectedAt: h.now},
		State:   Open, Members: members,
	}
	for _, old := range replaced {
		conflict.Replaces = append(conflict.Replaces, old.ID)
		if old.State == Open && len(members) == 0 && h.sees(audience) {
			h.Resolved = append(h.Resolved, old.ID)
		}
	}
	change := ConflictEvent{Type: ConflictOpened, State: Open, Joined: members, LapsesAt: h.lapseOf(members, audience)}
	if len(members) == 0 {
		conflict.State = Dismissed
		change = ConflictEvent{Type: ConflictDismissed, State: Dismissed, ResolutionKind: dismissedUnderV2}
		if h.judge.Detector == DetectorV1 {
			change.ResolutionKind = dismissedUnderV1
		}
	}
	return conflict, h.changeConflict(conflict, change)
}

// updateClaims disputes and restores the audience's own claims. A project's
// claim that clashes only with a private one stays active, or others could tell.
func (h hearing) updateClaims(r *ruling, audience string, members []ID) error {
	for _, claim := range h.positions {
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
		case h.reconciling != 0 && !slices.ContainsFunc(h.cases, func(c Case) bool { return c.holds(claim.ID) }):
			// Something other than these conflicts disputed it, so clearing them proves nothing.
			r.ambiguous = append(r.ambiguous, claim.ID)
			continue
		default:
			r.restored = append(r.restored, claim.ID)
			change = ClaimEvent{Type: ClaimRestored, State: Active}
		}
		change.ConflictID = r.conflict.ID
		if err := h.changeClaim(claim.Standing, change); err != nil {
			return err
		}
	}
	return nil
}

func (c Case) holds(id ID) bool {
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
