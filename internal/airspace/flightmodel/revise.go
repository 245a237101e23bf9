package flightmodel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/golang/geo/r2"
	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// Revised is an item of a mission that has been edited to fly its booking.
type Revised struct {
	// Item's Target, if it is a jump, is an index into the revised list.
	Item
	// Original is the index of the item that this was, or Added.
	Original int
	// Changed is set if an original's place, height or hold is not as it was.
	Changed bool
}

// Added marks an item that the original mission does not have.
const Added = -1

// releaseWithinM is how far the place of a release may move, which is less than a vehicle can hold.
const releaseWithinM = 1

// station is a point that the revised mission passes: a point of the filed line, or a maneuver's.
type station struct {
	point
	// offset is where the maneuver puts it, in metres east, north and up.
	offset r3.Vector
	holdS  float64
	// slowing is the share of the filed speed at which it is approached.
	slowing  float64
	isChange bool
}

func (s station) isAltered() bool {
	return s.isChange || s.offset != (r3.Vector{})
}

// reviser rewrites a mission step by step.
type reviser struct {
	*flyer
	// speedMPS is the speed that an added command has left in force, or 0 if the mission's own is.
	speedMPS float64
	out      []Revised
	// previous is the last item that went anywhere, and from is where it ended.
	previous Item
	from     station
}

// Revise gives the mission's own items, with what a booking's changes need added: their waypoints,
// holds and speeds. The changes' filed times count from departure. It fails if they move a waypoint at which
// something is let go, since that would land somewhere else.
func (f *Flight) Revise(changes []flight.Change, departure time.Time) ([]Revised, error) {
	r := reviser{flyer: f.flown}
	stations := r.stations(changes, departure)
	byStep := make([][]Revised, len(r.steps))
	for step, index := range r.steps {
		count := 0
		for count < len(stations) && stations[count].step == step {
			count++
		}
		if item := r.mission.Items[index]; item.Releases && r.previous.Kind != TakeOff && r.from.offset.Norm() > releaseWithinM {
			return nil, fmt.Errorf("%s may release a payload, and would do so %.0f m from its place", item.Label, r.from.offset.Norm())
		}
		r.out = nil
		r.revise(index, stations[:count])
		if count > 0 {
			r.previous, r.from = r.mission.Items[index], stations[count-1]
		}
		byStep[step], stations = r.out, stations[count:]
	}

	inPlace := r.canEditInPlace(byStep)
	r.stateOwnSpeed(byStep)
	if len(changes) > 0 && !changes[0].FiledTime.After(departure) && changes[0].HoldS > 0 {
		byStep[0] = slices.Insert(byStep[0], 0, Revised{Item: Item{Kind: Delay, HoldS: changes[0].HoldS}, Original: Added})
	}
	if inPlace {
		return r.editedInPlace(byStep), nil
	}
	return r.unrolled(byStep), nil
}

// stations merges the changes into the filed line, leaving out its first point.
func (r *reviser) stations(changes []flight.Change, departure time.Time) (stations []station) {
	filedS := func(c flight.Change) float64 { return c.FiledTime.Sub(departure).Seconds() }
	offsetOf := func(c flight.Change) r3.Vector { return r3.Vector{X: c.EastM, Y: c.NorthM, Z: c.UpM} }
	// sameS is how close in time a change is to a point of the line when it is that point.
	const sameS = 0.1
	next := 0
	for next < len(changes) && filedS(changes[next]) <= 0 {
		next++
	}
	for i, to := range r.line[1:] {
		from := r.line[i]
		add := func(at point) *station {
			s := station{point: at, slowing: 1}
			if next > 0 && next < len(changes) {
				before, after := changes[next-1], changes[next]
				share := min((at.timeS-filedS(before))/max(filedS(after)-filedS(before), sameS), 1)
				s.offset = offsetOf(before).Mul(1 - share).Add(offsetOf(after).Mul(share))
				if distanceM := from.DistanceM(to.Place); after.SpeedMPS > 0 && distanceM > samePlaceM {
					// The line's speeds count the time lost at corners, which a command must not. But on a
					// steep leg the line is slow for another reason.
					const mostLost = 0.2
					s.slowing = after.SpeedMPS / max(distanceM/(to.timeS-from.timeS), (1-mostLost)*to.aimedMPS)
				}
			}
			stations = append(stations, s)
			return &stations[len(stations)-1]
		}
		take := func(s *station) {
			s.offset, s.holdS, s.isChange = offsetOf(changes[next]), changes[next].HoldS, true
			next++
		}
		for next < len(changes) && filedS(changes[next]) < to.timeS-sameS {
			take(add(from.towards(to, max(filedS(changes[next])-from.timeS, 0)/(to.timeS-from.timeS))))
		}
		if end := add(to); next < len(changes) && filedS(changes[next]) <= to.timeS+sameS {
			take(end)
		}
	}
	return stations
}

// revise writes one step, given the stations that it flies through.
func (r *reviser) revise(index int, stations []station) {
	item := r.mission.Items[index]
	own := Revised{Item: item, Original: index}
	last := -1
	for i, s := range stations {
		if s.isAltered() {
			last = i
		}
	}
	switch {
	case item.Kind == SetSpeed && item.SpeedKind <= Airspeed:
		r.speedMPS = 0
	case last < 0:
		if len(stations) > 0 && item.Kind != Return {
			r.setSpeedFor(stations[0])
		}
	case item.Kind == Waypoint:
		r.reviseWaypoint(own, stations)
		return
	case item.Kind == TakeOff:
		// It climbs to the first station, and waypoints do the rest.
		first := stations[0]
		own.Changed, own.Height = true, r.heightOf(first, item)
		if own.Place != nil {
			own.Place = &first.Place
		}
		r.out = append(r.out, own)
		if first.holdS == 0 {
			stations = stations[1:]
		}
		r.addWaypoints(stations, item)
		return
	default:
		// Waypoints fly the part up to the last change, and the item does the rest from there.
		if item.Kind == Return && r.Vehicle.Autopilot == flight.ArduPilot && r.previous.Curved {
			// The spline before it ended in a stop. It would swing towards a waypoint anywhere else.
			r.addWaypoints([]station{r.from}, item)
		}
		r.addWaypoints(stations[:last+1], item)
		if isDescending := stations[last].Place == stations[len(stations)-1].Place; item.Kind == Return && isDescending {
			// A return from here would climb again.
			r.out = append(r.out, Revised{Item: Item{Kind: Land, Place: &stations[last].Place}, Original: Added})
		} else if last+1 < len(stations) {
			r.setSpeedFor(stations[last+1])
		}
	}
	r.out = append(r.out, own)
}

func (r *reviser) reviseWaypoint(own Revised, stations []station) {
	end := stations[len(stations)-1]
	arrival := slices.IndexFunc(stations, func(s station) bool { return s.Place == end.Place && s.altM == end.altM })
	r.addWaypoints(stations[:arrival], own.Item)
	at := stations[arrival]
	r.setSpeedFor(at)
	for _, s := range stations[arrival:] {
		own.HoldS += s.holdS
		own.Changed = own.Changed || s.holdS > 0
	}
	// "Here" and "as high as now" no longer mean what they did once waypoints come before them.
	if at.offset != (r3.Vector{}) || own.Place == nil || own.Height == nil || own.Height.M == 0 {
		own.Place, own.Height, own.Changed = at.moved(), r.heightOf(at, own.Item), true
	}
	r.out = append(r.out, own)
}

// addWaypoints flies through stations on the way to an item, with heights in that item's datum.
func (r *reviser) addWaypoints(stations []station, item Item) {
	followsGround := item.Height != nil && item.Height.Datum == AboveGround && item.Kind != TakeOff
	for _, s := range stations {
		if followsGround && !s.isChange {
			continue
		}
		if s.isChange || s.offset != (r3.Vector{}) || !r.isLastAdded(s, item) {
			r.setSpeedFor(s)
			r.out = append(r.out, Revised{Item: Item{Kind: Waypoint, Place: s.moved(), Height: r.heightOf(s, item), HoldS: s.holdS}, Original: Added})
		}
	}
}

// isLastAdded reports whether the mission has just been sent to a station's place and height.
func (r *reviser) isLastAdded(s station, item Item) bool {
	if len(r.out) == 0 {
		return false
	}
	last := r.out[len(r.out)-1]
	return last.Kind == Waypoint && *last.Place == s.Place && *last.Height == *r.heightOf(s, item)
}

func (s station) moved() *Place {
	return new(s.Place.moved(r2.Point{X: s.offset.X, Y: s.offset.Y}))
}

// heightOf gives a station's height in an item's datum, or above home if the item has no height to go by.
func (r *reviser) heightOf(s station, item Item) *Height {
	datum := AboveHome
	if item.Height != nil && (item.Kind != Land || item.Height.Datum == AboveGround) {
		datum = item.Height.Datum
	} else if before := r.previous.Height; r.Vehicle.Autopilot == flight.DJI && before != nil && before.Datum == AboveSea {
		// A DJI wayline has one datum for all its waypoints.
		datum = AboveSea
	}
	datumM, err := r.datumAt(datum, *s.moved())
	if err != nil {
		datum, datumM = AboveHome, r.homeAltM
	}
	// A height of exactly 0 would be read as "as high as now".
	return &Height{cmp.Or(flight.Round(s.altM+s.offset.Z-datumM, 2), 0.01), datum}
}

// setSpeedFor adds a speed command if the way to a station needs another speed than the one in force.
// A return does not fly at the mission's speed, so waypoints that stand in for one always need it.
func (r *reviser) setSpeedFor(s station) {
	wantedMPS := flight.Round(s.aimedMPS*min(s.slowing, 1), 2)
	isReturn := s.step < len(r.steps) && r.mission.Items[r.steps[s.step]].Kind == Return
	isOwn := math.Abs(wantedMPS-s.aimedMPS) < 0.05 && !isReturn
	if wantedMPS == 0 || wantedMPS == r.speedMPS || isOwn && r.speedMPS == 0 {
		return
	}
	r.out = append(r.out, r.speedCommand(wantedMPS))
	if r.speedMPS = wantedMPS; isOwn {
		r.speedMPS = 0
	}
}

func (r *reviser) speedCommand(speedMPS float64) Revised {
	kind := Airspeed
	if r.Vehicle.Airframe == flight.Multirotor {
		kind = GroundSpeed
	}
	return Revised{Item: Item{Kind: SetSpeed, SpeedMPS: speedMPS, SpeedKind: kind}, Original: Added}
}

// stateOwnSpeed writes down the speed that was given for the vehicle, if the mission starts without one.
func (r *reviser) stateOwnSpeed(byStep [][]Revised) {
	for step, index := range r.steps {
		switch item := r.mission.Items[index]; {
		case r.Vehicle.CruiseSpeedMPS == 0, item.Kind == SetSpeed && item.SpeedKind <= Airspeed:
			return
		case item.moves() && item.Kind != TakeOff && r.cruisesIn(step):
			byStep[step] = slices.Insert(byStep[step], 0, r.speedCommand(r.Vehicle.CruiseSpeedMPS))
			return
		}
	}
}

// cruisesIn reports whether a step starts in the mode that the vehicle's own speed is for: a VTOL's is on the wing.
func (r *reviser) cruisesIn(step int) bool {
	first := slices.IndexFunc(r.line[1:], func(p point) bool { return p.step == step })
	return r.Vehicle.Airframe != flight.VTOL || first >= 0 && r.line[1+first].onWing
}
