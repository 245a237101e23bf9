package geometry

// AnyTimeMS as a time minimum compares every instant of one path with every instant of the other.
const AnyTimeMS = 1 << 48

// floatDoubtMM is far more than floats can err by on legs of a kilometre. A pair that comes this
// close to a minimum is judged again in rationals.
const floatDoubtMM = 5

// Minima define separation: at every two instants at most TimeMS apart, two vehicles are at least
// HorizontalMM or at least VerticalMM apart. Their points' extra uncertainty and allowances come on top.
type Minima struct {
	HorizontalMM int64
	VerticalMM   int64
	TimeMS       int64
}

// Overlaps reports exactly whether two paths ever lose separation.
func (p Path) Overlaps(other Path, minima Minima) bool {
	for a, b := range legPairs(p, other, minima.TimeMS, &minima.HorizontalMM) {
		if legsOverlap(a, b, minima) {
			return true
		}
	}
	return false
}

func legsOverlap(a, b leg, minima Minima) bool {
	if heightGapMM(a, b) >= minima.VerticalMM {
		return false
	}
	generous := Minima{minima.HorizontalMM + floatDoubtMM, minima.VerticalMM + floatDoubtMM, minima.TimeMS + 1}
	if !closerThan[approximate](a, b, generous) {
		return false
	}
	strict := Minima{max(minima.HorizontalMM-floatDoubtMM, 0), minima.VerticalMM - floatDoubtMM, minima.TimeMS - 1}
	return closerThan[approximate](a, b, strict) || closerThan[exact](a, b, minima)
}

func closerThan[N number[N]](a, b leg, minima Minima) bool {
	_, distance2, found := nearest[N](a, b, minima)
	allowanceMM, _ := allowancesMM(a, b)
	radius := whole[N](minima.HorizontalMM + allowanceMM)
	return found && distance2.sub(radius.mul(radius)).sign() < 0
}

// boxGapMM is a cheap lower bound of the horizontal distance between two legs.
func boxGapMM(a, b leg) int64 {
	allowanceMM, _ := allowancesMM(a, b)
	return max(boxOf(a.from, a.to).gapMM(boxOf(b.from, b.to))-allowanceMM, 0)
}

func heightGapMM(a, b leg) int64 {
	_, allowanceMM := allowancesMM(a, b)
	return max(gap(a.from.HeightMM, a.to.HeightMM, b.from.HeightMM, b.to.HeightMM)-allowanceMM, 0)
}

// gap is the distance between two intervals, each given by its ends in either order.
func gap(a0, a1, b0, b1 int64) int64 {
	return max(min(a0, a1)-max(b0, b1), min(b0, b1)-max(a0, a1), 0)
}
