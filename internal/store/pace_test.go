package store

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAFullPacerDelaysButNeverBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		room := make(pacer, 1)
		expectWait := func(want time.Duration) (leave func()) {
			t.Helper()
			began := time.Now() // a simulated clock
			leave = room.enter(t.Context())
			if waited := time.Since(began); waited != want {
				t.Errorf("waited %v, want %v", waited, want)
			}
			return leave
		}
		leaveFirst := expectWait(0)
		expectWait(maxPacingWait)()
		time.AfterFunc(time.Millisecond, leaveFirst)
		expectWait(time.Millisecond)()
		expectWait(0)
	})
}
