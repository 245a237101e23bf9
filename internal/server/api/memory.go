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
	}, {
		Method: http.MethodGet, Path: "/v1/export", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Page through the project's chunks, claims and conflicts, with their histories",
		Query: []Parameter{
			{"cursor", "The cursor of the page before."},
			{"include_private", "true adds other agents' private claims, and needs the admin role."},
		},
		Handler: answer(func(ctx context.Context, c *Call) (memory.ExportPage, error) {
			return c.Memory.Export(ctx, c.Caller, c.Query("cursor"), c.Query("include_private") == "true")
		}),
	}, {
		// An import speaks in other agents' names, which only an admin may do.
		Method: http.MethodPost, Path: "/v1/import", Function: FunctionCorpus, Role: scope.Admin,
		Summary:      "Add a batch of exported records to the project",
		MaxBodyBytes: 2 * memory.PageBytes, BodyCost: Expansive,
		Handler: exchange(func(ctx context.Context, c *Call, batch memory.ImportBatch) (memory.Imported, error) {
			return c.Memory.Import(ctx, c.Caller, batch)
		}),
	}}
}
