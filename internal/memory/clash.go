package memory

import (
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wire"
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
	About       Key
	ValueDigest []byte
	// Value is empty if it is over MaxMeaningBytes.
	Value              wire.Raw
	Polarity           int
	ManyValued         bool
	ValidFrom, ValidTo *time.Time
	CreatedAt          time.Time

	// meaning is set by withMeanings. Claims with the same Value share one.
	meaning *meaning
}

// assertion is all that decides whether two claims with overlapping windows clash.
type assertion struct {
	digest                      string
	meaning                     *meaning
	denies, manyValued, private bool
}

func (c ComparedClaim) assertion() assertion {
	return assertion{digest: string(c.ValueDigest), meaning: c.meaning, denies: c.Polarity < 0, manyValued: c.ManyValued, private: c.PrivateTo != ""}
}

func (a assertion) sameValue(b assertion) bool {
	if a.meaning != nil && b.meaning != nil {
		return a.meaning == b.meaning || a.meaning.agrees(*b.meaning)
	}
	return a.digest == b.digest
}

// withMeanings reads the claims' values, if the detector compares them by meaning.
func (p PredicateRules) withMeanings(claims []ComparedClaim) []ComparedClaim {
	meanings := map[string]*meaning{}
	for i, claim := range claims {
		if meanings[string(claim.Value)] == nil {
			meanings[string(claim.Value)] = p.meaningOf(claim.Value)
		}
		claims[i].meaning = meanings[string(claim.Value)]
	}
	return claims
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
	case p.allowsMany(a) && p.allowsMany(b):
		return a.denies != b.denies && a.sameValue(b)
	case a.sameValue(b):
		return a.denies != b.denies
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
	claims = slices.DeleteFunc(slices.Clone(claims), func(c ComparedClaim) bool { return c.PrivateTo != "" && c.PrivateTo != privateTo })
	// Where any number of values may hold, only a denied value can clash. This keeps a key with thousands of values quick.
	if !slices.ContainsFunc(claims, func(c ComparedClaim) bool { return !p.allowsMany(c.assertion()) }) {
		denials := slices.DeleteFunc(slices.Clone(claims), func(c ComparedClaim) bool { return c.Polarity > 0 })
		claims = slices.DeleteFunc(claims, func(c ComparedClaim) bool {
			return !slices.ContainsFunc(denials, func(denial ComparedClaim) bool { return denial.assertion().sameValue(c.assertion()) })
		})
	}
	members := clashing(claims, clash)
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
