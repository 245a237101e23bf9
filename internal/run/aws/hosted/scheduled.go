package hosted

import (
	"context"
	"runtime"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/fleetline/fleetline/internal/server/api"
)

// backlogTime is how long one run goes on starting steps. The schedule starts the next run after a minute.
const backlogTime = 55 * time.Second

// ServeBacklog is the main of the scheduled function that works off search's backlog. It never returns.
// Runs that overlap or are repeated do no harm, since each step takes its project's lease.
func ServeBacklog() {
	serveScheduled("embed", api.Needs{Embedder: true}, func(ctx context.Context, services *api.Services) error {
		return services.Search.CatchUp(ctx, runtime.NumCPU(), time.Now().Add(backlogTime))
	})
}

// ServeWatch is the main of the scheduled function that watches the sky. It never returns.
func ServeWatch() {
	serveScheduled("watch", api.Needs{}, func(ctx context.Context, services *api.Services) error { return services.Airspace.Watch(ctx) })
}

func serveScheduled(name string, needs api.Needs, run func(context.Context, *api.Services) error) {
	p := Start(name)
	parts := p.offlineParts(needs)
	ready := untilReady(p, func(ctx context.Context) (*api.Services, error) {
		services, _, err := p.Services(ctx, parts, needs)
		return services, err
	})
	lambda.Start(func(ctx context.Context) error {
		services, err := ready(ctx)
		if err == nil {
			err = run(ctx, services)
		}
		if err != nil {
			p.Log.ErrorContext(ctx, "the scheduled run failed", "error", err)
		}
		return err
	})
}
