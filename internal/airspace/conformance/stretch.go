package conformance

import (
	"math"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

const (
	// maxGapMS is the longest gap between fixes that a straight line may stand for.
	maxGapMS = 5000
	// encounterMS is how long before and after an encounter a flight must have been followed.
	encounterMS = 20_000
)

// StretchAround joins the fixes that run without a gap through an encounter. It is nil if there is a
// gap near it, since the closest approach may then be in the gap.
func StretchAround(fixes []Fix, booked flight.Flight, metMS int64) geometry.Path {
	fromMS, toMS := max(metMS-encounterMS, booked.StartMS()+maxGapMS), min(metMS+encounterMS, booked.EndMS()-maxGapMS)
	var stretch geometry.Path
	for _, fix := range fixes {
		if len(stretch) > 0 && fix.Time.UnixMilli()-stretch.EndMS() > maxGapMS {
			if stretch.EndMS() >= toMS {
				break
			}
			stretch = nil
		}
		stretch = append(stretch, fix.Point())
	}
	if len(stretch) < 2 || stretch.StartMS() > fromMS || stretch.EndMS() < toMS {
		return nil
	}
	return stretch
}

// OnBookingPct is the share of some fixes that were on their booking, rounded down.
func OnBookingPct(fixes []Fix) float64 {
	on := 0.0
	for _, fix := range fixes {
		if fix.OnBooking {
			on++
		}
	}
	return math.Floor(100 * on / float64(len(fixes)))
}
