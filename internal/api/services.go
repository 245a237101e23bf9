package api

import (
	"context"
	"log/slog"

	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/memory/search"
	"github.com/fleetline/fleetline/internal/trust"
)

// Services is what handlers work with. Package app fills it in.
type Services struct {
	Log *slog.Logger
	// Ready fails while the database cannot serve.
	Ready  func(context.Context) error
	Health func(context.Context) (Health, error)
	KeySet func(context.Context) (signing.KeySet, error)

	Keys   *trust.Keys
	Search *search.Service
}
