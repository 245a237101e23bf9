package wait

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestASignalOrAnEndedContextCutsAWaitShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Minute)
		defer cancel()
		signal := make(chan struct{}, 1)
		signal <- struct{}{}
		start := time.Now()
		for _, want := range []struct {
			until time.Duration
			live  bool
		}{{0, true}, {time.Hour, true}, {90 * time.Minute, false}} {
			if live := ForOrUntil(ctx, time.Hour, signal); live != want.live || time.Since(start) != want.until {
				t.Errorf("got %v at %v, want %+v", live, time.Since(start), want)
			}
		}
	})
}
