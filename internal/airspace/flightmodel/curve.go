package flightmodel

import (
	"math"

	"github.com/golang/geo/r3"
)

// tangentLimit is how many times its chord a curve's tangents may add up to. Longer ones are scaled
// down, so that a short leg does not loop.
const tangentLimit = 4

// tangentPull is the most that a tangent pulls a cubic aside, as a share of its own length.
const tangentPull = 4.0 / 27

// flyCurve flies a spline. The line stays straight, with an allowance that holds the curve.
//
// The curve is ArduCopter's: a cubic that sets off as the leg before it ended, and arrives heading
// for what comes next. DJI does not publish its own, so curves from flat up to that one are all held.
func (f *flyer) flyCurve(item Item, to Place, altM float64) error {
	chord, setOff := f.offsetTo(to, altM), f.arrival.tangent
	var arrive r3.Vector
	if next, found := f.nextMove(); found && next.Place != nil {
		nextAltM, err := f.altitude(next, *next.Place, altM)
		if err != nil || next.Kind == Land {
			nextAltM = altM
		}
		if arrive = f.offsetTo(*next.Place, nextAltM); !next.Curved {
			arrive = arrive.Sub(chord)
		}
	}

	var widest bulge
	for _, tangents := range [][2]r3.Vector{{setOff, arrive}, {setOff, {}}, {{}, arrive}} {
		b := bulgeOf(chord, tangents[0], tangents[1])
		widest = bulge{max(widest.horizontalM, b.horizontalM), max(widest.verticalM, b.verticalM), max(widest.lengthM, b.lengthM)}
	}
	widest.horizontalM += tangentPull * f.arrival.tangentDoubtM
	first, start := len(f.line), *f.here()
	places, heights, scatterM := append(f.whereabouts(), to), f.heights.including(altM), f.scatterM()
	if err := f.flyToItem(item, to, altM); err != nil || len(f.line) == first {
		return err
	}
	for i := first; i < len(f.line); i++ {
		f.line[i].horizontalM, f.line[i].verticalM = worthBooking(widest.horizontalM), worthBooking(widest.verticalM)
	}
	// The curve is longer than the line, and is flown with half the acceleration.
	if speedMPS := f.arrival.speedMPS.least; speedMPS > 0 {
		f.delay(span{0, max(widest.lengthM-chord.Norm(), 0)/speedMPS + f.arrival.stopS/2})
	}
	f.arrival.tangent, f.arrival.tangentDoubtM = arrive, scatterM
	if scatterM > 0 {
		// The curve may start anywhere.
		pull := arrive.Normalize().Mul(min(arrive.Norm()+scatterM, tangentLimit*(chord.Norm()+scatterM)) * tangentPull)
		f.cover(places, math.Hypot(pull.X, pull.Y), heights.including(altM-pull.Z), f.since(start))
	}

	// A waypoint added to a spline would reshape it. Maneuvers leave the line alone while a volume
	// applies, so a small one stays at the start of a run of splines for as long as they last.
	if f.curvesFrom == nil {
		f.curvesFrom = &start
	}
	f.cover([]Place{f.curvesFrom.Place}, 0, exactly(f.curvesFrom.altM), f.since(*f.curvesFrom))
	if next, _ := f.nextMove(); !next.Curved {
		f.curvesFrom = nil
	}
	return nil
}

// bulge is how far a curve strays from its chord, and how long it is.
type bulge struct {
	horizontalM, verticalM, lengthM float64
}

// bulgeOf measures the cubic Hermite curve from the origin to chord with the given tangents.
func bulgeOf(chord, setOff, arrive r3.Vector) (b bulge) {
	if total, limit := setOff.Norm()+arrive.Norm(), tangentLimit*chord.Norm(); total > limit {
		setOff, arrive = setOff.Mul(limit/total), arrive.Mul(limit/total)
	}
	const samples = 32
	var previous r3.Vector
	for i := 1; i <= samples && chord.Norm() > 0; i++ {
		t := float64(i) / samples
		at := chord.Mul(t * t * (3 - 2*t)).Add(setOff.Mul(t * (1 - t) * (1 - t))).Add(arrive.Mul(t * t * (t - 1)))
		off := at.Sub(chord.Mul(min(max(at.Dot(chord)/chord.Norm2(), 0), 1)))
		b = bulge{max(b.horizontalM, math.Hypot(off.X, off.Y)), max(b.verticalM, math.Abs(off.Z)), b.lengthM + at.Distance(previous)}
		previous = at
	}
	return b
}
