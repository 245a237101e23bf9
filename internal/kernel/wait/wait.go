// Package wait pauses in a way that a context can cut short.
package wait

import (
	"context"
	"time"
)

// For sleeps for duration, or until ctx ends. It reports whether ctx is still live.
func For(ctx context.Context, duration time.Duration) bool {
	return ForOrUntil(ctx, duration, nil)
}

// ForOrUntil is For, cut short by a signal too.
func ForOrUntil(ctx context.Context, duration time.Duration, signal <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-signal:
	case <-time.After(duration):
	}
	return ctx.Err() == nil
}
