package airspace

import (
	"cmp"
	"slices"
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
	// source is the file that a new route came from, if it was sent.
	source *Source
	// fixed is what an extension leaves as it was booked, and open is what maneuvers may change.
	fixed, open space
	// filed is both together, with no new maneuver.
	filed flight.Flight
	terms rules.Terms
	// defaultHolds are what filed needs under the default policy, or nil if that is too many.
	defaultHolds []geometry.CellSlot
	// replacing is the type of the event, if this takes the place of a booking and of its receipts.
	replacing string
}

// space is waypoints and volumes that have been checked. Heights are W84.
type space struct {
	waypoints []flight.Waypoint
	volumes   []flight.Volume
}

func (s space) then(later space) space {
	return space{slices.Concat(s.waypoints, later.waypoints), slices.Concat(s.volumes, later.volumes)}
}

func (s space) delayed(by time.Duration) space {
	return space{flight.DelayedWaypoints(s.waypoints, by), flight.DelayedVolumes(s.volumes, by)}
}

func (s space) flight(uncertaintyS float64) (flight.Flight, error) {
	prisms, err := flight.PrismsOf(s.volumes)
	return flight.New(s.waypoints, prisms, uncertaintyS), err
}

// newProposal proposes a route that has not been booked yet.
func newProposal(base RouteRecord, filing Filing) (proposal, error) {
	return proposal{base: base, filing: filing, open: space{filing.Filed, filing.FiledVolumes}}.placed()
}

// placed works out the geometry, the terms and the holds.
func (p proposal) placed() (_ proposal, err error) {
	if p, err = p.withTerms(); err != nil {
		return p, err
	}
	return p.withHolds(), nil
}

func (p proposal) withTerms() (_ proposal, err error) {
	filing := p.filing
	p.terms.Project, p.terms.Ground, p.terms.Weather = p.base.Project, filing.Ground, filing.Weather
	if p.terms.Fence, err = flight.FenceOf(filing.Fence); err != nil {
		return p, err
	}
	if p.filed, err = p.fixed.then(p.open).flight(filing.TimeUncertaintyS); err != nil {
		return p, err
	}
	if err := p.filed.CheckSize(); err != nil {
		return p, err
	}
	if len(filing.Filed) > 0 {
		p.terms.FiledTopSpeedMPS = p.filed.Path.TopSpeedMPS()
		p.terms.FiledLowestAltM = slices.MinFunc(filing.Filed, func(a, b flight.Waypoint) int { return cmp.Compare(a.AltM, b.AltM) }).AltM
	}
	return p, nil
}

func (p proposal) withHolds() proposal {
	p.defaultHolds, _ = p.holdsFor(p.filed, policy.Default())
	return p
}

func (p proposal) extends() bool {
	return !p.terms.ProvedFrom.IsZero()
}

// holdsFor lists the cell-slots that a flight of this route needs.
func (p proposal) holdsFor(f flight.Flight, under policy.Policy) ([]geometry.CellSlot, error) {
	holds, within := p.around(f, flight.Reach{HorizontalM: under.ReachM()}, flight.MaxHolds)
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
	if p.filed.Path == nil || p.filed.Path.StartMS() > p.filed.StartMS() {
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
