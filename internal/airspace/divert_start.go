package airspace

import (
	"math"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/conformance"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/kernel/fault"
)

const (
	// A first waypoint between these two times says where the vehicle is now.
	oldestStart, latestStart = -time.Minute, 5 * time.Second
	// onBookedLineMM is how near a later first waypoint must be to the booking, to count as a turn off it.
	onBookedLineMM = 5000
	// maxStrayMM is how far from what it has flown a vehicle is believed to be. A start beyond that is mistyped.
	maxStrayMM = 500_000
)

// whereabouts is what is known of where a flight is.
type whereabouts struct {
	booked   RouteRecord
	recent   []conformance.Fix
	now      time.Time
	minimaAt func(geometry.Point) policy.Policy
	// loadTime is how long it may go on along its booking before it has the diversion.
	loadTime time.Duration
}

// keepsToBooking reports whether the booking says where the vehicle goes next.
func (w whereabouts) keepsToBooking() bool {
	return !w.booked.isLost() && (len(w.recent) == 0 || w.recent[len(w.recent)-1].OnBooking)
}

// join gives a diversion with the way to its start, unless the vehicle is on it already.
// With no positions, or with a load time, it also gives the spread of places from which the vehicle may set off.
func (w whereabouts) join(line space) (space, *spread, error) {
	first, booked := line.waypoints[0], w.booked
	start, path, startsLater := first.Point(), booked.Flight.Path, first.Time.After(w.now.Add(latestStart))
	if err := w.checkStart(line.waypoints, startsLater); err != nil {
		return line, nil, err
	}
	turnsOff := path != nil && !booked.isLost() && first.Time.After(w.now) && distanceMM(path.At(start.TimeMS), start) <= onBookedLineMM
	if len(w.recent) == 0 {
		switch {
		case !startsLater && booked.isLost():
			// The booking cannot say where the vehicle is, so the operator's word is taken.
			return line, nil, nil
		case !startsLater && w.covers(booked.Flight, start):
			return line, w.spreadTo(line, 0), nil
		case turnsOff:
			return w.leadInTo(line), w.spreadPastTurn(line), nil
		case path == nil || booked.isLost():
			return line, nil, fault.Field("waypoints[0]", "must be where the vehicle is now, since its booking does not say where that is")
		}
		here := w.bookedPlace()
		line = w.reachedFrom(here, line)
		return startingAt(here, line), w.spreadTo(line, 0), nil
	}
	last, here := w.recent[len(w.recent)-1], conformance.CourseOf(w.recent).At(w.now)
	if startsLater && turnsOff && last.OnBooking {
		return w.leadInTo(line), w.spreadPastTurn(line), nil
	}
	if !startsLater {
		seen := here
		if !last.Time.Before(first.Time) {
			seen = last.Point()
		}
		if w.covers(flight.New(line.waypoints, nil, booked.TimeUncertaintyS), seen) {
			return line, w.spreadTo(line, 0), nil
		}
	}
	line = startingAt(here, w.reachedFrom(here, line))
	return line, w.spreadTo(line, 0), nil
}

// bookedPlace is where a punctual vehicle is now.
func (w whereabouts) bookedPlace() geometry.Point {
	here := w.booked.Flight.Path.At(w.now.UnixMilli())
	here.TimeMS = w.now.UnixMilli()
	return here
}

func startingAt(here geometry.Point, line space) space {
	return space{waypoints: []flight.Waypoint{flight.WaypointAt(here)}}.then(line)
}

// checkStart refuses a start that cannot be meant.
func (w whereabouts) checkStart(waypoints []flight.Waypoint, startsLater bool) error {
	first := waypoints[0]
	isNear := func(fix conformance.Fix) bool { return distanceMM(fix.Point(), first.Point()) <= maxStrayMM }
	switch {
	case first.Time.Before(w.now.Add(oldestStart)) || !waypoints[len(waypoints)-1].Time.After(w.now):
		return fault.Field("waypoints", "must start where the vehicle is now, at %s, and go on from there", w.now.UTC().Format(time.RFC3339))
	case startsLater:
	case len(waypoints) == 1:
		return errOneWaypoint
	case len(w.recent) > 0 && !slices.ContainsFunc(w.recent, isNear):
		last := w.recent[len(w.recent)-1]
		return fault.Field("waypoints[0]", "is over %d m from where the vehicle has just reported, at %.5f, %.5f; start there", maxStrayMM/1000, last.Lat, last.Lon)
	case !w.booked.mayBeAt(first.Point(), time.Time{}, w.now):
		return fault.Field("waypoints[0]", "is over %d m from anywhere that the flight can have reached; start where the vehicle is", maxStrayMM/1000)
	case len(w.recent) == 0 && !w.booked.Overdue && !w.booked.mayBeAt(first.Point(), first.Time, w.now):
		return fault.Field("waypoints[0]", "is over %d m from where the booking has the vehicle now; start there, or first report its position", maxStrayMM/1000)
	}
	return flight.CheckWaypoints(waypoints)
}

func (w whereabouts) covers(f flight.Flight, at geometry.Point) bool {
	return conformance.Covers(f, w.minimaAt(at), at)
}

// reachedFrom makes a line as much later as a vehicle needs to get to its start. Its times become that
// much less certain, so that those which were asked for stay booked too.
func (w whereabouts) reachedFrom(here geometry.Point, line space) space {
	late := w.now.Add(timeToReach(line.waypoints[0].Point(), here, w.speedMPS(line))).Sub(line.waypoints[0].Time).Truncate(time.Millisecond)
	if late <= 0 {
		return line
	}
	line = line.delayed(late)
	for i, waypoint := range line.waypoints {
		line.waypoints[i].TimeUncertaintyS = flight.Round(max(waypoint.TimeUncertaintyS, w.booked.TimeUncertaintyS)+late.Seconds(), 3)
	}
	return line
}

// speedMPS is that at which the vehicle makes for the start of a line.
func (w whereabouts) speedMPS(line space) float64 {
	const leastSpeedMPS = 1
	return max(flight.PathThrough(line.waypoints).TopSpeedMPS(), w.booked.Flight.Path.TopSpeedMPS(), leastSpeedMPS)
}

// timeToReach is the time to a start from the far side of a point's allowances.
func timeToReach(start, from geometry.Point, speedMPS float64) time.Duration {
	// Metres a second are also millimetres a millisecond.
	const verticalMPS, leastWayMS = flightmodel.UsualDescentMPS, 100
	acrossMM := from.Ground.DistanceMM(start.Ground) + float64(from.HorizontalAllowanceMM)
	upMM := math.Abs(float64(start.HeightMM-from.HeightMM)) + float64(from.VerticalAllowanceMM)
	wayMS := max(acrossMM/speedMPS, upMM/verticalMPS, leastWayMS)
	return time.Duration(wayMS) * time.Millisecond
}

func distanceMM(a, b geometry.Point) float64 {
	return math.Hypot(a.Ground.DistanceMM(b.Ground), float64(a.HeightMM-b.HeightMM))
}

// isLost reports whether the booking no longer says where the vehicle is.
func (r RouteRecord) isLost() bool {
	return r.Overdue || r.Straying() || r.Uncleared
}

// mayBeAt reports whether a place is near anywhere that the flight can have been between two times.
func (r RouteRecord) mayBeAt(place geometry.Point, since, now time.Time) bool {
	f, here := r.blocked(), geometry.Path{place, place}
	near := geometry.Minima{HorizontalMM: maxStrayMM, VerticalMM: maxStrayMM, TimeMS: geometry.AnyTimeMS}
	fromMS, toMS := since.UnixMilli()-f.MaxUncertaintyMS(), now.UnixMilli()+f.MaxUncertaintyMS()
	if f.Path != nil && here.Overlaps(f.Path.Between(min(max(fromMS, f.StartMS()), f.Path.EndMS()), max(toMS, f.Path.StartMS())), near) {
		return true
	}
	return slices.ContainsFunc(f.Prisms, func(prism geometry.Prism) bool {
		_, within := prism.Approach(here, near)
		return within && prism.EndMS >= fromMS
	})
}

// leadInTo keeps the booking up to a line that turns off it later.
func (w whereabouts) leadInTo(line space) space {
	r, path, nowMS, turnMS := w.booked, w.booked.Flight.Path, w.now.UnixMilli(), line.waypoints[0].Time.UnixMilli()
	// A late vehicle is still behind where it should be.
	uncertaintyMS := r.Flight.MaxUncertaintyMS()
	kept := path.Between(min(nowMS-uncertaintyMS, path.EndMS()), max(turnMS, path.StartMS()))
	var lead space
	for _, point := range kept {
		if waypoint := r.Flight.WaypointOn(point); point.TimeMS < turnMS && (lead.waypoints == nil || waypoint.Time.After(lead.waypoints[len(lead.waypoints)-1].Time)) {
			lead.waypoints = append(lead.waypoints, waypoint)
		}
	}
	for _, volume := range r.Volumes {
		if volume.TimeStart.Value.UnixMilli() <= turnMS+uncertaintyMS && volume.TimeEnd.Value.UnixMilli() >= nowMS-uncertaintyMS {
			lead.volumes = append(lead.volumes, volume)
		}
	}
	turn, joint := path.At(turnMS), &line.waypoints[0]
	joint.HorizontalAllowanceM = max(joint.HorizontalAllowanceM, geometry.Metres(turn.HorizontalAllowanceMM))
	joint.VerticalAllowanceM = max(joint.VerticalAllowanceM, geometry.Metres(turn.VerticalAllowanceMM))
	noMoreCertainThan(r.Flight.WaypointOn(turn), line.waypoints)
	return lead.then(line)
}
