package rules

import (
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// DepartureSearch is how far ahead a refusal looks for a clear departure.
const DepartureSearch = 10 * time.Minute

// FirstClearDelay finds the least delay, between two, after which a flight passes every rule.
// The sky must have been read that far.
func FirstClearDelay(c Case, leastMS, mostMS int64) (delayMS int64, found bool) {
	f, changes := c.Flight, c.Terms.Changes
	// Whole seconds, or coarser steps for a flight so intricate that each costs real time.
	const legsPerSecond = 200
	stepMS := 1000 * int64(1+len(f.Path)/legsPerSecond+len(f.Prisms)/10)

	// What blocked the last try most likely blocks this one, and is quicker to ask than every rule.
	var failures []Result
	stillFails := func(failure Result) bool {
		if failure.Rule == Separation || failure.Rule == Geozones {
			return slices.ContainsFunc(failure.Locations, func(l Location) bool { return l.meets(c.Flight) })
		}
		return JudgeOne(failure.Rule, c).Status == Failed
	}
	for delayMS = leastMS; delayMS <= mostMS; delayMS += stepMS {
		c.Flight, c.Terms.Changes = f.Delayed(delayMS), flight.DelayedChanges(changes, time.Duration(delayMS)*time.Millisecond)
		if slices.ContainsFunc(failures, stillFails) {
			continue
		}
		if failures = Judge(c).Failures(); len(failures) == 0 {
			return delayMS, true
		}
		if slices.ContainsFunc(failures, Result.outlastsWaiting) {
			break
		}
	}
	return 0, false
}

func (r Result) outlastsWaiting() bool {
	passesWithTime := slices.Contains([]Rule{Separation, Geozones, CorridorCapacity, OneVehicle}, r.Rule)
	return !passesWithTime || slices.ContainsFunc(r.Locations, func(l Location) bool { return l.lasting })
}
