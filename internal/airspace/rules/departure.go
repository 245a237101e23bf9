package rules

import (
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/policy"
)

// DepartureSearch is how far ahead EarliestDeparture looks. The sky must have been read that far.
const DepartureSearch = 10 * time.Minute

// EarliestDeparture finds the first later time at which a blocked flight could go as filed.
func EarliestDeparture(p policy.Policy, terms Terms, f flight.Flight, sky Sky) (time.Time, bool) {
	// Whole seconds, or coarser steps for a flight so intricate that each costs real time.
	const legsPerSecond = 200
	stepMS := 1000 * int64(1+len(f.Path)/legsPerSecond+len(f.Prisms)/10)

	var blockers []Witness
	for delayMS := stepMS; delayMS <= DepartureSearch.Milliseconds(); delayMS += stepMS {
		later := f.Delayed(delayMS)
		// The routes and zones that blocked the last try most likely block this one, and are quick to ask.
		if slices.ContainsFunc(blockers, func(w Witness) bool { return w.meets(later) }) {
			continue
		}
		failures := Judge(p, terms, later, sky).Failures()
		if len(failures) == 0 {
			return flight.Time(later.StartMS()), true
		}
		blockers = nil
		for _, failure := range failures {
			switch failure.Rule {
			case Separation, Geozones:
				blockers = append(blockers, failure.Witnesses...)
			case CorridorCapacity, OneVehicle:
			default:
				return time.Time{}, false // waiting cannot mend it
			}
		}
		if slices.ContainsFunc(blockers, func(w Witness) bool { return w.lasting }) {
			return time.Time{}, false
		}
	}
	return time.Time{}, false
}
