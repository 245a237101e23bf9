package api

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/fleetline/fleetline/internal/server/inprocess"
	"github.com/fleetline/fleetline/internal/server/mcp"
	"github.com/fleetline/fleetline/internal/server/router"
)

func (s *Services) mcpRoutes() []router.Route {
	return []router.Route{{
		Method: http.MethodPost, Path: "/mcp", Function: FunctionMCP,
		Summary: "Speak the Model Context Protocol, as stateless Streamable HTTP",
		// The extra byte lets MCP see that a frame is too long, and refuse it in its own terms.
		MaxBodyBytes: mcp.MaxFrameBytes + 1,
		Handler:      router.Raw("application/json", s.serveMCP()).Accepting("application/json"),
	}}
}

// serveMCP runs each tool by calling the route table in process, with the caller's own credential.
// That works even in the function that exposes only /mcp.
func (s *Services) serveMCP() func(context.Context, *router.Call) error {
	// This is built on first use, when the table is complete.
	table := sync.OnceValue(func() http.Handler {
		routes := slices.Clone(s.Routes)
		for i := range routes {
			routes[i].BodyCost = router.Unmetered
		}
		return s.Handler(routes)
	})
	return func(ctx context.Context, c *router.Call) error {
		mcp.Handler(inprocess.Client(table(), router.Credential(c.Request.Header))).ServeHTTP(c.Writer, c.Request.WithContext(ctx))
		return nil
	}
}
