package airspace

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// proposal is a route that is ready to be judged: a new one, a stored plan, or an extension.
type proposal struct {
	// base is the version that this builds on. A new route's is 0.
	base   RouteRecord
	filing Filing
	// booked is the part of the trajectory that an extension leaves as it is, and open the part
	// that maneuvers may change.
	booked, open []flight.Waypoint
	// filed is all of it, with no new maneuver.
	filed flight.Flight
	terms rules.Terms
	// usual gives what the filed route would hold under the default separation, or nil if that is too much.
	usual func() []geometry.CellSlot
}

// withUsualHolds completes a proposal. The holds are worked out once, however many attempts ask for them.
func (p proposal) withUsualHolds() proposal {
	if p.usual == nil {
		p.usual = sync.OnceValue(func() []geometry.CellSlot {
			holds, _ := p.holds(p.filed, policy.Default())
			return holds
		})
	}
	return p
}

func newProposal(base RouteRecord, filing Filing, booked, open []flight.Waypoint) (p proposal, err error) {
	p = proposal{
		base: base, filing: filing, booked: booked, open: open,
		filed: flight.Flight{UncertaintyMS: flight.Milliseconds(filing.TimeUncertaintyS)},
		terms: rules.Terms{Project: base.Route.Project, Vehicle: filing.Vehicle, Ground: filing.Ground},
	}
	if len(open) == 0 {
		if p.filed.Prisms, err = flight.PrismsOf(filing.Volumes); err != nil {
			return p, err
		}
		return p, p.filed.CheckSize()
	}
	p.filed.Path = flight.PathThrough(slices.Concat(booked, open))
	p.terms.FiledTopSpeedMPS = max(flight.PathThrough(filing.Filed).TopSpeedMPS(), flight.PathThrough(open).TopSpeedMPS())
	p.terms.FiledLowestAltM = slices.MinFunc(filing.Filed, func(a, b flight.Waypoint) int { return cmp.Compare(a.AltM, b.AltM) }).AltM
	return p, p.filed.CheckSize()
}

func (p proposal) extends() bool {
	return !p.terms.ProvedFrom.IsZero()
}

// holds lists the cell-slots that a flight of this route needs.
func (p proposal) holds(f flight.Flight, under policy.Policy) ([]geometry.CellSlot, error) {
	holds, within := p.around(f, flight.Reach{HorizontalM: under.HorizontalSeparationM}, flight.MaxHolds)
	if !within {
		return nil, flight.TooLarge("the route would hold more than %d cell-minutes of about 0.3 km² each", flight.MaxHolds)
	}
	return holds, nil
}

func (p proposal) around(f flight.Flight, reach flight.Reach, limit int) ([]geometry.CellSlot, bool) {
	return p.terms.Ahead(f).Holds(p.terms.Project, p.filing.Vehicle.ID, reach, limit)
}

// checkDeparture refuses a departure outside the policy's window. An extension departs where the
// booking ends.
func (p proposal) checkDeparture(under policy.Policy, now time.Time) error {
	field, departure := "waypoints[0].time", flight.Time(p.filed.StartMS())
	if len(p.open) == 0 {
		field = "volumes: the earliest time_start"
	}
	late, horizon := seconds(under.LateDepartureS), seconds(under.BookingHorizonS)
	switch {
	case p.extends():
		return nil
	case now.Sub(departure) > late:
		return fault.Field(field, "is %s, which is over %g minutes ago; leave later (for a file, give --depart)",
			departure.Format(time.RFC3339), late.Minutes())
	case departure.Sub(now) > horizon:
		return fault.Field(field, "is %s, which is over %g days ahead; file it nearer the time", departure.Format(time.RFC3339), horizon.Hours()/24)
	}
	return nil
}

func seconds(s float64) time.Duration {
	return time.Duration(s * float64(time.Second))
}
