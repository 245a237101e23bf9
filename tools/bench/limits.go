package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/client"
)

// trial is a POST near a limit, with the answer that it must get.
type trial struct {
	name, path string
	body       string
	// repeats, if set, sends the body that many times over, for one too large to hold.
	repeats int
	status  int
	mention string
}

var errUnavailable = errors.New("the answer is 503")

// limits sends what is past each limit, and then the costliest that is inside.
func (b *bench) limits(ctx context.Context, s *server) error {
	var ordinary []time.Duration
	commit := func(count int) error {
		_, times, err := together(ctx, 1, count, func(ctx context.Context, n int) error {
			_, err := book(ctx, s.admin, len(ordinary)+n, 0)
			return err
		})
		ordinary = append(ordinary, times...)
		return err
	}
	const warmingCommits, commitsPerTrial = 100, 10
	if err := commit(warmingCommits); err != nil {
		return err
	}
	restingMB, hasPeak := s.peakMemoryMB()

	progress("Going past the limits")
	var slowest time.Duration
	for _, t := range pastLimits() {
		took, err := t.run(ctx, s.admin, false)
		if err = cmp.Or(err, commit(commitsPerTrial)); err != nil {
			return err
		}
		slowest = max(slowest, took)
	}
	b.add("refusal_slowest_ms", slowest.Seconds()*1000)
	b.add("refusal_slowest_ratio", slowest.Seconds()*1000/percentileMS(ordinary[warmingCommits:], 50))
	refusingMB, _ := s.peakMemoryMB()

	progress("Staying just inside the limits")
	var costliest time.Duration
	for _, t := range insideLimits() {
		took, err := t.run(ctx, s.admin, true)
		if err != nil {
			return err
		}
		costliest = max(costliest, took)
	}
	b.add("costliest_request_s", costliest.Seconds())
	if peakMB, _ := s.peakMemoryMB(); hasPeak {
		b.add("refusal_memory_growth_mb", refusingMB-restingMB)
		b.add("limits_peak_memory_mb", peakMB)
	}
	return nil
}

// run times a trial alone, and then sends several at once with no Content-Length.
// Costly requests take turns, so the last of those may run out of time.
func (t trial) run(ctx context.Context, api client.Client, mayRunOutOfTime bool) (time.Duration, error) {
	const atOnce = 4
	took, err := timed(func() error { return t.send(ctx, api, true) })
	if err == nil {
		_, _, err = together(ctx, atOnce, atOnce, func(ctx context.Context, _ int) error {
			err := t.send(ctx, api, false)
			if mayRunOutOfTime && errors.Is(err, errUnavailable) {
				return nil
			}
			return err
		})
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", t.name, err)
	}
	progress("  %6d ms  %s", took.Milliseconds(), t.name)
	return took, nil
}

func (t trial) send(ctx context.Context, api client.Client, withLength bool) error {
	parts := make([]io.Reader, cmp.Or(t.repeats, 1))
	for i := range parts {
		parts[i] = strings.NewReader(t.body)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, api.URL+t.path, io.MultiReader(parts...))
	if err != nil {
		return err
	}
	if withLength {
		request.ContentLength = int64(len(parts) * len(t.body))
	}
	request.Header.Set("Authorization", "Bearer "+api.Key)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", uuid.NewString())
	response, err := api.HTTP.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	// A server that refuses mid-upload may reset the connection after its answer.
	reply, _ := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusServiceUnavailable {
		return fmt.Errorf("%w: %s", errUnavailable, reply)
	}
	if response.StatusCode != t.status || !strings.Contains(string(reply), t.mention) {
		return fmt.Errorf("want %d and a mention of %q, got %d: %.300s", t.status, t.mention, response.StatusCode, reply)
	}
	return nil
}
