package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/trust"
)

func keyRoutes() []Route {
	return []Route{{
		Method: http.MethodPost, Path: "/v1/keys", Function: FunctionGeneral, Role: scope.Admin,
		Summary: "Issue a key, creating its project if that is new",
		Handler: exchange(func(ctx context.Context, c *Call, request trust.KeyRequest) (trust.IssuedKey, error) {
			return c.Keys.Create(ctx, c.Caller, request)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/me", Function: FunctionGeneral,
		Summary: "Show the caller's tenant, project, agent and roles",
		Handler: answer(func(_ context.Context, c *Call) (scope.Caller, error) { return c.Caller, nil }),
	}}
}
