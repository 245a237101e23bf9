package mavlink

import (
	"os"
	"testing"
	"time"
)

// replay has a stream hear the recorded log, each message at its own time, and returns the last.
func replay(t *testing.T, s *Stream) (at time.Time) {
	data, err := os.ReadFile("testdata/flights.tlog")
	if err != nil {
		t.Fatal(err)
	}
	for offset := range Messages(data) {
		_, size := frameAt(data[offset:])
		at, _ = stampBefore(data, offset)
		s.hear(data[offset:offset+size], at)
	}
	return at
}

func TestAStreamOfSeveralVehiclesNeedsOneChosen(t *testing.T) {
	var either Stream
	if _, err := either.Take(replay(t, &either)); err == nil {
		t.Error("one of two vehicles was chosen by chance")
	}

	second := Stream{system: 2}
	end := replay(t, &second)
	heard, err := second.Take(end)
	// It took off at second 3, had no position at 4, and was down at 8 of 11.
	if err != nil || heard.InAir || end.Sub(heard.Since) != 3*time.Second || len(heard.Fixes) != 11 {
		t.Errorf("heard %+v: %v", heard, err)
	}
	if again, _ := second.Take(end); again.Fixes != nil || again.Last != heard.Last {
		t.Errorf("the second time it gave %+v", again)
	}
}
