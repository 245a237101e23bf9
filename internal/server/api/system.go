package api

import (
	"context"
	"net/http"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
)

// Health describes a serving instance.
type Health struct {
	Status   string         `json:"status"`
	Database DatabaseHealth `json:"database"`
	// EmbeddingModel is absent where the process that answered embeds nothing.
	EmbeddingModel string     `json:"embedding_model,omitempty"`
	Feed           FeedHealth `json:"feed"`
}

// FeedHealth describes the consumer, and where to follow it.
type FeedHealth struct {
	ledger.Health
	StreamURL string `json:"stream_url,omitempty" doc:"The event stream's WebSocket, if it is not on this server."`
}

// DatabaseHealth describes the database.
type DatabaseHealth struct {
	Engine        string `json:"engine"`
	SchemaVersion int    `json:"schema_version"`
}

// Readiness is the answer for a load balancer.
type Readiness struct {
	Status string `json:"status" enum:"ready,unavailable"`
}

func systemRoutes() []Route {
	return []Route{{
		Method: http.MethodGet, Path: "/healthz", Function: FunctionGeneral, Open: true,
		Summary: "Say whether requests can be served",
		Handler: Raw("application/json", serveReadiness),
	}, {
		Method: http.MethodGet, Path: "/health", Function: FunctionGeneral, Open: true,
		Summary: "Describe the database, the model and the feed",
		Handler: answer(func(ctx context.Context, c *Call) (Health, error) {
			health, err := c.Health(ctx)
			if err == nil {
				health.Feed.StreamURL = c.StreamURL
				health.Feed.Health, err = c.Ledger.Health(ctx)
			}
			return health, err
		}),
	}, {
		Method: http.MethodGet, Path: "/.well-known/jwks.json", Function: FunctionGeneral, Open: true,
		Summary: "List the public keys that verify receipts and checkpoints",
		Handler: answer(func(ctx context.Context, c *Call) (signing.KeySet, error) { return c.KeySet(ctx) }),
	}, {
		Method: http.MethodGet, Path: "/openapi.json", Function: FunctionGeneral, Open: true,
		Summary: "Describe this API",
		Handler: answer(func(context.Context, *Call) (wire.Raw, error) { return OpenAPI() }),
	},
		metadataRoute("", "Tell an OAuth client how to get a token for the API"),
		metadataRoute("/mcp", "Tell an OAuth client how to get a token for the MCP endpoint"),
	}
}

func serveReadiness(ctx context.Context, c *Call) error {
	if err := c.Ready(ctx); err != nil {
		c.Log.WarnContext(ctx, "not ready", "error", err)
		return writeJSON(c.Writer, http.StatusServiceUnavailable, "application/json", Readiness{"unavailable"})
	}
	return writeJSON(c.Writer, http.StatusOK, "application/json", Readiness{"ready"})
}
