package memory

import (
	"slices"
	"sort"
	"time"
)

// Expiry can end a conflict with nobody writing. So each open revision says when that will be,
// readers compare that with their clock, and the next write to the key records it.

func lapsed(lapsesAt *time.Time, now time.Time) bool { return lapsesAt != nil && !lapsesAt.After(now) }

// lapsesAt is when the claim stops being judged. One that was recorded after its
// window had ended speaks of the past, which goes on being true or false.
func (p Position) lapsesAt() *time.Time {
	if lapsed(p.ValidTo, p.CreatedAt) {
		return nil
	}
	return p.ValidTo
}

func unexpired(positions []Position, at time.Time) []Position {
	return slices.DeleteFunc(slices.Clone(positions), func(p Position) bool { return lapsed(p.lapsesAt(), at) })
}

// lapseOf returns the first time at which the members that are left agree, or nil if they never do.
func (h hearing) lapseOf(members []ID, audience string) *time.Time {
	var clashing []Position
	var ends []time.Time
	for _, p := range h.positions {
		if _, isMember := slices.BinarySearch(members, p.ID); !isMember {
			continue
		}
		if clashing = append(clashing, p); p.lapsesAt() != nil {
			ends = append(ends, *p.lapsesAt())
		}
	}
	slices.SortFunc(ends, time.Time.Compare)
	first := sort.Search(len(ends), func(i int) bool { return len(h.judge.members(unexpired(clashing, ends[i]), audience)) == 0 })
	if first == len(ends) {
		return nil
	}
	return &ends[first]
}

// recordLapse closes a conflict that readers already see as closed, so that a new clash reopens it.
func (h hearing) recordLapse(conflict Case) (Case, error) {
	if !lapsed(conflict.LapsesAt, h.now) || !conflict.equal(h.judge) {
		return conflict, nil
	}
	change := ConflictEvent{
		Type: ConflictResolved, ConflictID: conflict.ID, Revision: conflict.Revision + 1, State: Resolved,
		Actor: h.caller.Agent, At: h.after(conflict.UpdatedAt), RulebookVersion: h.rules.Version, ResolutionKind: ResolvedByExpiry,
	}
	conflict.State, conflict.Revision, conflict.UpdatedAt, conflict.LapsesAt = Resolved, change.Revision, change.At, nil
	return conflict, h.writeConflictEvent(conflict.Lineage, change, change.Type)
}
