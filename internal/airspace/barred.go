package airspace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// repliesAt gives routes as they stand at a time, each with what bars it.
func (s *Service) repliesAt(ctx context.Context, from Reader, tenant string, records []RouteRecord, now time.Time) (routes []Route, err error) {
	var tiles []int64
	for _, record := range records {
		routes = append(routes, record.at(now).reply())
		if record.at(now).isLive() {
			tiles = append(tiles, record.Tiles...)
		}
	}
	if len(tiles) == 0 {
		return routes, nil
	}
	if err := addPositions(ctx, from, tenant, routes, now); err != nil {
		return nil, err
	}
	if s.OnlyPublished {
		for i, record := range records {
			routes[i].BarredBy = record.at(now).warnings()
		}
		return routes, nil
	}
	// Each booking was proved against those before it. So unless the policy has changed, one read of
	// what can come later serves them all: zones, terrain, and flights that have left their bookings.
	slices.Sort(tiles)
	shared, err := from.Surroundings(ctx, tenant, SkyQuery{Tiles: slices.Compact(tiles), Now: now})
	if err != nil {
		return nil, err
	}
	shared.Terrain = lazyTerrain(ctx, from, tenant)
	for i, record := range records {
		if record = record.at(now); !record.isLive() {
			continue
		}
		p, err := record.stillAhead(now)
		if err != nil {
			return nil, err
		}
		d := &decision{proposal: p, tenant: tenant, now: now, surroundings: shared}
		d.surroundings.Neighbours = slices.DeleteFunc(slices.Clone(shared.Neighbours), func(n rules.Neighbour) bool { return n.RouteID == record.ID })
		if !record.Overdue && record.Safety.PolicyVersion != shared.InForce.Version {
			if _, err := d.readWithin(ctx, from, flight.Reach{HorizontalM: d.policy().ReachM()}, flight.MaxHolds); err != nil {
				return nil, err
			}
		}
		routes[i].BarredBy = d.judge(option{flight: p.filed, terms: p.terms}).proof.Failures()
	}
	return routes, shared.Terrain.Err()
}

// stillAhead proposes what a live route has yet to fly. For an overdue one, that is any of it.
func (r RouteRecord) stillAhead(now time.Time) (proposal, error) {
	p, err := r.asFlownFrom(now, 0)
	switch {
	case r.Overdue:
		p.filed, p.terms.Changes, p.terms.Leaving = p.filed.AnywhereAt(now.UnixMilli()), nil, nil
	case r.State == Active:
		p.filed = p.filed.SplitAt(now.UnixMilli())
	}
	return p, err
}

// barrier is one thing that bars a route.
type barrier struct {
	rule rules.Rule
	at   rules.Location
}

func barriersOf(failures []rules.Result) (barriers []barrier) {
	for _, failure := range failures {
		for _, location := range failure.Locations {
			barriers = append(barriers, barrier{failure.Rule, location})
		}
	}
	return barriers
}

// key stands for the barrier in a route's Warned.
func (b barrier) key() string {
	return string(b.rule) + ":" + cmp.Or(b.at.ZoneID, b.at.CorridorID, b.at.RouteID)
}

// warnings are the rules that a live route's operator has been told bar it, with no word of what or where.
func (r RouteRecord) warnings() (failures []rules.Result) {
	for _, key := range r.Warned {
		rule, _, _ := strings.Cut(key, ":")
		if r.isLive() && !slices.ContainsFunc(failures, func(f rules.Result) bool { return f.Rule == rules.Rule(rule) }) {
			failures = append(failures, rules.Result{Rule: rules.Rule(rule), Status: rules.Failed, Detail: "no longer passes this rule"})
		}
	}
	return failures
}

// warn tells a route's operator of the barriers that it has not been told of: one event for each,
// and one command for the vehicle.
func (s *Service) warn(tx Tx, by scope.Caller, record RouteRecord, barriers []barrier) error {
	route := record.next(s.Now())
	command := newCommand(Warn, route)
	var events []event.Event
	for _, b := range barriers {
		if slices.Contains(route.Warned, b.key()) {
			continue
		}
		e := routeEvent(by, "route.affected", route)
		e.Facts["rule"], e.Facts["command_id"] = b.rule, command.ID
		for name, id := range map[string]string{"zone_id": b.at.ZoneID, "corridor_id": b.at.CorridorID, "other_route_id": b.at.RouteID} {
			if id != "" {
				e.Facts[name] = id
			}
		}
		route.Warned, events = append(slices.Clip(route.Warned), b.key()), append(events, e)
	}
	if len(events) == 0 {
		return nil
	}
	route.CommandID = command.ID
	err := cmp.Or(tx.PutCommand(command, events[0]), tx.PutRoute(route, events[0]))
	for _, e := range events[1:] {
		err = cmp.Or(err, tx.Append(e))
	}
	return err
}
