package standalone

import (
	"context"
	"io"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/demo"
)

// DemoKeyName is what the data directory keeps the demo tenant's key under.
const DemoKeyName = "demo"

// TourDemo seeds the demo, and shows it through this instance's own address.
func (s *Server) TourDemo(ctx context.Context, out io.Writer) error {
	key, err := s.KeyFor(ctx, DemoKeyName, demo.Viewer)
	if err != nil {
		return err
	}
	ingested, err := demo.Seed(ctx, s.Services, s.Parts.DB)
	if err != nil {
		return err
	}
	return demo.Tour(ctx, out, client.New(s.Connection.URL, key), ingested)
}
