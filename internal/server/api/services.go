package api

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/trust"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

// Services is what handlers work with. Package app fills it in.
type Services struct {
	// toolRoutes is the API as the MCP tools call it, built on first use.
	toolRoutes     http.Handler
	toolRoutesOnce sync.Once

	Log *slog.Logger
	// Ready fails while the database cannot serve.
	Ready  func(context.Context) error
	Health func(context.Context) (Health, error)
	KeySet func(context.Context) (signing.KeySet, error)

	Access   Access
	Tenants  trust.Tenants
	Rulebook rulebook.Service
	Keys     *trust.Keys
	SignIns  *trust.SignIns
	Demo     *demo.Service
	Search   *search.Service
	Airspace *airspace.Service
	Memory   *memory.Service
	Ledger   *ledger.Log
	// StreamURL is where clients open the event stream, if not at this server's StreamPath.
	StreamURL string
}
