package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
)

func memoryRoutes() []Route {
	return []Route{{
		Method: http.MethodPost, Path: "/v1/recall", Function: FunctionRecall, Role: scope.Read,
		Summary: "Search, get or list chunks, claims, conflicts and history",
		Handler: exchange(func(ctx context.Context, c *Call, request memory.RecallRequest) (memory.Result, error) {
			return c.Memory.Recall(ctx, c.Caller, request)
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/remember", Function: FunctionRemember,
		Summary: "Record or change a claim (the write role), or resolve a conflict (review)",
		Handler: exchange(func(ctx context.Context, c *Call, request memory.RememberRequest) (memory.Result, error) {
			return c.Memory.Remember(ctx, c.Caller, request)
		}),
	}}
}
