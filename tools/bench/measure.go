package main

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// clients is how many callers run at once, unless a measurement says otherwise.
const clients = 8

func timed(work func() error) (time.Duration, error) {
	started := time.Now()
	err := work()
	return time.Since(started), err
}

// together shares count calls among workers. It returns calls per second, and each call's time.
func together(ctx context.Context, workers, count int, call func(ctx context.Context, n int) error) (float64, []time.Duration, error) {
	times := make([]time.Duration, count)
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	started := time.Now()
	for range workers {
		group.Go(func() (err error) {
			for n := int(next.Add(1)) - 1; n < count && err == nil; n = int(next.Add(1)) - 1 {
				times[n], err = timed(func() error { return call(ctx, n) })
			}
			return err
		})
	}
	err := group.Wait()
	return float64(count) / time.Since(started).Seconds(), times, err
}

// inTurn runs the contenders one call each, round after round, so that whatever
// else the machine does falls on them alike. The first tenth only warms up.
func inTurn(rounds int, contenders ...func(round int) error) ([][]time.Duration, error) {
	times := make([][]time.Duration, len(contenders))
	for round := range rounds {
		for i, contender := range contenders {
			took, err := timed(func() error { return contender(round) })
			if err != nil {
				return nil, err
			}
			if round >= rounds/10 {
				times[i] = append(times[i], took)
			}
		}
	}
	return times, nil
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
