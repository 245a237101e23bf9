package store

import (
	"testing"
	"testing/synctest"
	"time"
)

// expectWait enters the pacer, on a simulated clock.
func expectWait(t *testing.T, p *pacer, want time.Duration, names ...string) (leave func()) {
	t.Helper()
	began := time.Now()
	leave = p.enter(t.Context(), names)
	if waited := time.Since(began); waited != want {
		t.Errorf("%v waited %v, want %v", names, waited, want)
	}
	return leave
}

func TestAFullPacerDelaysButNeverBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPacer(1)
		leaveFirst := expectWait(t, p, 0, "a")
		expectWait(t, p, 0)()
		expectWait(t, p, maxPacingWait, "b")()
		time.AfterFunc(time.Millisecond, leaveFirst)
		expectWait(t, p, time.Millisecond, "b")()
		expectWait(t, p, 0, "b")
	})
}

func TestOnlyTransactionsThatShareANameWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPacer(8)
		leaveFirst := expectWait(t, p, 0, "b", "c")
		expectWait(t, p, 0, "a", "d")()
		expectWait(t, p, maxPacingWait, "a", "b")()
		time.AfterFunc(time.Millisecond, leaveFirst)
		expectWait(t, p, time.Millisecond, "a", "c")()
		if len(p.queues.byName) > 0 || len(p.places) > 0 {
			t.Errorf("%d queues and %d places were never given up", len(p.queues.byName), len(p.places))
		}
	})
}
