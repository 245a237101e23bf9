package memory

import (
	"maps"
	"slices"
	"time"
)

// ClaimVersion is a claim's latest revision: all that is needed to append the next one.
type ClaimVersion struct {
	ID           ID
	Key          string
	PrivateTo    string
	State        State
	Revision     int64
	SupersededBy ID
	UpdatedAt    time.Time
}

// ComparedClaim is a current claim as the detector sees it.
type ComparedClaim struct {
	ClaimVersion
	ValueDigest        []byte
	Polarity           int
	ManyValued         bool
	ValidFrom, ValidTo *time.Time
	CreatedAt          time.Time
}

// assertion is all that decides whether two claims with overlapping windows clash.
type assertion struct {
	value                       string
	denies, manyValued, private bool
}

func (c ComparedClaim) assertion() assertion {
	return assertion{value: string(c.ValueDigest), denies: c.Polarity < 0, manyValued: c.ManyValued, private: c.PrivateTo != ""}
}

var (
	beginningOfTime = time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC)
	endOfTime       = time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)
)

func (c ComparedClaim) end() time.Time {
	if c.ValidTo == nil {
		return endOfTime
	}
	return *c.ValidTo
}

// start is when the claim begins to hold. Without a valid_from that is when it was
// recorded, so that it does not dispute a claim that had already expired.
func (c ComparedClaim) start() time.Time {
	switch {
	case c.ValidFrom != nil:
		return *c.ValidFrom
	case c.CreatedAt.Before(c.end()):
		return c.CreatedAt
	default:
		return beginningOfTime
	}
}

func (p PredicateRules) clash(a, b assertion) bool {
	switch {
	case a.value == b.value:
		return a.denies != b.denies
	case p.allowsMany(a) && p.allowsMany(b):
		return false
	default:
		return p.Detector == DetectorV1 || (!a.denies && !b.denies)
	}
}

func (p PredicateRules) allowsMany(s assertion) bool {
	return p.Values == Many || (p.Values == Undeclared && s.manyValued)
}

// members returns the sorted ids of the claims that belong in one conflict. With privateTo
// empty it is the project's conflict, which ignores private claims so as not to reveal them.
// Otherwise it is that agent's own, and holds the clashes that involve its private claims.
func (p PredicateRules) members(claims []ComparedClaim, privateTo string) []ID {
	clash := p.clash
	if privateTo != "" {
		clash = func(a, b assertion) bool { return (a.private || b.private) && p.clash(a, b) }
	}
	// Where any number of values may hold, only claims on one value can clash.
	byValue := !slices.ContainsFunc(claims, func(c ComparedClaim) bool { return !p.allowsMany(c.assertion()) })
	groups := map[string][]ComparedClaim{}
	for _, c := range claims {
		if c.PrivateTo != "" && c.PrivateTo != privateTo {
			continue
		}
		group := ""
		if byValue {
			group = string(c.ValueDigest)
		}
		groups[group] = append(groups[group], c)
	}
	var members []ID
	for group := range maps.Values(groups) {
		members = append(members, clashing(group, clash)...)
	}
	slices.Sort(members)
	return members
}

// clashing finds each claim that clashes with another whose time overlaps its own. It goes through
// the claims in order of start and compares distinct assertions, so repeats of a claim cost little.
func clashing(claims []ComparedClaim, clash func(a, b assertion) bool) []ID {
	slices.SortFunc(claims, func(a, b ComparedClaim) int { return a.start().Compare(b.start()) })
	var found []ID
	// For each assertion so far: when its last claim ends, and its claims that have met no rival yet.
	heldUntil := map[assertion]time.Time{}
	unopposed := map[assertion][]ComparedClaim{}
	for _, c := range claims {
		own, start := c.assertion(), c.start()
		for other, earlier := range unopposed {
			if !clash(own, other) {
				continue
			}
			for _, rival := range earlier {
				if rival.end().After(start) {
					found = append(found, rival.ID)
				}
			}
			delete(unopposed, other)
		}

		opposed := false
		for other, until := range heldUntil {
			if !until.After(start) {
				delete(heldUntil, other)
			} else if opposed = clash(own, other); opposed {
				break
			}
		}
		if opposed {
			found = append(found, c.ID)
		} else {
			unopposed[own] = append(unopposed[own], c)
		}
		if until, held := heldUntil[own]; !held || c.end().After(until) {
			heldUntil[own] = c.end()
		}
	}
	return found
}
