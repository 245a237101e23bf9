package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/server/router"
)

// maxZonesBytes holds about 200,000 corners, whose one transaction takes over ten times that in memory.
const maxZonesBytes = 8 << 20

func (s *Services) structureRoutes() []router.Route {
	return []router.Route{{
		Method: http.MethodPost, Path: "/v1/zones", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Add geozones, and report the bookings that they affect", MaxBodyBytes: maxZonesBytes,
		Handler: router.JSON(func(ctx context.Context, c *router.Call, request airspace.ZonesRequest) (airspace.ZonesAdded, error) {
			return s.Airspace.AddZones(ctx, c.Caller, c.IdempotencyKey, request)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/zones", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the geozones", Query: pageParameters,
		Handler: paged(func(ctx context.Context, c *router.Call, page airspace.Page) (airspace.ZoneList, error) {
			return s.Airspace.Zones(ctx, c.Caller, page)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/zones/{id}/authorise", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Let a project fly in a zone, or take that back",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, request airspace.Authorisation) (airspace.Authorised, error) {
			return s.Airspace.Authorise(ctx, c.Caller, c.IdempotencyKey, c.ID(), request)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/zones/{id}/remove", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Remove a geozone",
		Handler: s.removal(rules.Zone),
	}, {
		Method: http.MethodPost, Path: "/v1/corridors", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Add a corridor that admits only so many routes at a time",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, request airspace.CorridorRequest) (airspace.CorridorAdded, error) {
			return s.Airspace.AddCorridor(ctx, c.Caller, c.IdempotencyKey, request)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/corridors", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the corridors", Query: pageParameters,
		Handler: paged(func(ctx context.Context, c *router.Call, page airspace.Page) (airspace.CorridorList, error) {
			return s.Airspace.Corridors(ctx, c.Caller, page)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/corridors/{id}/remove", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Remove a corridor",
		Handler: s.removal(rules.Corridor),
	}, {
		Method: http.MethodPost, Path: "/v1/sites", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Add a site, in which one project's vehicles may fly closer to each other",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, request airspace.SiteRequest) (airspace.SiteAdded, error) {
			return s.Airspace.AddSite(ctx, c.Caller, c.IdempotencyKey, request)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/sites", Function: FunctionGeneral, Role: scope.Read,
		Summary: "List the project's sites", Query: pageParameters,
		Handler: paged(func(ctx context.Context, c *router.Call, page airspace.Page) (airspace.SiteList, error) {
			return s.Airspace.Sites(ctx, c.Caller, page)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/sites/{id}/remove", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Remove a site that no booking relies on",
		Handler: s.removal(rules.Site),
	}}
}

func (s *Services) removal(kind rules.Kind) router.Handler {
	return router.JSON(func(ctx context.Context, c *router.Call, _ router.NoFields) (airspace.Removed, error) {
		return s.Airspace.Remove(ctx, c.Caller, c.IdempotencyKey, kind, c.ID())
	})
}
