package mavlink

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// recorded was written by pymavlink, with testdata/record.py.
func recorded(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/flights.tlog")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var logStart = time.Unix(1_780_000_000, 0).UTC()

func summaries(flights []Flight) (lines []string) {
	for _, f := range flights {
		var seconds []float64
		for _, fix := range f.Fixes {
			seconds = append(seconds, fix.Time.Sub(logStart).Seconds())
		}
		lines = append(lines, fmt.Sprint(f.System, seconds))
	}
	return lines
}

func TestALogIsSplitIntoEachVehiclesFlights(t *testing.T) {
	flights, err := ReadLog(recorded(t))
	want := []string{"1 [2 3 4 5]", "2 [3 5 6 7]", "1 [9 10 11]"}
	if err != nil || !slices.Equal(summaries(flights), want) {
		t.Fatalf("got %q, %v", summaries(flights), err)
	}
	for i, want := range []Fix{{-33.8002, -70.5, 502.25, logStart.Add(2 * time.Second)}, {47, 8, -20, logStart.Add(3 * time.Second)}} {
		if got := flights[i].Fixes[0]; got != want {
			t.Errorf("flight %d starts at %v, not %v", i, got, want)
		}
	}
}

func TestADamagedByteCostsOneMessageAndMovesNoFix(t *testing.T) {
	data := recorded(t)
	places := func(data []byte) (all []Fix) {
		var vehicles [256]Vehicle
		for _, message := range Messages(data) {
			if fix, placed := vehicles[message.System].Hear(message, time.Time{}); placed {
				all = append(all, fix)
			}
		}
		return all
	}
	clean := places(data)
	for i := range data {
		damaged := bytes.Clone(data)
		damaged[i] ^= 0x55
		got := places(damaged)
		if len(got) < len(clean)-1 || slices.ContainsFunc(got, func(fix Fix) bool { return !slices.Contains(clean, fix) }) {
			t.Fatalf("with byte %d damaged: %v", i, got)
		}
	}
}

func TestALogThatIsCutShortKeepsWhatCameBefore(t *testing.T) {
	data := recorded(t)
	flights, err := ReadLog(data[:len(data)*5/12+3])
	if want := []string{"1 [2 3 4]", "2 [3]"}; err != nil || !slices.Equal(summaries(flights), want) {
		t.Fatalf("got %q, %v", summaries(flights), err)
	}
}

func TestAFileWithNoFlightSaysWhy(t *testing.T) {
	data := recorded(t)
	for want, file := range map[string][]byte{"not a telemetry log": []byte("QGC WPL 110\n"), "has no flight": data[:len(data)/12]} {
		if _, err := ReadLog(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %q", err, want)
		}
	}
}

func TestALandedStateThatStopsComingGivesWayToTheHeartbeat(t *testing.T) {
	active := Message{id: heartbeat, payload: []byte{6: armedFlag, 7: stateActive, 8: 3}}
	var v Vehicle
	v.Hear(active, logStart)
	v.Hear(Message{id: extendedSysState, payload: []byte{0, landedOnGround}}, logStart)
	if v.Hear(active, logStart.Add(time.Second)); v.InAir {
		t.Error("a heartbeat overruled a fresh landed state")
	}
	if v.Hear(active, logStart.Add(time.Minute)); !v.InAir {
		t.Error("a stale landed state hid the take-off")
	}
}

func FuzzReadLog(f *testing.F) {
	f.Add(recorded(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		flights, err := ReadLog(data)
		if (err == nil) == (len(flights) == 0) {
			t.Fatalf("%d flights, and the error %v", len(flights), err)
		}
		for _, flight := range flights {
			for i := 1; i < len(flight.Fixes); i++ {
				if !flight.Fixes[i].Time.After(flight.Fixes[i-1].Time) {
					t.Fatalf("out of order: %v", flight.Fixes)
				}
			}
		}
	})
}
