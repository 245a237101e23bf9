package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/router"
)

func (s *Services) vehicleRoutes() []router.Route {
	return []router.Route{{
		Method: http.MethodPost, Path: "/v1/vehicles", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "Add or change the profile of one of the project's vehicles",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, request airspace.VehicleRequest) (airspace.VehicleSaved, error) {
			return s.Airspace.SaveVehicle(ctx, c.Caller, c.IdempotencyKey, request)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/vehicles", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the project's vehicle profiles", Query: pageParameters,
		Handler: paged(func(ctx context.Context, c *router.Call, page airspace.Page) (airspace.VehicleList, error) {
			return s.Airspace.Vehicles(ctx, c.Caller, page)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/vehicles/{id}", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Show a vehicle's profile",
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (airspace.VehicleProfile, error) {
			return s.Airspace.Vehicle(ctx, c.Caller, c.ID())
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/vehicles/{id}/remove", Function: FunctionGeneral, Role: scope.Fly, Idempotent: true,
		Summary: "Forget a vehicle's profile",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, _ router.NoFields) (airspace.Removed, error) {
			return s.Airspace.RemoveVehicle(ctx, c.Caller, c.IdempotencyKey, c.ID())
		}),
	}}
}
