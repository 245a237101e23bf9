package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/server/router"
)

func (s *Services) memoryRoutes() []router.Route {
	return []router.Route{{
		Method: http.MethodPost, Path: "/v1/recall", Function: FunctionRecall, Role: scope.Read,
		Summary: "Search, get or list chunks, claims, conflicts and history",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, request memory.RecallRequest) (router.Encoded[memory.Result], error) {
			_, encoded, err := s.Memory.Recall(ctx, c.Caller, request)
			return encoded, err
		}),
	}, {
		Method: http.MethodPost, Path: "/v1/remember", Function: FunctionRemember,
		Summary: "Record or change a claim (the write role), or resolve a conflict (review)",
		Handler: router.JSON(func(ctx context.Context, c *router.Call, request memory.RememberRequest) (memory.Result, error) {
			return s.Memory.Remember(ctx, c.Caller, request)
		}),
	}, {
		Method: http.MethodGet, Path: "/v1/export", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Page through the project's chunks, claims and conflicts, with their histories",
		Query: []router.Parameter{
			{Name: "cursor", Description: "The cursor of the page before."},
			{Name: "include_private", Description: "true adds other agents' private claims, and needs the admin role."},
		},
		Handler: router.Reply(func(ctx context.Context, c *router.Call) (memory.ExportPage, error) {
			return s.Memory.Export(ctx, c.Caller, c.Query("cursor"), c.Query("include_private") == "true")
		}),
	}, {
		// An import writes claims under other agents' names, which only an admin may do.
		Method: http.MethodPost, Path: "/v1/import", Function: FunctionCorpus, Role: scope.Admin,
		Summary:      "Add a batch of exported records to the project",
		MaxBodyBytes: 2 * memory.PageBytes, BodyCost: router.Expanding,
		Handler: router.JSON(func(ctx context.Context, c *router.Call, batch memory.ImportBatch) (memory.Imported, error) {
			return s.Memory.Import(ctx, c.Caller, batch)
		}),
	}}
}
