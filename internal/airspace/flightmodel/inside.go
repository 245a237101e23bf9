package flightmodel

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// MaxWideningS is the most that FitInto adds to a waypoint's time uncertainty.
const MaxWideningS = 120

// roundingS keeps times that are rounded to milliseconds from widening anything.
const roundingS = 0.1

// FitInto gives a booked line with the time uncertainties and the allowances that it needs to hold the flight. Added
// waypoints make a flight less certain than the mission that was filed, and change how it rounds its corners. FitInto fails
// where the flight leaves the line. The booked waypoints are W84, and uncertaintyS is the least of their uncertainties.
func (f *Flight) FitInto(booked []flight.Waypoint, uncertaintyS float64) ([]flight.Waypoint, error) {
	return f.fitInto(booked, uncertaintyS, MaxWideningS)
}

// WidenToHold is FitInto for a line that was drawn with no mission in mind, and so may need far more.
func (f *Flight) WidenToHold(booked []flight.Waypoint, uncertaintyS float64) ([]flight.Waypoint, error) {
	return f.fitInto(booked, uncertaintyS, flight.MaxWaypointUncertainty.Seconds())
}

func (f *Flight) fitInto(booked []flight.Waypoint, uncertaintyS, mostS float64) ([]flight.Waypoint, error) {
	line := bookedLineOf(booked, uncertaintyS)
	// widerS only grows along the flight, as uncertainty does. neededS has it for each leg's start.
	widerS, neededS := 0.0, make([]float64, len(booked))
	const samplesPerLeg = 4
	for i, to := range f.line[1:] {
		if f.flown.lap > 0 && to.step >= len(f.flown.steps)-f.flown.lap {
			// From here on an endless circuit only repeats itself, inside the volume that is booked for it.
			break
		}
		for sample := 1.0; sample <= samplesPerLeg; sample++ {
			at := f.line[i].towards(to, sample/samplesPerLeg)
			for _, at.timeS = range []float64{at.window.least - DepartureErrorS + roundingS, at.timeS, at.window.most + DepartureErrorS - roundingS} {
				leg := line.legHolding(at, widerS)
				for ; leg < 0 && widerS < mostS; leg = line.legHolding(at, widerS) {
					widerS++
				}
				if leg < 0 {
					return nil, fmt.Errorf("%s after departure it would be outside the booking, at %.5f, %.5f",
						time.Duration(max(at.timeS, 0))*time.Second, at.Lat, at.Lon)
				}
				neededS[leg] = widerS
				if end := &line.points[leg+1]; at.excessM(*end) > roundingM {
					end.horizontalM, end.verticalM = max(end.horizontalM, roundedUp(at.horizontalM)), max(end.verticalM, roundedUp(at.verticalM))
				}
			}
		}
	}
	fitted, addedS := slices.Clone(booked), 0.0
	for i, w := range fitted {
		fitted[i].HorizontalAllowanceM, fitted[i].VerticalAllowanceM = line.points[i].horizontalM, line.points[i].verticalM
		if addedS = max(addedS, neededS[i]); addedS > 0 {
			fitted[i].TimeUncertaintyS = flight.Round(max(w.TimeUncertaintyS, uncertaintyS)+addedS, 3)
		}
	}
	return fitted, nil
}

// AddVolumes gives a booking's volumes, followed by each of the flight's own that none of them holds.
// Added waypoints can change where a curve swings, or when a loiter ends.
func (f *Flight) AddVolumes(line []flight.Waypoint, volumes []flight.Volume, uncertaintyS float64) ([]flight.Volume, error) {
	prisms, err := flight.PrismsOf(volumes)
	if err != nil {
		return nil, err
	}
	booked, volumes := flight.New(line, prisms, uncertaintyS), slices.Clip(volumes)
	for _, s := range f.flown.spaces {
		core := s
		core.marginM -= roundingM
		own, err := flight.PrismsOf([]flight.Volume{core.volume(line[0].Time, false)})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(booked.Prisms, func(p geometry.Prism) bool { return holds(p, booked.UncertaintyMS, own[0]) }) {
			volumes = append(volumes, s.volume(line[0].Time, false))
		}
	}
	_, err = flight.PrismsOf(volumes)
	return volumes, err
}

// holds reports whether a booked prism has all of another, even if the flight sets off early or late.
func holds(booked geometry.Prism, uncertaintyMS int64, inner geometry.Prism) bool {
	spareMS := uncertaintyMS + booked.ExtraUncertaintyMS - flight.Milliseconds(DepartureErrorS-roundingS)
	spareMM := geometry.Millimetres(roundingM)
	return booked.StartMS-spareMS <= inner.StartMS && inner.EndMS <= booked.EndMS+spareMS &&
		booked.LowerMM-spareMM <= inner.LowerMM && inner.UpperMM <= booked.UpperMM+spareMM && booked.Area.Encloses(inner.Area)
}

// bookedLine is a booking in the flight model's terms: heights above sea level, and seconds from its start.
type bookedLine struct {
	points           []point
	mostUncertaintyS float64
}

func bookedLineOf(booked []flight.Waypoint, uncertaintyS float64) (line bookedLine) {
	for _, w := range booked {
		timeS, doubtS := w.Time.Sub(booked[0].Time).Seconds(), max(w.TimeUncertaintyS, uncertaintyS)
		line.points = append(line.points, point{
			Place: Place{w.Lat, w.Lon}, altM: w.AltM - geoid.OffsetM(w.Lat, w.Lon), timeS: timeS, window: span{timeS - doubtS, timeS + doubtS},
			horizontalM: w.HorizontalAllowanceM, verticalM: w.VerticalAllowanceM,
		})
		line.mostUncertaintyS = max(line.mostUncertaintyS, doubtS)
	}
	return line
}

// legHolding finds a leg that would hold a point if its times were widerS less certain, or else gives -1.
// Of several, it takes the first whose allowances are the nearest to enough.
func (l bookedLine) legHolding(at point, widerS float64) int {
	widened := func(p point) point {
		p.window = span{p.window.least - widerS, p.window.most + widerS}
		return p
	}
	reachS := l.mostUncertaintyS + widerS
	first := sort.Search(len(l.points)-1, func(leg int) bool { return l.points[leg+1].timeS >= at.timeS-reachS })
	best, bestM := -1, math.Inf(1)
	for leg := first; bestM > roundingM && leg+1 < len(l.points) && l.points[leg].timeS <= at.timeS+reachS; leg++ {
		if excessM := at.excessM(l.points[leg+1]); excessM < bestM && at.isOnLeg(widened(l.points[leg]), widened(l.points[leg+1])) {
			best, bestM = leg, excessM
		}
	}
	return best
}

// excessM is how much wider the point's allowances are than another's.
func (p point) excessM(other point) float64 {
	return max(p.horizontalM-other.horizontalM, p.verticalM-other.verticalM, 0)
}

// isOnLeg reports whether the point is within a leg's allowances, at a time that the leg allows there.
func (p point) isOnLeg(from, to point) bool {
	leg, offset := from.to(to.Place), from.to(p.Place)
	riseM, upM := to.altM-from.altM, p.altM-from.altM
	// shares is the part of the leg whose times hold the point's.
	shares := span{0, 1}
	if gapS := p.timeS - from.window.most; gapS > 0 {
		shares.least = gapS / max(to.window.most-from.window.most, 1e-9)
	}
	if p.timeS < to.window.least {
		shares.most = (p.timeS - from.window.least) / max(to.window.least-from.window.least, 1e-9)
	}
	if shares.least > shares.most {
		return false
	}
	nearest := (offset.Dot(leg) + upM*riseM) / max(leg.Dot(leg)+riseM*riseM, 1e-9)
	nearest = min(max(nearest, shares.least), shares.most)
	return offset.Sub(leg.Mul(nearest)).Norm() <= to.horizontalM+ToleranceM && math.Abs(upM-riseM*nearest) <= to.verticalM+ToleranceM
}
