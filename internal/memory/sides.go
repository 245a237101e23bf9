package memory

import (
	"context"
	"slices"
	"time"
)

// sides gives each claim of a dispute the id of the first claim of its side.
type sides map[ID]ID

// sidesOf places every claim that has been in a dispute, and those about to join it, in the order of their joining.
func (e *edit) sidesOf(ctx context.Context, dispute LiveConflict, joining []ID) (sides, error) {
	events, err := e.tx.Everyone().ConflictEvents(ctx, []ID{dispute.ID})
	if err != nil {
		return nil, err
	}
	events = append(events, ConflictEvent{Joined: joining})
	ids := []ID{}
	for _, event := range events {
		ids = append(ids, event.Joined...)
	}
	claims, err := e.tx.Everyone().Claims(ctx, ClaimFilter{IDs: slices.Compact(slices.Sorted(slices.Values(ids))), Abridge: true})
	// Newest first, so that a rewording is placed before the older repeats that it brings along.
	slices.SortStableFunc(claims, func(a, b Claim) int { return b.CreatedAt.Compare(a.CreatedAt) })
	found := sides{}
	var placed []Claim
	for i, event := range events {
		// The two claims that open a dispute alone oppose each other, however alike they are.
		arePair := i == 0 && len(event.Joined) == 2
		for _, claim := range claims {
			if found[claim.ID] != 0 || !slices.Contains(event.Joined, claim.ID) {
				continue
			}
			found[claim.ID] = claim.ID
			if !arePair {
				found[claim.ID] = found.of(claim, placed, e.rules.Rules)
			}
			placed = append(placed, claim)
		}
	}
	return found, err
}

// of returns the side of a claim that this one repeats, or else of the one that it superseded, or else a new side.
func (s sides) of(claim Claim, placed []Claim, rules Rules) ID {
	i := slices.IndexFunc(placed, func(other Claim) bool { return other.State != Forgotten && rules.same(claim, other) })
	if i < 0 {
		i = slices.IndexFunc(placed, func(other Claim) bool { return other.SupersededBy == claim.ID })
	}
	if i < 0 {
		return claim.ID
	}
	return s[placed[i].ID]
}

func (s sides) disagree(members []Claim) bool {
	return slices.ContainsFunc(members, func(c Claim) bool { return s[c.ID] != s[members[0].ID] })
}

// lapse returns when the last claim of some side expires, or nil if none will.
func (s sides) lapse(members []Claim) (at *time.Time) {
	ends := map[ID]*time.Time{}
	for _, member := range members {
		if end, met := ends[s[member.ID]]; !met || earlier(end, member.ValidTo) == end {
			ends[s[member.ID]] = member.ValidTo
		}
	}
	for _, end := range ends {
		at = earlier(at, end)
	}
	return at
}
