package rules

import (
	"math"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// roughDecimals of a degree are about 100 m: enough to find an overlap on a map, and no more.
const roughDecimals = 3

// Witness says when and where a rule fails or a neighbour is nearest. The time and place are on
// the flight being judged, so another operator's route shows only as its opaque id.
type Witness struct {
	RouteID    string    `json:"route_id,omitempty"`
	ZoneID     string    `json:"zone_id,omitempty"`
	CorridorID string    `json:"corridor_id,omitempty"`
	Name       string    `json:"name,omitempty"`
	Time       time.Time `json:"time"`
	Lat        float64   `json:"lat"`
	Lon        float64   `json:"lon"`
	AltM       float64   `json:"alt_m"`
	// HorizontalM and VerticalM say how close, rounded down to a decimetre.
	HorizontalM *float64 `json:"horizontal_m,omitzero"`
	VerticalM   *float64 `json:"vertical_m,omitzero"`
	// Overdue means that the other route blocks its whole path until it is completed.
	Overdue bool `json:"overdue,omitzero"`

	approach geometry.Approach
	// meets repeats the failed test on a part of the flight. It is nil where no maneuver could help.
	meets func(part flight.Flight) bool
	// lasting means that what was met is there at any later time too.
	lasting bool
}

// Approach is the unrounded meeting behind a witness that has just been found.
func (w Witness) Approach() geometry.Approach { return w.approach }

func witnessAt(point geometry.Point) Witness {
	at := flight.WaypointAt(point)
	return Witness{Time: at.Time, Lat: at.Lat, Lon: at.Lon, AltM: at.AltM}
}

func witnessOf(approach geometry.Approach) Witness {
	decimetresDown := func(millimetres int64) *float64 { return new(math.Floor(float64(millimetres)/100) / 10) }
	witness := witnessAt(approach.At)
	witness.HorizontalM, witness.VerticalM = decimetresDown(approach.HorizontalMM), decimetresDown(approach.VerticalMM)
	witness.approach = approach
	return witness
}

func (n Neighbour) witness(approach geometry.Approach) Witness {
	witness := witnessOf(approach)
	witness.RouteID, witness.Overdue, witness.lasting = n.RouteID, n.Overdue, n.Overdue
	witness.Lat, witness.Lon = flight.Round(witness.Lat, roughDecimals), flight.Round(witness.Lon, roughDecimals)
	witness.AltM = math.Round(witness.AltM)
	return witness
}
