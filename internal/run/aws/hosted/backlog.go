package hosted

import (
	"context"
	"runtime"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/server/api"
)

// backlogTime is how long one run goes on starting steps. The schedule starts the next run after a minute.
const backlogTime = 55 * time.Second

// ServeBacklog is the main of the scheduled function that works off search's backlog. It never returns.
// Runs that overlap or are repeated do no harm, since each step takes its project's lease.
func ServeBacklog() {
	p, needs := Start("embed"), api.Needs{Embedder: true}
	parts := p.offlineParts(needs)
	ready := untilReady(p, func(ctx context.Context) (*search.Service, error) {
		services, _, err := p.Services(ctx, parts, needs)
		if err != nil {
			return nil, err
		}
		return services.Search, nil
	})
	lambda.Start(func(ctx context.Context) error {
		corpus, err := ready(ctx)
		if err == nil {
			err = corpus.CatchUp(ctx, runtime.NumCPU(), time.Now().Add(backlogTime))
		}
		if err != nil {
			p.Log.ErrorContext(ctx, "embedding failed", "error", err)
		}
		return err
	})
}
