package rules

import (
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// DepartureSearch is how far ahead EarliestDeparture looks. The sky must have been read that far.
const DepartureSearch = 10 * time.Minute

// EarliestDeparture finds the first later time at which a blocked flight could go as filed.
func EarliestDeparture(c Case) (time.Time, bool) {
	f := c.Flight
	// Whole seconds, or coarser steps for a flight so intricate that each costs real time.
	const legsPerSecond = 200
	stepMS := 1000 * int64(1+len(f.Path)/legsPerSecond+len(f.Prisms)/10)

	var blockers []Location
	for delayMS := stepMS; delayMS <= DepartureSearch.Milliseconds(); delayMS += stepMS {
		later := f.Delayed(delayMS)
		// The routes and zones that blocked the last try most likely block this one, and are quick to ask.
		if slices.ContainsFunc(blockers, func(l Location) bool { return l.meets(later) }) {
			continue
		}
		c.Flight = later
		failures := Judge(c).Failures()
		if len(failures) == 0 {
			return flight.Time(later.StartMS()), true
		}
		blockers = nil
		for _, failure := range failures {
			switch failure.Rule {
			case Separation, Geozones:
				blockers = append(blockers, failure.Locations...)
			case CorridorCapacity, OneVehicle:
			default:
				return time.Time{}, false // waiting cannot mend it
			}
		}
		if slices.ContainsFunc(blockers, func(l Location) bool { return l.lasting }) {
			return time.Time{}, false
		}
	}
	return time.Time{}, false
}
