package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/fleetline/fleetline/client"
)

const allowedPerS = 50

var rateSetting = fmt.Sprint("FLEETLINE_REQUESTS_PER_SECOND=", allowedPerS)

// rate floods a server that limits each agent, and compares its refusals with the searches that it lets through.
func (b *bench) rate(ctx context.Context, s *server) error {
	const requests = 20_000
	progress("Going past the rate")
	project, err := s.project(ctx, "flood")
	if err == nil {
		err = ingest(ctx, project, b.corpus.passages[:min(1000, len(b.corpus.passages))])
	}
	if err != nil {
		return err
	}
	// The client would otherwise wait out each refusal.
	project.MaxAttempts = 1
	var served, refused []time.Duration
	flood := func() error {
		for n := range requests {
			took, err := timed(func() error {
				_, err := recall(ctx, project, map[string]any{"query": b.corpus.queries[n%len(b.corpus.queries)]})
				return err
			})
			switch {
			case err == nil:
				served = append(served, took)
			case client.ProblemOf(err).Status == http.StatusTooManyRequests:
				refused = append(refused, took)
			default:
				return err
			}
		}
		return nil
	}
	// The first flood lets the heap grow to its working size, so that any growth in the second is the refusals' doing.
	took, err := timed(flood)
	if err != nil {
		return err
	}
	if allowed := allowedPerS * (took.Seconds() + 2); float64(len(served)) > allowed {
		return fmt.Errorf("%d searches were served, where the rate and its burst allow %.0f", len(served), allowed)
	}
	if len(served) == 0 || len(refused) == 0 {
		return fmt.Errorf("%d searches were served and %d refused, so they cannot be compared", len(served), len(refused))
	}
	beforeMB, hasPeak := s.peakMemoryMB()
	if err := flood(); err != nil {
		return err
	}
	b.add("rate_refusal_ratio", percentileMS(refused, 50)/percentileMS(served, 50))
	if afterMB, _ := s.peakMemoryMB(); hasPeak {
		b.add("rate_memory_growth_mb", afterMB-beforeMB)
	}
	return nil
}
