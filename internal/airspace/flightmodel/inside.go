package flightmodel

import (
	"fmt"
	"math"
	"sort"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// CheckInside says where the flight's line, set off at the start of a booked one, first leaves it.
// The booked waypoints are W84, and uncertaintyS is the least of their time uncertainties.
func (f *Flight) CheckInside(booked []flight.Waypoint, uncertaintyS float64) error {
	line := make([]point, len(booked))
	mostS := uncertaintyS
	for i, w := range booked {
		timeS, doubtS := w.Time.Sub(booked[0].Time).Seconds(), max(w.TimeUncertaintyS, uncertaintyS)
		line[i] = point{
			Place: Place{w.Lat, w.Lon}, altM: w.AltM - geoid.OffsetM(w.Lat, w.Lon), timeS: timeS, window: span{timeS - doubtS, timeS + doubtS},
			horizontalM: w.HorizontalAllowanceM, verticalM: w.VerticalAllowanceM,
		}
		mostS = max(mostS, doubtS)
	}
	const samplesPerLeg = 4
	for i, to := range f.line[1:] {
		if f.flown.lap > 0 && to.step >= len(f.flown.steps)-f.flown.lap {
			// From here on an endless circuit only repeats itself, inside the volume that is booked for it.
			break
		}
		for sample := 1.0; sample <= samplesPerLeg; sample++ {
			at := f.line[i].towards(to, sample/samplesPerLeg)
			first := sort.Search(len(line)-1, func(leg int) bool { return line[leg+1].timeS >= at.timeS-mostS })
			isInside := false
			for leg := first; leg+1 < len(line) && line[leg].timeS <= at.timeS+mostS && !isInside; leg++ {
				isInside = at.isOnLeg(line[leg], line[leg+1])
			}
			if !isInside {
				return fmt.Errorf("%s after departure it would be outside the booking, at %.5f, %.5f",
					time.Duration(at.timeS)*time.Second, at.Lat, at.Lon)
			}
		}
	}
	return nil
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
