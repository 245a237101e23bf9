package track

import (
	"errors"
	"math"

	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

const (
	// onLineM is how far from a leg, beyond its allowances, a position still counts as on it.
	onLineM = 30
	// Within stopM of a hover or an end of the line, a place does not tell the time.
	stopM = 8
	// strideM is more progress than noise makes.
	strideM = 3
	// A position is looked for up to lookAheadM further than the vehicle has moved, on at most lookAheadLegs.
	lookAheadM    = 100
	lookAheadLegs = 200
	// jumpCost tells apart two passes over one place: a metre skipped counts as this far off the line.
	jumpCost   = 0.25
	leastMarks = 5
)

var errNotFollowed = errors.New("too few of its positions lie along its plan; check that both are of one flight, with heights in one reference")

// mark is a position that was matched to the planned line.
type mark struct {
	leg int
	// share is how far along its leg it is, and alongM how far along the whole line.
	share, alongM    float64
	plannedS, flownS float64
}

// line is a plan in metres.
type line struct {
	geometry.Path
	corners []r3.Vector
	alongM  []float64
}

func lineOf(planned geometry.Path) line {
	l := line{Path: planned, corners: []r3.Vector{placeOf(planned[0])}, alongM: []float64{0}}
	for i, point := range planned[1:] {
		l.corners = append(l.corners, placeOf(point))
		l.alongM = append(l.alongM, l.alongM[i]+l.corners[i].Distance(l.corners[i+1]))
	}
	return l
}

func placeOf(point geometry.Point) r3.Vector {
	_, _, up := point.Ground.Axes()
	return geometry.Ground{}.To(point.Ground).Add(up.Mul(float64(point.HeightMM))).Mul(1.0 / 1000)
}

// follow walks positions along a plan, never backwards, and marks those at which the vehicle was under way.
func follow(planned geometry.Path, positions []geometry.Point) (marks []mark, err error) {
	l := lineOf(planned)
	var last mark
	lastPlace := l.corners[0]
	// Only straying between two marks counts, since a log may go on long after its flight.
	var strayed, strayedBetween int
	for _, position := range positions {
		place := placeOf(position)
		at, found := l.match(place, last, place.Distance(lastPlace))
		if !found {
			strayed++
			continue
		}
		if at.alongM < last.alongM+strideM {
			continue
		}
		at.flownS, last, lastPlace = float64(position.TimeMS-planned.StartMS())/1000, at, place
		if len(marks) > 0 {
			strayedBetween += strayed
		}
		if strayed = 0; !l.nearStop(at) {
			marks = append(marks, at)
		}
	}
	if len(marks) < max(leastMarks, strayedBetween) {
		return nil, errNotFollowed
	}
	return marks, nil
}

// match finds where on the line a place is, given the last match and how far the vehicle has moved since.
func (l line) match(place r3.Vector, last mark, movedM float64) (best mark, found bool) {
	leastCost := math.Inf(1)
	for leg := last.leg; leg < min(len(l.Path)-1, last.leg+lookAheadLegs) && l.alongM[leg] <= last.alongM+2*movedM+lookAheadM; leg++ {
		from, to := l.Path[leg], l.Path[leg+1]
		way, lengthM := l.corners[leg+1].Sub(l.corners[leg]), l.alongM[leg+1]-l.alongM[leg]
		if lengthM == 0 {
			continue
		}
		onLegM := min(max(place.Sub(l.corners[leg]).Dot(way)/lengthM, last.alongM-l.alongM[leg], 0), lengthM)
		at := mark{leg: leg, share: onLegM / lengthM, alongM: l.alongM[leg] + onLegM}
		at.plannedS = (float64(from.TimeMS-l.StartMS()) + at.share*float64(to.TimeMS-from.TimeMS)) / 1000

		offM := place.Distance(l.corners[leg].Add(way.Mul(at.share)))
		cost := offM + jumpCost*math.Abs(at.alongM-last.alongM-movedM)
		if offM <= onLineM+geometry.Metres(to.HorizontalAllowanceMM+to.VerticalAllowanceMM) && cost < leastCost {
			best, leastCost, found = at, cost, true
		}
	}
	return best, found
}

// nearStop reports whether a mark is close to an end of the line, or to a leg that goes nowhere.
func (l line) nearStop(at mark) bool {
	stopsAt := func(leg int) bool {
		return leg < 0 || leg == len(l.Path)-1 || l.alongM[leg+1]-l.alongM[leg] < strideM
	}
	return stopsAt(at.leg) ||
		stopsAt(at.leg-1) && at.alongM-l.alongM[at.leg] < stopM ||
		stopsAt(at.leg+1) && l.alongM[at.leg+1]-at.alongM < stopM
}
