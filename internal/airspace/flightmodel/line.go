package flightmodel

import (
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// ToleranceM is how far a vehicle may stray from its line with nothing booked for it. The separation
// minima and the margin from zones are there to absorb this much. A wing may be twice as far off in height.
const ToleranceM = 5

// point is a corner of the line.
type point struct {
	Place
	altM float64
	// alongM is the distance over the ground from the start of the line.
	alongM float64
	// The vehicle is expected at timeS, and is there within window.
	timeS  float64
	window span
	// The rest describes the leg that ends here: how far the vehicle may be from it, the step that
	// flies it, and the speed that the autopilot aims for.
	horizontalM, verticalM float64
	step                   int
	aimedMPS               float64
	onWing                 bool
}

// corner widens the line before and after one of its points.
type corner struct {
	point                                   int
	beforeM, afterM, horizontalM, verticalM float64
}

func (f *flyer) here() *point {
	return &f.line[len(f.line)-1]
}

// advance adds a leg that takes some time.
func (f *flyer) advance(to Place, altM float64, seconds span) {
	from := f.here()
	f.line = append(f.line, point{
		Place: to, altM: altM, alongM: from.alongM + from.DistanceM(to),
		step: f.step, aimedMPS: f.aimedMPS, onWing: f.onWing,
		timeS:  from.timeS + seconds.middle(),
		window: span{from.window.least + seconds.least, from.window.most + seconds.most},
	})
}

func (f *flyer) wait(seconds span) {
	f.advance(f.here().Place, f.here().altM, seconds)
}

// delay makes the vehicle later, or earlier, at the point that it has just reached. Time that is lost
// around a point is counted at the point, so that the legs either side of it can be taken as steady.
func (f *flyer) delay(seconds span) {
	here := f.here()
	here.window = span{here.window.least + seconds.least, here.window.most + seconds.most}
	if len(f.line) > 1 {
		here.timeS += max(seconds.middle(), 0)
	}
}

func (f *flyer) checkLength() error {
	if len(f.line) > flight.MaxWaypoints {
		return fmt.Errorf("the route has more than %d points: split it", flight.MaxWaypoints)
	}
	if len(f.spaces) > flight.MaxVolumes {
		return fmt.Errorf("the route needs more than %d volumes, for its loiters, steep legs and the like: split it", flight.MaxVolumes)
	}
	if f.here().alongM > flight.MaxLengthM {
		return fmt.Errorf("the route is over %d km long: check its positions, or split it", flight.MaxLengthM/1000)
	}
	if !(f.here().window.most < flight.MaxDuration.Seconds()) {
		return fmt.Errorf("the flight may last more than %.0f hours: check its speeds and holds", flight.MaxDuration.Hours())
	}
	return nil
}

// widenedLine gives the line with its corners' allowances on its legs. A long leg is split, so that
// only the part near a corner is wide.
func (f *flyer) widenedLine() []point {
	reach := func(c corner) span {
		return span{f.line[c.point].alongM - c.beforeM, f.line[c.point].alongM + c.afterM}
	}

	widened := []point{f.line[0]}
	for i, to := range f.line[1:] {
		from, leg := f.line[i], span{f.line[i].alongM, to.alongM}
		var near []corner
		for _, c := range f.corners {
			if reach(c).least < leg.most && reach(c).most > leg.least {
				near = append(near, c)
			}
		}
		// wide is where the corners behind stop mattering, and where those ahead start to.
		wide := leg
		for _, c := range near {
			if c.point <= i {
				wide.least = max(wide.least, reach(c).most)
			} else {
				wide.most = min(wide.most, reach(c).least)
			}
		}
		const shortestLegM = 20
		cuts := []float64{leg.least}
		if wide.width() > shortestLegM {
			cuts = slices.Compact([]float64{leg.least, wide.least, wide.most, leg.most})
			cuts = cuts[:len(cuts)-1]
		}
		for n, startM := range cuts {
			end, endM := to, leg.most
			if n+1 < len(cuts) {
				endM = cuts[n+1]
				end = from.towards(to, (endM-leg.least)/leg.width())
			}
			for _, c := range near {
				if reach(c).least < endM && reach(c).most > startM {
					end.horizontalM, end.verticalM = max(end.horizontalM, c.horizontalM), max(end.verticalM, c.verticalM)
				}
			}
			widened = append(widened, end)
		}
	}
	return widened
}

// towards is the point a share of the way along the leg to another.
func (p point) towards(to point, share float64) point {
	to.Place, to.altM = p.Place.towards(to.Place, share), between(p.altM, to.altM, share)
	to.timeS = between(p.timeS, to.timeS, share)
	to.window = span{between(p.window.least, to.window.least, share), between(p.window.most, to.window.most, share)}
	return to
}
