package maneuver

import (
	"cmp"
	"math"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
)

const (
	// brakingLegs is how many straight legs stand for braking, and as many again for starting.
	brakingLegs = 3
	// shortestHoverMS is kept even where braking and starting take all of the delay.
	shortestHoverMS = 1000
)

// hold brakes to a stop at a point of the line, hovers, speeds up again and flies the rest as filed.
// Braking and starting add to the hover, as far as the policy's limit on delay leaves room.
func (r route) hold(m policy.Maneuver, wantedMS int64) Placement {
	atMS, reachMS := r.stoppingPoint(wantedMS)
	// Slowing steadily to a stop, or speeding up from one, takes twice the time that was filed for that way.
	beforeMS, afterMS := min(reachMS, atMS-r.path.StartMS()), min(reachMS, r.path.EndMS()-atMS)
	lostMS := beforeMS + afterMS
	hoverMS := flight.Milliseconds(m.DelayS)
	if m.DelayS <= r.policy.MaxDelayS {
		hoverMS = min(hoverMS, max(flight.Milliseconds(r.policy.MaxDelayS)-lostMS, shortestHoverMS))
	}

	cuts := []int64{atMS}
	for leg := int64(1); leg <= brakingLegs; leg++ {
		cuts = append(cuts, atMS-beforeMS*leg*leg/(brakingLegs*brakingLegs), atMS+afterMS*leg*leg/(brakingLegs*brakingLegs))
	}
	steps := r.stepsWith(cuts...)
	stop, _ := indexAt(steps, atMS)
	steps = slices.Insert(steps, stop, steps[stop])
	for i, s := range steps {
		delayMS := beforeMS - timeLostMS(atMS-s.filedMS, beforeMS)
		if i > stop {
			delayMS = beforeMS + hoverMS + timeLostMS(s.filedMS-atMS, afterMS)
		}
		steps[i].Time = flight.Time(s.filedMS + delayMS)
	}
	change := steps[stop].change()
	change.HoldS = float64(hoverMS) / 1000
	return r.placement(m, steps, []flight.Change{change})
}

// timeLostMS is how much longer than filed it takes to cover filedMS of the line from a stop, when
// full speed is reached after reachMS of it.
func timeLostMS(filedMS, reachMS int64) int64 {
	filedMS = min(filedMS, reachMS)
	return int64(math.Round(2*math.Sqrt(float64(filedMS)*float64(reachMS)))) - filedMS
}

// stoppingPoint is the last instant, up to the wanted one, around which the vehicle can stop and
// start outside every volume. reachMS is the filed time of the way that it needs for either.
func (r route) stoppingPoint(wantedMS int64) (atMS, reachMS int64) {
	acceleration := cmp.Or(r.Vehicle.AccelerationMPS2, defaultAccelerationMPS2)
	reachAt := func(speedMPS float64) int64 { return flight.Milliseconds(speedMPS / acceleration / 2) }
	longestMS := max(reachAt(fastestMPS(r.path)), 1)

	atMS = min(max(wantedMS, r.path.StartMS()), r.path.EndMS())
	for _, volume := range slices.SortedFunc(slices.Values(r.Volumes), latestFirst) {
		startMS, endMS := volume.TimeStart.Value.UnixMilli(), volume.TimeEnd.Value.UnixMilli()
		if startMS < atMS+longestMS && endMS > atMS-longestMS {
			atMS = startMS - longestMS
		}
	}
	if atMS < r.path.StartMS()+longestMS && r.inVolumeDuring(r.path.StartMS(), r.path.StartMS()+2*longestMS) {
		return r.path.StartMS(), 0 // it waits to leave, and the volume covers its start
	}
	reachMS = reachAt(fastestMPS(r.path.Between(atMS-longestMS, atMS+longestMS)))
	if atMS-reachMS < r.path.StartMS() {
		atMS = r.path.StartMS() // there is no room to brake, so it waits to leave
	}
	return atMS, reachMS
}

// fastestMPS counts climbs and descents too, since a vehicle must brake in those as well.
func fastestMPS(path geometry.Path) (fastest float64) {
	for i := 1; i < len(path); i++ {
		from, to := path[i-1], path[i]
		distanceMM := math.Hypot(from.Ground.DistanceMM(to.Ground), float64(to.HeightMM-from.HeightMM))
		fastest = max(fastest, distanceMM/float64(max(to.TimeMS-from.TimeMS, 1)))
	}
	return fastest
}

func latestFirst(a, b flight.Volume) int {
	return b.TimeStart.Value.Compare(a.TimeStart.Value)
}
