package rules

import (
	"math"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
)

// roughDecimals of a degree are about 100 m: enough to find an overlap on a map, and no more.
const roughDecimals = 3

// Location says when and where a rule fails or a neighbour is nearest. The time and place are on
// the flight being judged, so another operator's route shows only as its opaque id.
type Location struct {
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
	// Nonconforming means that the other route has left its booking, and also blocks where it may soon be.
	Nonconforming bool `json:"nonconforming,omitzero"`

	approach geometry.Approach
	margin   float64
	// meets repeats the failed test on a part of the flight. It is nil where no maneuver could help.
	meets func(part flight.Flight) bool
	// lasting means that what was met will still be there at any later time.
	lasting bool
	// widthMM is how wide the zone or stray flight's space that was met is, at most.
	widthMM int64
}

// Approach is the unrounded meeting behind a location that has just been found.
func (l Location) Approach() geometry.Approach { return l.approach }

// Margin is a closest approach as a multiple of the minimum: one or more is clear.
func (l Location) Margin() float64 { return l.margin }

// windows tests the path and each prism of a flight alone, and gives the times of those that fail.
func (l Location) windows(f flight.Flight) (windows []Window) {
	meets := func(part geometry.Path, prisms ...geometry.Prism) bool {
		return l.meets(flight.Flight{Path: part, Prisms: prisms, UncertaintyMS: f.UncertaintyMS})
	}
	if meets(f.Path) {
		from, to := f.Path.Extent(func(part geometry.Path) bool { return meets(part) })
		windows = append(windows, Window{from, to})
	}
	for _, prism := range f.Prisms {
		if entry := f.Path.At(prism.StartMS); meets(geometry.Path{entry, entry}, prism) {
			windows = append(windows, Window{prism.StartMS, prism.EndMS})
		}
	}
	return windows
}

func locationAt(point geometry.Point) Location {
	at := flight.WaypointAt(point)
	return Location{Time: at.Time, Lat: at.Lat, Lon: at.Lon, AltM: at.AltM}
}

func locationOf(approach geometry.Approach) Location {
	decimetresDown := func(millimetres int64) *float64 { return new(math.Floor(float64(millimetres)/100) / 10) }
	location := locationAt(approach.At)
	location.HorizontalM, location.VerticalM = decimetresDown(approach.HorizontalMM), decimetresDown(approach.VerticalMM)
	location.approach = approach
	return location
}

func (n Neighbour) location(approach geometry.Approach) Location {
	location := locationOf(approach)
	location.RouteID, location.Overdue, location.lasting = n.RouteID, n.Overdue, n.Overdue
	location.Lat, location.Lon = flight.Round(location.Lat, roughDecimals), flight.Round(location.Lon, roughDecimals)
	location.AltM = math.Round(location.AltM)
	if prisms := n.Flight.Prisms; n.Nonconforming && len(prisms) > 0 {
		location.Nonconforming, location.widthMM = true, 2*prisms[len(prisms)-1].Area.RadiusMM
	}
	return location
}
