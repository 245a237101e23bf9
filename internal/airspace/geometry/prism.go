package geometry

import "sort"

// UnboundedMM, or its negative, stands for a prism's missing limit of height.
const UnboundedMM = 1 << 40

// Prism is an area between two heights during an interval. All its bounds belong to it.
type Prism struct {
	Area    Area  `json:"area"`
	LowerMM int64 `json:"lower_mm"`
	UpperMM int64 `json:"upper_mm"`
	StartMS int64 `json:"start_ms"`
	EndMS   int64 `json:"end_ms"`
}

// Intersects reports whether two prisms share a point at some instant.
func (p Prism) Intersects(other Prism) bool {
	return gap(p.StartMS, p.EndMS, other.StartMS, other.EndMS) == 0 &&
		gap(p.LowerMM, p.UpperMM, other.LowerMM, other.UpperMM) == 0 &&
		p.Area.Intersects(other.Area)
}

// Approach finds where the first leg that meets the prism comes closest to it, or enters it.
func (p Prism) Approach(path Path, minima Minima) (Approach, bool) {
	met, found := p.firstLegMet(path, minima)
	if !found {
		return Approach{}, false
	}
	region, start := p.Area.region(), met.from.Ground.direction()
	distanceUpTo := func(share float64) int64 {
		return region.distanceMM(start, met.pointAt(share).Ground.direction(), minima.HorizontalMM)
	}
	const steps = 1 << 14
	least := distanceUpTo(1)
	step := sort.Search(steps, func(n int) bool { return distanceUpTo(float64(n)/steps) <= least+1 })
	at := met.pointAt(float64(step) / steps)
	return Approach{
		At:           at,
		OtherTimeMS:  min(max(at.TimeMS, p.StartMS), p.EndMS),
		HorizontalMM: least,
		VerticalMM:   gap(at.HeightMM, at.HeightMM, p.LowerMM, p.UpperMM),
	}, true
}

// firstLegMet gives the first leg that meets the prism, cut to the part within its time and height.
func (p Prism) firstLegMet(path Path, minima Minima) (leg, bool) {
	earliest, latest := p.StartMS-minima.TimeMS, p.EndMS+minima.TimeMS
	lowest, highest := p.LowerMM-minima.VerticalMM, p.UpperMM+minima.VerticalMM
	var prepared *region
	for i := path.legAt(earliest); i < len(path)-1 && path[i].TimeMS <= latest; i++ {
		whole := leg{path[i], path[i+1]}
		heightGap := gap(whole.from.HeightMM, whole.to.HeightMM, p.LowerMM, p.UpperMM)
		if heightGap > 0 && heightGap >= minima.VerticalMM {
			continue
		}
		timeFrom, timeTo := sharesWithin(whole.from.TimeMS, whole.to.TimeMS, earliest, latest)
		heightFrom, heightTo := sharesWithin(whole.from.HeightMM, whole.to.HeightMM, lowest, highest)
		from, to := max(timeFrom, heightFrom, 0), min(timeTo, heightTo, 1)
		if from > to {
			continue
		}
		if prepared == nil {
			prepared = new(p.Area.region())
		}
		part := leg{whole.pointAt(from), whole.pointAt(to)}
		distance := prepared.distanceMM(part.from.Ground.direction(), part.to.Ground.direction(), minima.HorizontalMM)
		if distance == 0 || distance < minima.HorizontalMM {
			return part, true
		}
	}
	return leg{}, false
}

// sharesWithin gives the shares of the way from start to end between which a value lies in
// [low, high]. The first exceeds the second if it never does.
func sharesWithin(start, end, low, high int64) (from, to float64) {
	if start == end {
		if start < low || start > high {
			return 1, 0
		}
		return 0, 1
	}
	atLow, atHigh := float64(low-start)/float64(end-start), float64(high-start)/float64(end-start)
	return min(atLow, atHigh), max(atLow, atHigh)
}
