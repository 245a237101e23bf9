package memory

import (
	"maps"
	"slices"
	"time"
)

// Standing is what changing a claim needs to know of it.
type Standing struct {
	ID           ID
	Key          string
	PrivateTo    string
	State        State
	Revision     int64
	SupersededBy ID
	UpdatedAt    time.Time
}

// Position is a current claim as the detector sees it.
type Position struct {
	Standing
	ValueDigest        []byte
	Polarity           int
	ManyValued         bool
	ValidFrom, ValidTo *time.Time
	CreatedAt          time.Time
}

// stance is all that decides whether two claims with overlapping windows clash.
type stance struct {
	value                       string
	denies, manyValued, private bool
}

func (p Position) stance() stance {
	return stance{value: string(p.ValueDigest), denies: p.Polarity < 0, manyValued: p.ManyValued, private: p.PrivateTo != ""}
}

var (
	beginningOfTime = time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC)
	endOfTime       = time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)
)

func (p Position) end() time.Time {
	if p.ValidTo == nil {
		return endOfTime
	}
	return *p.ValidTo
}

// start takes an undated claim to speak from when it was recorded, so that it
// does not dispute what had expired by then.
func (p Position) start() time.Time {
	switch {
	case p.ValidFrom != nil:
		return *p.ValidFrom
	case p.CreatedAt.Before(p.end()):
		return p.CreatedAt
	default:
		return beginningOfTime
	}
}

func (j Judge) clash(a, b stance) bool {
	switch {
	case a.value == b.value:
		return a.denies != b.denies
	case j.allowsMany(a) && j.allowsMany(b):
		return false
	default:
		return j.Detector == DetectorV1 || (!a.denies && !b.denies)
	}
}

func (j Judge) allowsMany(s stance) bool {
	return j.Values == Many || (j.Values == Undeclared && s.manyValued)
}

// members returns, in order, the claims that belong in the conflict of one
// audience. The project's conflict is judged without private claims, so that it
// betrays none. An agent's own holds the clashes that involve its private claims.
func (j Judge) members(positions []Position, privateTo string) []ID {
	clash := j.clash
	if privateTo != "" {
		clash = func(a, b stance) bool { return (a.private || b.private) && j.clash(a, b) }
	}
	// Where any number of values may hold, only claims on one value can clash.
	byValue := !slices.ContainsFunc(positions, func(p Position) bool { return !j.allowsMany(p.stance()) })
	groups := map[string][]Position{}
	for _, p := range positions {
		if p.PrivateTo != "" && p.PrivateTo != privateTo {
			continue
		}
		group := ""
		if byValue {
			group = string(p.ValueDigest)
		}
		groups[group] = append(groups[group], p)
	}
	var members []ID
	for group := range maps.Values(groups) {
		members = append(members, clashing(group, clash)...)
	}
	slices.Sort(members)
	return members
}

// clashing finds each claim that overlaps a rival. It sweeps through time and
// compares stances rather than pairs, so thousands of agreeing claims cost little.
func clashing(positions []Position, clash func(a, b stance) bool) []ID {
	slices.SortFunc(positions, func(a, b Position) int { return a.start().Compare(b.start()) })
	var found []ID
	heldUntil := map[stance]time.Time{}
	unopposed := map[stance][]Position{}
	for _, p := range positions {
		own, start := p.stance(), p.start()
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
			found = append(found, p.ID)
		} else {
			unopposed[own] = append(unopposed[own], p)
		}
		if until, held := heldUntil[own]; !held || p.end().After(until) {
			heldUntil[own] = p.end()
		}
	}
	return found
}
