package app

import (
	"context"
	"fmt"
	"io"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/demo"
	"github.com/fleetline/fleetline/internal/search/ingest"
	"github.com/fleetline/fleetline/internal/server/api"
)

// DemoKeyName is what the data directory keeps the demo tenant's key under.
const DemoKeyName = "demo"

// SeedDemo fills the demo tenant. It can be run again, and needs no files or network.
// The services must have an embedder and a receipt key.
func SeedDemo(ctx context.Context, services *api.Services) (ingest.Summary, error) {
	if err := services.Demo.Store.AddProjects(ctx, demo.Projects, services.Demo.Now()); err != nil {
		return ingest.Summary{}, err
	}
	ingested, err := services.Demo.As.Seed(ctx)
	if err != nil {
		return ingested, fmt.Errorf("seed the demo: %w", err)
	}
	return ingested, nil
}

// TourDemo seeds the demo, and shows it through this instance's own address.
func (l *Local) TourDemo(ctx context.Context, out io.Writer) error {
	key, err := l.KeyFor(ctx, DemoKeyName, demo.Viewer)
	if err != nil {
		return err
	}
	ingested, err := SeedDemo(ctx, l.Services)
	if err != nil {
		return err
	}
	return demo.Tour(ctx, out, client.New(l.Connection.URL, key), ingested)
}
