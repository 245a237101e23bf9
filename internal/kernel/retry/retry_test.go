package retry

import (
	"context"
	"testing"
	"time"
)

func TestPausesDoubleUpToTheLongestUntilReset(t *testing.T) {
	backoff := NewBackoff(time.Hour, 6*time.Hour)
	for range 2 {
		for _, hours := range []time.Duration{1, 2, 4, 6, 6} {
			if pause, nominal := backoff.Next(), hours*time.Hour; pause < nominal/2 || pause > nominal*3/2 {
				t.Errorf("got %s, want about %s", pause, nominal)
			}
		}
		backoff.Reset()
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if backoff.Wait(ctx) {
		t.Error("Wait outlasted its context")
	}
}
