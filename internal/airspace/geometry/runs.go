package geometry

import (
	"iter"
	"math"
)

// runLegs is how many legs are passed over at once when all are out of reach. With a wide time
// minimum every leg of one path is paired with every leg of the other, which is millions of pairs.
const runLegs = 32

// box bounds some points on each Earth-centred axis.
type box struct{ low, high Ground }

func boxOf(points ...Point) box {
	b := box{points[0].Ground, points[0].Ground}
	for _, point := range points[1:] {
		for axis, value := range point.Ground {
			b.low[axis], b.high[axis] = min(b.low[axis], value), max(b.high[axis], value)
		}
	}
	return b
}

// gapMM is a lower bound of the distance between what two boxes hold.
func (b box) gapMM(other box) int64 {
	var widest int64
	var squares float64
	for axis := range b.low {
		along := gap(b.low[axis], b.high[axis], other.low[axis], other.high[axis])
		widest, squares = max(widest, along), squares+float64(along)*float64(along)
	}
	// The millimetre is more than the floats can err by.
	return max(widest, int64(math.Sqrt(squares))-1)
}

// legPairs yields, in order, the legs of two paths that are flown at most timeMS apart and may come
// closer than *reachMM. The caller may shorten the reach as it goes.
func legPairs(one, other Path, timeMS int64, reachMM *int64) iter.Seq2[leg, leg] {
	return func(yield func(leg, leg) bool) {
		timeMS := timeMS + one.MaxExtraUncertaintyMS() + other.MaxExtraUncertaintyMS()
		otherAllowanceMM := other.MaxHorizontalAllowanceMM()
		var runs []box
		for start := 0; start+runLegs < len(other); start += runLegs {
			runs = append(runs, boxOf(other[start:start+runLegs+1]...))
		}
		for i := one.legAt(other.StartMS() - timeMS); i < len(one)-1 && one[i].TimeMS <= other.EndMS()+timeMS; i++ {
			a, around := leg{one[i], one[i+1]}, boxOf(one[i:i+2]...)
			inReach := func(b box) bool { return around.gapMM(b)-a.to.HorizontalAllowanceMM-otherAllowanceMM < *reachMM }
			earliest, latest := a.from.TimeMS-timeMS, a.to.TimeMS+timeMS
			for j := other.legAt(earliest); j < len(other)-1 && other[j].TimeMS <= latest; j++ {
				if j%runLegs == 0 && j/runLegs < len(runs) && !inReach(runs[j/runLegs]) {
					j += runLegs - 1
					continue
				}
				near := other[j+1].TimeMS >= earliest && inReach(boxOf(other[j:j+2]...))
				if near && !yield(a, leg{other[j], other[j+1]}) {
					return
				}
			}
		}
	}
}
