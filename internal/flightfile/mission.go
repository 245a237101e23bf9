// Package flightfile reads mission, route and geozone files, and writes trajectories out again.
//
// A reader gets the path right or refuses with the item and the cause. It never guesses about safety.
package flightfile

import "time"

// Datum is what a height is measured from.
type Datum string

// The datums that can be placed without terrain data.
const (
	W84  Datum = "W84"
	AMSL Datum = "AMSL"
)

// Waypoint is where a vehicle will be, and when.
type Waypoint struct {
	Lat  float64   `json:"lat"`
	Lon  float64   `json:"lon"`
	AltM float64   `json:"alt_m"`
	Time time.Time `json:"time"`
}
