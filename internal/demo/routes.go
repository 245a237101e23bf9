package demo

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/demo/broker"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/server/router"
	"github.com/fleetline/fleetline/internal/store"
)

// Mount adds the demo's routes to the route table of services, and puts its brokers in front of plans and commits.
func Mount(services *api.Services, db *store.DB) {
	services.Routes = append(services.Routes, newService(services, db).routes()...)
	broker.Mount(services, db)
}

// RouteTable returns the whole route table with the demo mounted. It is for reading, and cannot serve.
func RouteTable() []router.Route {
	services := new(api.Services)
	services.Routes = api.Routes(services)
	Mount(services, nil)
	return services.Routes
}

func (s *service) routes() []router.Route {
	setBroker := func(state broker.State) router.Handler {
		return router.JSON(func(ctx context.Context, c *router.Call, request BrokerRequest) (BrokerReply, error) {
			return s.setBroker(ctx, c.Caller, c.IdempotencyKey, request, state)
		})
	}
	return []router.Route{{
		Method: http.MethodGet, Path: "/v1/scenario", Function: api.FunctionGeneral, Role: scope.Read,
		Summary: "Describe the demo's invented scene and its last race",
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (Scenario, error) { return s.scenario(ctx, c.Caller) }),
	}, {
		Method: http.MethodGet, Path: "/v1/regions", Function: api.FunctionGeneral, Role: scope.Read,
		Summary: "List the demo's regions and the state of their brokers",
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (Regions, error) { return s.regions(ctx, c.Caller) }),
	}, {
		Method: http.MethodPost, Path: "/v1/demo/race", Function: api.FunctionCommit, Role: scope.Admin, Idempotent: true,
		Summary: "Commit two demo flights to the same point at the same moment",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, request RaceRequest) (Race, error) {
			return s.race(ctx, c.Caller, c.IdempotencyKey, request)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/demo/reset", Function: api.FunctionCommit, Role: scope.Admin, Idempotent: true,
		Summary: "Cancel the demo race's routes and recover every broker",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, _ router.NoFields) (ResetReply, error) {
			return s.reset(ctx, c.Caller, c.IdempotencyKey)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/demo/broker-failure", Function: api.FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Make a demo region's broker refuse plans and commits",
		Handler: setBroker(broker.Failed),
	}, {
		Method: http.MethodPost, Path: "/v1/demo/broker-recover", Function: api.FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Bring a demo region's broker back",
		Handler: setBroker(broker.Healthy),
	}}
}
