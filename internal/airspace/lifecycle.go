package airspace

import (
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// RouteFilter narrows a list of routes. An empty field matches all.
type RouteFilter struct {
	Project string
	// States are matched as they stand at Now.
	States []State
	Now    time.Time
}

// RouteList is a page of routes.
type RouteList struct {
	Routes []Route `json:"routes"`
	Cursor string  `json:"cursor,omitempty"`
}

// Route returns one of the project's routes.
func (s *Service) Route(ctx context.Context, caller scope.Caller, routeID string) (Route, error) {
	if err := caller.Require(scope.Read); err != nil {
		return Route{}, err
	}
	record, err := s.Store.Route(ctx, caller.Tenant, routeID)
	if err != nil {
		return Route{}, err
	}
	if record == nil || !sees(caller, record.Project) {
		return Route{}, fault.Missing("route %q", routeID)
	}
	return record.at(s.Now()).reply(), nil
}

// Routes lists the project's own routes in some states, or in any.
func (s *Service) Routes(ctx context.Context, caller scope.Caller, states []State, page Page) (RouteList, error) {
	if err := caller.Require(scope.Read); err != nil {
		return RouteList{}, err
	}
	for _, state := range states {
		if !slices.Contains([]State{Planned, Committed, Active, Completed, Cancelled, Expired}, state) {
			return RouteList{}, fault.Field("state", "must be planned, committed, active, completed, cancelled or expired")
		}
	}
	now := s.Now()
	records, more, err := s.Store.Routes(ctx, caller.Tenant, RouteFilter{Project: caller.Project, States: states, Now: now}, page)
	return listOf(records, now, more), err
}

// listOf leaves out the tokens, which are for whoever asks for one route.
func listOf(records []RouteRecord, now time.Time, more bool) RouteList {
	var list RouteList
	for _, record := range records {
		record.Token = ""
		list.Routes = append(list.Routes, record.at(now).reply())
	}
	list.Cursor = nextCursor(list.Routes, more, func(r Route) string { return r.RouteID })
	return list
}

// Activate says that the vehicle is taking off. From then on only Complete frees its airspace.
// It is refused if a zone has closed part of the route since it was proved.
func (s *Service) Activate(ctx context.Context, caller scope.Caller, key, routeID string) (Route, error) {
	return s.changeState(ctx, caller, key, routeID, transition{verb: "activate", from: []State{Committed}, to: Active, eventType: "route.activated"})
}

// Complete says that the vehicle has landed, and frees what it had not yet used.
func (s *Service) Complete(ctx context.Context, caller scope.Caller, key, routeID string) (Route, error) {
	return s.changeState(ctx, caller, key, routeID, transition{verb: "complete", from: []State{Active}, to: Completed, eventType: "route.completed"})
}

// Cancellation says why a route is given up.
type Cancellation struct {
	Reason string `json:"reason,omitempty" doc:"Kept with the route, as cancel_reason."`
}

// Cancel gives up a route that is not being flown. A booking's token still verifies, so its vehicle
// is sent a revocation.
func (s *Service) Cancel(ctx context.Context, caller scope.Caller, key, routeID string, request Cancellation) (_ Route, err error) {
	t := transition{verb: "cancel", from: []State{Planned, Committed}, to: Cancelled, eventType: "route.cancelled"}
	if t.reason, err = wire.OptionalLabel("reason", request.Reason, maxReasonBytes); err != nil {
		return Route{}, err
	}
	return s.changeState(ctx, caller, key, routeID, t)
}

type transition struct {
	verb      string
	from      []State
	to        State
	eventType string
	reason    string
}

func (s *Service) changeState(ctx context.Context, caller scope.Caller, key, routeID string, t transition) (Route, error) {
	call, err := beginWrite(caller, scope.Fly, key, "routes."+t.verb, routeID, t.reason)
	if err != nil {
		return Route{}, err
	}
	return write(ctx, s, call, func(tx Tx) (Route, error) {
		record, err := s.ownRoute(ctx, tx, caller, routeID, t.verb, t.from...)
		if err == nil && t.to == Active {
			err = s.recheckZones(ctx, tx, caller.Tenant, record)
		}
		if err != nil {
			return Route{}, err
		}
		route, booked := record.next(s.Now()), record.State != Planned
		route.State, route.Overdue, route.CancelReason = t.to, false, t.reason

		moved := routeEvent(caller, t.eventType, route)
		if booked && t.to != Active {
			tx.LeaveCorridors(caller.Tenant, record)
		}
		if booked && t.to == Cancelled {
			revocation := newCommand(Revoke, route)
			route.CommandID, moved.Facts["command_id"] = revocation.ID, revocation.ID
			if err := tx.PutCommand(revocation, moved); err != nil {
				return Route{}, err
			}
		}
		return route.reply(), tx.PutRoute(route, moved)
	})
}

// recheckZones judges what is still to be flown against the zones as they are now. The other rules
// cannot have changed for the worse, since later routes and corridors had to make room for this one.
func (s *Service) recheckZones(ctx context.Context, tx Tx, tenant string, record RouteRecord) error {
	structures, err := tx.StructuresIn(ctx, tenant, record.Tiles)
	if err != nil {
		return err
	}
	inForce, err := tx.Policy(ctx, tenant)
	if err != nil {
		return err
	}
	ground := lazyTerrain(ctx, tx, tenant)
	result := rules.JudgeOne(rules.Geozones, rules.Case{
		Policy: inForce.Policy,
		Terms:  rules.Terms{Project: record.Project, Ground: record.Ground, ProvedFrom: s.Now()},
		Flight: record.Flight,
		Sky:    rules.Sky{Structures: structures, Terrain: ground},
	})
	if err := ground.Err(); err != nil {
		return err
	}
	if result.Status != rules.Failed {
		return nil
	}
	return fault.New(fault.Conflict, "zone_closed",
		"cannot activate the route: it now %s; cancel it and plan another, or ask an admin to authorise the project", result.Detail).
		With("witnesses", result.Locations)
}

// ownRoute reads a route that the caller's project is about to change, if its state allows that.
func (s *Service) ownRoute(ctx context.Context, from RouteReader, caller scope.Caller, routeID, verb string, allowed ...State) (RouteRecord, error) {
	record, err := from.Route(ctx, caller.Tenant, routeID)
	if err != nil {
		return RouteRecord{}, err
	}
	if record == nil || record.Project != caller.Project {
		return RouteRecord{}, fault.Missing("route %q", routeID)
	}
	current := record.at(s.Now())
	if state := current.State; !slices.Contains(allowed, state) {
		return RouteRecord{}, fault.New(fault.Conflict, "wrong_state", "cannot %s a route that is %s; %s", verb, state, nextSteps[state]).
			With("state", state)
	}
	return current, nil
}

var nextSteps = map[State]string{
	Planned:   "it can be committed or cancelled",
	Committed: "it can be activated, extended or cancelled",
	Active:    "extend it, or complete it once the vehicle has landed",
	Completed: "plan a new one",
	Cancelled: "plan a new one",
	Expired:   "plan a new one",
}
