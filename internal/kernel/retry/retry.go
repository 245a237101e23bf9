// Package retry paces the attempts of work that may fail for a while.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/fleetline/fleetline/internal/kernel/wait"
)

// Backoff gives pauses that double from one failure to the next. Each is drawn at
// random around its nominal length, so that callers who failed together do not retry together.
// It is not safe for concurrent use.
type Backoff struct{ pauses backoff.ExponentialBackOff }

// NewBackoff returns pauses that start near first and level off near longest.
func NewBackoff(first, longest time.Duration) *Backoff {
	return &Backoff{backoff.ExponentialBackOff{
		InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: backoff.DefaultRandomizationFactor,
	}}
}

// Next returns the pause that should follow one more failure.
func (b *Backoff) Next() time.Duration { return b.pauses.NextBackOff() }

// Wait sleeps for the next pause. It returns false if ctx ends first.
func (b *Backoff) Wait(ctx context.Context) bool { return wait.For(ctx, b.Next()) }

// Reset goes back to the first pause. Call it after a success.
func (b *Backoff) Reset() { b.pauses.Reset() }
