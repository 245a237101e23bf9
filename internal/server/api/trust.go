package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/trust"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

func trustRoutes() []Route {
	return []Route{{
		Method: http.MethodGet, Path: "/v1/me", Function: FunctionGeneral,
		Summary: "Show the caller's tenant, project, agent and roles",
		Handler: answer(func(_ context.Context, c *Call) (scope.Caller, error) { return c.Caller, nil }),
	}, {
		Method: http.MethodPost, Path: "/v1/keys", Function: FunctionGeneral, Role: scope.Admin,
		Summary: "Issue a key, creating its project if that is new",
		Handler: exchange(func(ctx context.Context, c *Call, request trust.KeyRequest) (trust.IssuedKey, error) {
			return c.Keys.Create(ctx, c.Caller, request)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/keys", Function: FunctionGeneral, Role: scope.Admin,
		Summary: "List the tenant's keys, without their secrets",
		Query:   []Parameter{{"cursor", "From the previous page."}, {"limit", "1 to 1,000; 100 by default."}},
		Handler: answer(func(ctx context.Context, c *Call) (trust.KeyPage, error) {
			limit, err := c.QueryInt("limit", 100, 1, 1000)
			if err != nil {
				return trust.KeyPage{}, err
			}
			return c.Keys.List(ctx, c.Caller, c.Query("cursor"), limit)
		}),
	}, {
		Method: http.MethodDelete, Path: "/v1/keys/{id}", Function: FunctionGeneral, Role: scope.Admin,
		Summary: "Revoke a key",
		Handler: answer(func(ctx context.Context, c *Call) (trust.Key, error) { return c.Keys.Revoke(ctx, c.Caller, c.ID()) }),
	}, {
		Method: http.MethodGet, Path: "/v1/projects", Function: FunctionGeneral, Role: scope.Admin,
		Summary: "List the tenant's projects",
		Handler: answer(func(ctx context.Context, c *Call) (trust.ProjectList, error) {
			return c.Tenants.Projects(ctx, c.Caller)
		}),
	}, {
		Method: http.MethodPut, Path: "/v1/projects/{id}/publication", Function: FunctionGeneral, Role: scope.Admin,
		Summary: "Let the public page read a project",
		Handler: setPublished(true),
	}, {
		Method: http.MethodDelete, Path: "/v1/projects/{id}/publication", Function: FunctionGeneral, Role: scope.Admin,
		Summary: "Withdraw a project from the public page",
		Handler: setPublished(false),
	}, {
		Method: http.MethodGet, Path: "/v1/rulebook", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Show the rulebook in force and its verified history",
		Handler: answer(func(ctx context.Context, c *Call) (rulebook.Chain, error) {
			return c.Rulebook.Inspect(ctx, c.Caller.Tenant)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/rulebook", Function: FunctionGeneral, Role: scope.Admin, Idempotent: true,
		Summary: "Change the rulebook by a JSON merge patch, until it is bootstrapped",
		Handler: exchange(func(ctx context.Context, c *Call, patch rulebook.Document) (rulebook.Change, error) {
			return c.Rulebook.Change(ctx, c.Caller, c.IdempotencyKey, patch)
		}),
	}}
}

func setPublished(published bool) Handler {
	return answer(func(ctx context.Context, c *Call) (trust.Project, error) {
		return c.Tenants.SetPublished(ctx, c.Caller, c.ID(), published)
	})
}
