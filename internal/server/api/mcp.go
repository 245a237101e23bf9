package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/server/mcp"
)

func mcpRoutes() []Route {
	return []Route{{
		Method: http.MethodPost, Path: "/mcp", Function: FunctionMCP,
		Summary: "Speak the Model Context Protocol, as stateless Streamable HTTP",
		// The extra byte lets MCP see that a frame is too long, and refuse it in its own terms.
		MaxBodyBytes: mcp.MaxFrameBytes + 1,
		Handler:      Raw("application/json", serveMCP).Accepting("application/json"),
	}}
}

// serveMCP gives the tools the whole route table under the caller's own credential,
// even in a function that serves only this route.
func serveMCP(ctx context.Context, c *Call) error {
	c.toolRoutesOnce.Do(func() { c.toolRoutes = NewHandler(c.Services, prepaidRoutes()) })
	_, credential, _ := strings.Cut(c.Request.Header.Get("Authorization"), " ")
	mcp.Handler(client.InProcess(c.toolRoutes, credential)).ServeHTTP(c.Writer, c.Request.WithContext(ctx))
	return nil
}

func prepaidRoutes() []Route {
	routes := Routes()
	for i := range routes {
		routes[i].BodyCost = prepaid
	}
	return routes
}
