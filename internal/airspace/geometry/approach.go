package geometry

import (
	"cmp"
	"math"
)

// Approach is a moment at which a path passes something.
type Approach struct {
	// At is on the path that was asked about.
	At Point
	// OtherTimeMS is the matching instant of the other path.
	OtherTimeMS int64
	// The distances are what is left after both legs' allowances.
	HorizontalMM int64
	VerticalMM   int64
}

// Margin is separation as a multiple of the minimum: one or more is clear.
func (a Approach) Margin(minima Minima) float64 {
	return max(float64(a.HorizontalMM)/float64(minima.HorizontalMM), float64(a.VerticalMM)/float64(minima.VerticalMM))
}

// Closer reports whether a has less margin than b, or the same margin at less distance over the ground.
func (a Approach) Closer(b Approach, minima Minima) bool {
	return cmp.Or(cmp.Compare(a.Margin(minima), b.Margin(minima)), cmp.Compare(a.HorizontalMM, b.HorizontalMM)) < 0
}

// ClosestApproach finds where two paths have the least margin. It reports false if they are
// never in the air together. It only explains a verdict that Overlaps has made, so floats are enough.
func (p Path) ClosestApproach(other Path, minima Minima) (closest Approach, found bool) {
	reachMM := int64(math.MaxInt64)
	for a, b := range legPairs(p, other, minima.TimeMS, &reachMM) {
		atBest := Approach{HorizontalMM: boxGapMM(a, b), VerticalMM: heightGapMM(a, b)}
		if found && !atBest.Closer(closest, minima) {
			continue
		}
		if approach, together := leastMargin(a, b, minima); together && (!found || approach.Closer(closest, minima)) {
			closest, found = approach, true
			// Legs further apart than this have more margin at any height.
			reachMM = int64(math.Ceil(closest.Margin(minima)*float64(minima.HorizontalMM))) + 1
		}
	}
	return closest, found
}

// leastMargin starts where two legs are nearest over the ground. If it is their heights that keep
// them apart there, it narrows the difference in height until the two distances count alike.
func leastMargin(a, b leg, minima Minima) (closest Approach, found bool) {
	closest, found = nearestUnder(a, b, minima.TimeMS, equatorRadiusMM)
	withinMM := func(approach Approach, verticalMM int64) bool {
		return approach.Margin(minima) <= Approach{VerticalMM: verticalMM}.Margin(minima)
	}
	if !found || !withinMM(closest, closest.VerticalMM) {
		return closest, found
	}
	for tooLowMM, enoughMM := heightGapMM(a, b), closest.VerticalMM; enoughMM-tooLowMM > 1; {
		limitMM := (tooLowMM + enoughMM) / 2
		approach, together := nearestUnder(a, b, minima.TimeMS, limitMM)
		if together && approach.Closer(closest, minima) {
			closest = approach
		}
		if together && withinMM(approach, limitMM) {
			enoughMM = limitMM
		} else {
			tooLowMM = limitMM
		}
	}
	return closest, true
}

// nearestUnder finds where two legs are nearest over the ground while under verticalMM apart in height.
func nearestUnder(a, b leg, timeMS, verticalMM int64) (Approach, bool) {
	at, distance2, found := nearest[approximate](a, b, Minima{VerticalMM: verticalMM, TimeMS: timeMS})
	own, theirs := a.pointAt(float64(at.a)), b.pointAt(float64(at.b))
	horizontalAllowanceMM, verticalAllowanceMM := allowancesMM(a, b)
	return Approach{
		At:           own,
		OtherTimeMS:  theirs.TimeMS,
		HorizontalMM: max(int64(math.Sqrt(float64(distance2)))-horizontalAllowanceMM, 0),
		VerticalMM:   min(max(gap(own.HeightMM, own.HeightMM, theirs.HeightMM, theirs.HeightMM)-verticalAllowanceMM, 0), verticalMM),
	}, found
}

func (l leg) pointAt(share float64) Point {
	return Point{
		Ground:   l.from.Ground.Moved(l.from.Ground.To(l.to.Ground).Mul(share)),
		HeightMM: l.from.HeightMM + int64(math.Round(share*float64(l.to.HeightMM-l.from.HeightMM))),
		TimeMS:   l.from.TimeMS + int64(math.Round(share*float64(l.to.TimeMS-l.from.TimeMS))),

		HorizontalAllowanceMM: l.to.HorizontalAllowanceMM,
		VerticalAllowanceMM:   l.to.VerticalAllowanceMM,
	}
}
