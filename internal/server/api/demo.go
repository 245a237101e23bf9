package api

import (
	"context"
	"net/http"
	"sync"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

func demoRoutes() []Route {
	setBroker := func(state demo.BrokerState) Handler {
		return exchange(func(ctx context.Context, c *Call, request demo.BrokerRequest) (demo.BrokerReply, error) {
			return c.Demo.SetBroker(ctx, c.Caller, c.IdempotencyKey, request, state)
		})
	}
	return []Route{{
		Method: http.MethodGet, Path: "/v1/scenario", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Describe the demo's invented scene and its last race",
		Handler: answer(func(ctx context.Context, c *Call) (demo.Scenario, error) { return c.Demo.Scenario(ctx, c.Caller) }),
	}, {
		Method: http.MethodGet, Path: "/v1/regions", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the demo's regions and the state of their brokers",
		Handler: answer(func(ctx context.Context, c *Call) (demo.Regions, error) { return c.Demo.Regions(ctx, c.Caller) }),
	}, {
		Method: http.MethodPost, Path: "/v1/demo/race", Function: FunctionCommit, Role: scope.Admin, Idempotent: true,
		Summary: "Commit two demo flights to the same point at the same moment",
		Handler: exchange(func(ctx context.Context, c *Call, request demo.RaceRequest) (demo.Race, error) {
			return c.Demo.Race(ctx, c.Caller, c.IdempotencyKey, request)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/demo/reset", Function: FunctionCommit, Role: scope.Admin, Idempotent: true,
		Summary: "Cancel the demo race's routes and recover every broker",
		Handler: exchange(func(ctx context.Context, c *Call, _ nothing) (demo.ResetReply, error) {
			return c.Demo.Reset(ctx, c.Caller, c.IdempotencyKey)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/demo/broker-failure", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Make a demo region's broker refuse plans and commits",
		Handler: setBroker(demo.Failed),
	}, {
		Method: http.MethodPost, Path: "/v1/demo/broker-recover", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Bring a demo region's broker back",
		Handler: setBroker(demo.Healthy),
	}}
}

var brokerParameter = []Parameter{{"broker", "In the demo tenant, the region whose broker takes the request. The route's own by default."}}

// throughBroker makes a change to a stored route fail while the demo broker that it is addressed to is down.
func (h Handler) throughBroker() Handler {
	serve := h.serve
	h.serve = func(ctx context.Context, c *Call) error {
		regionOfRoute := func() (string, error) {
			// Whoever may change a route may know its region.
			owner := c.Caller
			owner.Roles = []scope.Role{scope.Read}
			route, err := c.Airspace.Route(ctx, owner, c.ID())
			return route.Region, err
		}
		if err := c.Demo.Admit(ctx, c.Caller, c.Query("broker"), regionOfRoute); err != nil {
			return err
		}
		return serve(ctx, c)
	}
	return h
}

// castMember keys the demo agent that an in-process request is made as. No request from outside can carry one.
type castMember struct{}

// DemoCast lets the demo call the route table as the demo tenant's agents, whose roles are checked as anyone's.
// They have no keys, so there are none to store or leak.
func (s *Services) DemoCast() demo.Cast {
	routes := sync.OnceValue(func() http.Handler { return NewHandler(s, Routes()) })
	return func(project, agent string, roles ...scope.Role) client.Client {
		member := scope.Caller{Tenant: scope.DemoTenant, Project: project, Agent: agent, Roles: roles}
		return client.InProcess(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			routes().ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), castMember{}, member)))
		}), "")
	}
}
