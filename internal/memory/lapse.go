package memory

import (
	"slices"
	"sort"
	"time"
)

// A conflict lapses when so many of its claims have expired that the rest agree. Nobody writes at
// that moment, so each open revision stores the time in advance. Readers compare it with their
// clock, and the next write to the key records the closing.

func lapsed(lapsesAt *time.Time, now time.Time) bool { return lapsesAt != nil && !lapsesAt.After(now) }

// lapsesAt is when the claim stops being compared, or nil for never. A claim recorded after
// its window had ended is a statement about the past, and stays comparable.
func (p ComparedClaim) lapsesAt() *time.Time {
	if lapsed(p.ValidTo, p.CreatedAt) {
		return nil
	}
	return p.ValidTo
}

func unexpired(claims []ComparedClaim, at time.Time) []ComparedClaim {
	return slices.DeleteFunc(slices.Clone(claims), func(p ComparedClaim) bool { return lapsed(p.lapsesAt(), at) })
}

// lapseOf returns the first time at which the members that are left agree, or nil if they never do.
func (d detection) lapseOf(members []ID, audience string) *time.Time {
	var clashing []ComparedClaim
	var ends []time.Time
	for _, p := range d.claims {
		if _, isMember := slices.BinarySearch(members, p.ID); !isMember {
			continue
		}
		if clashing = append(clashing, p); p.lapsesAt() != nil {
			ends = append(ends, *p.lapsesAt())
		}
	}
	slices.SortFunc(ends, time.Time.Compare)
	first := sort.Search(len(ends), func(i int) bool { return len(d.predicate.members(unexpired(clashing, ends[i]), audience)) == 0 })
	if first == len(ends) {
		return nil
	}
	return &ends[first]
}

// recordLapse closes a conflict that readers already see as closed, so that a new clash reopens it.
func (d detection) recordLapse(conflict LiveConflict) (LiveConflict, error) {
	if !lapsed(conflict.LapsesAt, d.now) || !conflict.equal(d.predicate) {
		return conflict, nil
	}
	change := ConflictEvent{
		Type: ConflictResolved, ConflictID: conflict.ID, Revision: conflict.Revision + 1, State: Resolved,
		Actor: d.caller.Agent, At: d.after(conflict.UpdatedAt), RulebookVersion: d.rules.Version, ResolutionKind: ResolvedByExpiry,
	}
	conflict.State, conflict.Revision, conflict.UpdatedAt, conflict.LapsesAt = Resolved, change.Revision, change.At, nil
	return conflict, d.writeConflictEvent(conflict.Lineage, change, change.Type)
}
