package airspace

import (
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Priority says whether other bookings give way to a flight.
type Priority string

// Emergency is the only priority. An ordinary flight has none.
const Emergency Priority = "emergency"

func (f Filing) checkPriority(caller scope.Caller) error {
	if f.Priority == Emergency {
		return caller.Require(scope.Emergency)
	}
	return nil
}

// withPriority lets an emergency that is not clear go ahead of the bookings in its way. judge must decide
// the same proposal again, in the sky that it is given. The emergency goes round them all the same
// if that costs it no more than a maneuver may.
func (d *decision) withPriority(ctx context.Context, from Reader, caller scope.Caller, judge func(Reader) (*decision, error)) (*decision, error) {
	isClear := d.chosen.proof.Safe() && d.chosen.maneuver == nil && d.chosen.adjustment == nil
	if isClear || d.filing.Priority != Emergency || !caller.Has(scope.Emergency) {
		return d, nil
	}
	sky := emergencySky{Reader: from, now: d.now, routes: map[string]RouteRecord{}}
	ahead, err := judge(sky)
	switch {
	case err != nil:
		return nil, err
	case d.chosen.proof.Safe() && (!ahead.chosen.proof.Safe() ||
		d.chosen.flight.EndMS() <= ahead.chosen.flight.EndMS()+flight.Milliseconds(d.policy().MaxDelayS)):
		return d, nil
	case !ahead.chosen.proof.Safe():
		return ahead, nil
	}
	return ahead, ahead.choosePreempted(ctx, sky)
}

// emergencySky is the sky without the bookings that would give way to an emergency.
type emergencySky struct {
	Reader
	now time.Time
	// routes has those that have been read so far.
	routes map[string]RouteRecord
}

func (e emergencySky) Surroundings(ctx context.Context, tenant string, query SkyQuery) (Surroundings, error) {
	seen, err := e.Reader.Surroundings(ctx, tenant, query)
	if err != nil {
		return seen, err
	}
	ids := slices.Concat(seen.CorridorUsers...)
	for _, neighbour := range seen.Neighbours {
		ids = append(ids, neighbour.RouteID)
	}
	movable, err := e.movable(ctx, tenant, ids)
	return seen.without(movable), err
}

// movable keeps the routes that have not taken off, and are no emergencies themselves.
func (e emergencySky) movable(ctx context.Context, tenant string, ids []string) (movable []string, err error) {
	for _, id := range ids {
		route, known := e.routes[id]
		if !known {
			found, err := e.Route(ctx, tenant, id)
			if err != nil {
				return nil, err
			}
			route = valueOr(found, RouteRecord{}).at(e.now)
			e.routes[id] = route
		}
		if (route.State == Expired || route.State == Committed && route.Priority != Emergency) && !slices.Contains(movable, id) {
			movable = append(movable, id)
		}
	}
	return movable, nil
}

// without is the sky once some routes have left it.
func (s Surroundings) without(ids []string) Surroundings {
	s.Neighbours = slices.DeleteFunc(slices.Clone(s.Neighbours), func(n rules.Neighbour) bool { return slices.Contains(ids, n.RouteID) })
	s.CorridorUse = slices.Clone(s.CorridorUse)
	for i, users := range s.CorridorUsers {
		for _, id := range users {
			if slices.Contains(ids, id) {
				s.CorridorUse[i].Used--
			}
		}
	}
	return s
}

// choosePreempted finds the bookings that the chosen flight displaces, and proves it against all the rest.
func (d *decision) choosePreempted(ctx context.Context, sky emergencySky) error {
	whole, err := d.look(ctx, sky.Reader, d.holds)
	if err != nil {
		return err
	}
	proofWithout := func(ids ...[]string) rules.Proof {
		d.surroundings = whole.without(slices.Concat(ids...))
		return d.judge(d.chosen).proof
	}
	var met []string
	for _, b := range barriersOf(proofWithout().Failures()) {
		if b.at.RouteID != "" {
			met = append(met, b.at.RouteID)
		}
	}
	displaced, err := sky.movable(ctx, d.tenant, met)
	if err != nil {
		return err
	}
	// In a full corridor, those who booked first keep their places.
	sharing, err := sky.movable(ctx, d.tenant, slices.Concat(whole.CorridorUsers...))
	if err != nil {
		return err
	}
	for i, id := range sharing {
		if !slices.Contains(displaced, id) && !proofWithout(displaced, sharing[i+1:]).Safe() {
			displaced = append(displaced, id)
		}
	}

	if d.chosen.proof = proofWithout(displaced); !d.chosen.proof.Safe() {
		d.finding.Verdict = Blocked
	}
	d.finding.Safety = d.safety(d.closestApproach())
	for _, id := range displaced {
		d.displaced = append(d.displaced, sky.routes[id])
	}
	return nil
}

// preempts lists the bookings that give way. One that has expired unflown only loses its corridor places.
func (d *decision) preempts() (ids []string) {
	for _, route := range d.displaced {
		if route.State == Committed {
			ids = append(ids, route.ID)
		}
	}
	return ids
}
