package broker

import (
	"context"
	"slices"
	"strings"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/server/api"
	"github.com/fleetline/fleetline/internal/server/router"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/demodb"
)

// regionFinder returns the region of the route that a request is about.
type regionFinder func(context.Context, *router.Call) (string, error)

// Mount makes the demo tenant's plans, commits and extensions fail while their broker is down.
// Requests from other tenants run none of this package's code.
func Mount(services *api.Services, db *store.DB) {
	ofStoredRoute := func(ctx context.Context, c *router.Call) (string, error) {
		// A caller who may change a route may know its region, even without the read role.
		reader := c.Caller
		reader.Roles = []scope.Role{scope.Read}
		route, err := services.Airspace.Route(ctx, reader, c.ID())
		return route.Region, err
	}
	for pattern, regionOf := range map[string]regionFinder{
		"POST /v1/routes/plan":        regionInBody,
		"POST /v1/routes/{id}/commit": ofStoredRoute,
		"POST /v1/routes/{id}/extend": ofStoredRoute,
	} {
		route := &services.Routes[slices.IndexFunc(services.Routes, func(r router.Route) bool { return r.Pattern() == pattern })]
		route.Query = append(slices.Clip(route.Query), router.Parameter{
			Name: "broker", Description: "In the demo tenant, the region whose broker takes the request. The route's own by default.",
		})
		route.TenantChecks = map[string]func(context.Context, *router.Call) error{
			scope.DemoTenant: func(ctx context.Context, c *router.Call) error {
				return refuseIfFailed(ctx, c, demodb.Store{DB: db}, regionOf)
			},
		}
	}
}

func regionInBody(_ context.Context, c *router.Call) (string, error) {
	body, err := c.Body()
	if err != nil {
		return "", err
	}
	var request struct {
		Region string `json:"region"`
	}
	_ = wire.Unmarshal(body, &request) // the route's handler reports a body that cannot be decoded
	return request.Region, nil
}

// refuseIfFailed checks the broker that ?broker= names, or else the one of the route's region.
func refuseIfFailed(ctx context.Context, c *router.Call, storage demodb.Store, regionOf regionFinder) error {
	region := c.Query("broker")
	if region != "" {
		if err := CheckRegion("broker", region); err != nil {
			return err
		}
	}
	brokers, err := All(ctx, storage)
	if err != nil {
		return err
	}
	byState := map[State][]string{}
	for _, broker := range brokers {
		byState[broker.State] = append(byState[broker.State], broker.Region)
	}
	if region == "" && len(byState[Failed]) > 0 {
		if region, err = regionOf(ctx, c); err != nil {
			return err
		}
	}
	if !slices.Contains(byState[Failed], region) {
		return nil
	}
	survivors := byState[Healthy]
	remedy := "so has every other; recover one with POST /v1/demo/broker-recover"
	if len(survivors) > 0 {
		remedy = "send the request through " + strings.Join(survivors, " or ") + ", as in ?broker=" + survivors[0]
	}
	return fault.New(fault.Unavailable, CodeUnavailable, "the broker of %s has failed: %s", region, remedy).With("survivors", survivors)
}
