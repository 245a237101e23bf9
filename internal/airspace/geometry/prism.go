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
	// ExtraUncertaintyMS is as in Point.
	ExtraUncertaintyMS int64 `json:"extra_uncertainty_ms,omitzero"`
}

// Overlaps reports whether two prisms touch, or come closer than the minima.
func (p Prism) Overlaps(other Prism, minima Minima) bool {
	return gap(p.StartMS, p.EndMS, other.StartMS, other.EndMS) <= minima.TimeMS+p.ExtraUncertaintyMS+other.ExtraUncertaintyMS &&
		gap(p.LowerMM, p.UpperMM, other.LowerMM, other.UpperMM) < max(minima.VerticalMM, 1) &&
		p.Area.within(other.Area, max(minima.HorizontalMM-1, 0))
}

// Approach finds where the first leg that meets the prism comes closest to it, or enters it.
func (p Prism) Approach(path Path, minima Minima) (Approach, bool) {
	met, found := p.firstLegMet(path, minima)
	if !found {
		return Approach{}, false
	}
	region, start := p.Area.region(), met.from.Ground.direction()
	distanceUpTo := func(share float64) int64 {
		return region.distanceMM(start, met.pointAt(share).Ground.direction(), minima.HorizontalMM+met.to.HorizontalAllowanceMM)
	}
	const steps = 1 << 14
	least := distanceUpTo(1)
	step := sort.Search(steps, func(n int) bool { return distanceUpTo(float64(n)/steps) <= least+1 })
	at := met.pointAt(float64(step) / steps)
	return Approach{
		At:           at,
		OtherTimeMS:  min(max(at.TimeMS, p.StartMS), p.EndMS),
		HorizontalMM: max(least-at.HorizontalAllowanceMM, 0),
		VerticalMM:   max(gap(at.HeightMM, at.HeightMM, p.LowerMM, p.UpperMM)-at.VerticalAllowanceMM, 0),
	}, true
}

// firstLegMet gives the first leg that meets the prism, cut to the part within its time and height.
func (p Prism) firstLegMet(path Path, minima Minima) (leg, bool) {
	const never = 16 * AnyTimeMS
	earliest, latest := p.StartMS-p.ExtraUncertaintyMS-minima.TimeMS, p.EndMS+p.ExtraUncertaintyMS+minima.TimeMS
	extraMS := path.MaxExtraUncertaintyMS()
	var prepared *region
	for i := path.legAt(earliest - extraMS); i < len(path)-1 && path[i].TimeMS <= latest+extraMS; i++ {
		a, b := path[i], path[i+1]
		whole := leg{a, b}
		horizontalMM, verticalMM := minima.HorizontalMM+b.HorizontalAllowanceMM, minima.VerticalMM+b.VerticalAllowanceMM
		if heightGap := gap(a.HeightMM, b.HeightMM, p.LowerMM, p.UpperMM); heightGap > 0 && heightGap >= verticalMM {
			continue
		}
		// At its latest the vehicle is there after the prism begins, and at its earliest before it ends.
		lateFrom, lateTo := sharesWithin(a.TimeMS+a.ExtraUncertaintyMS, b.TimeMS+b.ExtraUncertaintyMS, earliest, never)
		earlyFrom, earlyTo := sharesWithin(a.TimeMS-a.ExtraUncertaintyMS, b.TimeMS-b.ExtraUncertaintyMS, -never, latest)
		heightFrom, heightTo := sharesWithin(a.HeightMM, b.HeightMM, p.LowerMM-verticalMM, p.UpperMM+verticalMM)
		from, to := max(lateFrom, earlyFrom, heightFrom, 0), min(lateTo, earlyTo, heightTo, 1)
		if from > to {
			continue
		}
		if prepared == nil {
			prepared = new(p.Area.region())
		}
		part := leg{whole.pointAt(from), whole.pointAt(to)}
		distance := prepared.distanceMM(part.from.Ground.direction(), part.to.Ground.direction(), horizontalMM)
		if distance == 0 || distance < horizontalMM {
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
