package api

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

const (
	defaultPageSize = 200
	maxPageSize     = 1000
	// maxRouteBytes holds the most waypoints that a route may have, however they are spaced out.
	maxRouteBytes = 2 << 20
)

var pageParameters = []Parameter{
	{"cursor", "From the page before."},
	{"limit", "From 1 to 1000; 200 unless given."},
}

// nothing is the body of a POST that says all in its path.
type nothing struct{}

func airspaceRoutes() []Route {
	return slices.Concat(flightRoutes(), replayRoutes(), structureRoutes(), episodeRoutes())
}

func flightRoutes() []Route {
	return []Route{{
		Method: http.MethodPost, Path: "/v1/routes/plan", Function: FunctionPlan, Role: scope.Fly, Idempotent: true,
		Summary: "Plan a route, and commit it if asked to", Query: brokerParameter, MaxBodyBytes: maxRouteBytes,
		Handler: exchange(func(ctx context.Context, c *Call, request airspace.PlanRequest) (airspace.Route, error) {
			if err := c.Demo.Admit(ctx, c.Caller, c.Query("broker"), func() (string, error) { return request.Region, nil }); err != nil {
				return airspace.Route{}, err
			}
			return c.Airspace.Plan(ctx, c.Caller, c.IdempotencyKey, request)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/routes/{id}/commit", Function: FunctionCommit, Role: scope.Fly, Idempotent: true,
		Summary: "Prove a planned route afresh and book it", Query: brokerParameter,
		Handler: onRoute((*airspace.Service).Commit).throughBroker(),
	}, {
		Method: http.MethodPost, Path: "/v1/routes/{id}/extend", Function: FunctionCommit, Role: scope.Fly, Idempotent: true,
		Summary: "Lengthen a booking, with a receipt of its own", Query: brokerParameter, MaxBodyBytes: maxRouteBytes,
		Handler: exchange(func(ctx context.Context, c *Call, request airspace.ExtendRequest) (airspace.Route, error) {
			return c.Airspace.Extend(ctx, c.Caller, c.IdempotencyKey, c.ID(), request)
		}).throughBroker(),
	}, {
		Method: http.MethodPost, Path: "/v1/routes/{id}/activate", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "Say that the vehicle is taking off, unless a zone has closed its route",
		Handler: onRoute((*airspace.Service).Activate),
	}, {
		Method: http.MethodPost, Path: "/v1/routes/{id}/complete", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "Say that the vehicle has landed",
		Handler: onRoute((*airspace.Service).Complete),
	}, {
		Method: http.MethodPost, Path: "/v1/routes/{id}/cancel", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "Give up a route that is not being flown",
		Handler: exchange(func(ctx context.Context, c *Call, request airspace.Cancellation) (airspace.Route, error) {
			return c.Airspace.Cancel(ctx, c.Caller, c.IdempotencyKey, c.ID(), request)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/routes/{id}/outcome", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "Report how a maneuver went, which files an episode",
		Handler: exchange(func(ctx context.Context, c *Call, outcome airspace.Outcome) (airspace.Route, error) {
			return c.Airspace.ReportOutcome(ctx, c.Caller, c.IdempotencyKey, c.ID(), outcome)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/routes/{id}", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Show a route",
		Handler: answer(func(ctx context.Context, c *Call) (airspace.Route, error) {
			return c.Airspace.Route(ctx, c.Caller, c.ID())
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/routes", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the project's routes",
		Query:   append([]Parameter{{"state", "One state, or several with commas between."}}, pageParameters...),
		Handler: paged(func(ctx context.Context, c *Call, page airspace.Page) (airspace.RouteList, error) {
			var states []airspace.State
			for state := range strings.FieldsFuncSeq(c.Query("state"), func(r rune) bool { return r == ',' }) {
				states = append(states, airspace.State(state))
			}
			return c.Airspace.Routes(ctx, c.Caller, states, page)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/commands", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the commands for the project's vehicles",
		Query:   append([]Parameter{{"state", "pending or delivered."}}, pageParameters...),
		Handler: paged(func(ctx context.Context, c *Call, page airspace.Page) (airspace.CommandList, error) {
			return c.Airspace.Commands(ctx, c.Caller, airspace.CommandState(c.Query("state")), page)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/commands/{id}/acknowledge", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "Say that a command has reached its vehicle",
		Handler: exchange(func(ctx context.Context, c *Call, _ nothing) (airspace.Acknowledged, error) {
			return c.Airspace.Acknowledge(ctx, c.Caller, c.IdempotencyKey, c.ID())
		}),
	}}
}

func replayRoutes() []Route {
	return []Route{{
		Method: http.MethodGet, Path: "/v1/world", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Show the sky, now or as it was",
		Query:   append([]Parameter{{"as_of", "A time, a ledger position or a receipt id."}}, pageParameters...),
		Handler: paged(func(ctx context.Context, c *Call, page airspace.Page) (airspace.World, error) {
			return c.Airspace.World(ctx, c.Caller, c.Query("as_of"), page)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/policy", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Show the safety policy in force",
		Handler: answer(func(ctx context.Context, c *Call) (airspace.PolicyInForce, error) {
			return c.Airspace.Policy(ctx, c.Caller)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/receipts/{id}", Function: FunctionReceipts, Role: scope.Read,
		Summary: "Fetch a signed receipt",
		Handler: answer(func(ctx context.Context, c *Call) (receipt.Reply, error) {
			return c.Airspace.Receipt(ctx, c.Caller, c.ID())
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/receipts/{id}/export", Function: FunctionReceipts, Role: scope.Audit,
		Summary: "Export a receipt with the evidence to prove it again offline",
		Handler: answer(func(ctx context.Context, c *Call) (receipt.Export, error) {
			return c.Airspace.Export(ctx, c.Caller, c.ID())
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/receipts/{id}/separation", Function: FunctionReceipts, Role: scope.Read,
		Summary: "Chart a receipt's separation over time",
		Handler: answer(func(ctx context.Context, c *Call) (airspace.Profile, error) {
			return c.Airspace.Profile(ctx, c.Caller, c.ID())
		}),
	}}
}

// onRoute serves an operation that needs only a route's id.
func onRoute(operation func(*airspace.Service, context.Context, scope.Caller, string, string) (airspace.Route, error)) Handler {
	return exchange(func(ctx context.Context, c *Call, _ nothing) (airspace.Route, error) {
		return operation(c.Airspace, ctx, c.Caller, c.IdempotencyKey, c.ID())
	})
}

// paged serves one page of a list.
func paged[Out any](serve func(context.Context, *Call, airspace.Page) (Out, error)) Handler {
	return answer(func(ctx context.Context, c *Call) (reply Out, err error) {
		limit, err := c.QueryInt("limit", defaultPageSize, 1, maxPageSize)
		if err != nil {
			return reply, err
		}
		return serve(ctx, c, airspace.Page{Cursor: c.Query("cursor"), Limit: limit})
	})
}
