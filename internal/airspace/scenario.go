package airspace

import (
	"math"
	"slices"

	"github.com/golang/geo/r3"

	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// unknownBatteryPct stands in for a charge that was not filed. It is as near to any as can be.
const unknownBatteryPct = 50

// Scenario is what episodes are recalled by: they must share its region and class, and are ranked
// by likeness to its encounter.
type Scenario struct {
	Region       string            `json:"region"`
	VehicleClass string            `json:"vehicle_class"`
	Encounter    episode.Encounter `json:"encounter"`
}

// scenario describes the filed path's first overlap. It is nil if there is none.
func (d *decision) scenario() *Scenario {
	if len(d.finding.Overlaps) == 0 || d.filed.Path == nil {
		return nil
	}
	overlap := d.finding.Overlaps[0]
	at := overlap.Approach()
	other := d.surroundings.Neighbours[slices.IndexFunc(d.surroundings.Neighbours, func(n rules.Neighbour) bool { return n.RouteID == overlap.RouteID })]

	own := d.filed.Path.VelocityAt(at.At.TimeMS)
	var theirs r3.Vector // a volume stands still
	if other.Flight.Path != nil {
		theirs = other.Flight.Path.VelocityAt(at.OtherTimeMS)
	}
	east, north, _ := at.At.Ground.Axes()
	heading := math.Atan2(own.Dot(east), own.Dot(north))
	wind := d.filing.Weather
	if other.Project != d.terms.Project {
		// An episode would publish another operator's charge, and a similarity could be solved for it.
		other.BatteryPct = nil
	}
	return &Scenario{
		Region:       d.filing.Region,
		VehicleClass: d.filing.Vehicle.Class,
		Encounter: episode.Encounter{
			MergeAngleDeg:   flight.Round(own.Angle(theirs).Degrees(), 0),
			ClosingSpeedMPS: flight.Round(own.Sub(theirs).Norm(), 1),
			CrosswindKn:     flight.Round(wind.WindKn*math.Abs(math.Sin(wind.WindFromDeg*math.Pi/180-heading)), 1),
			BatteryPct:      valueOr(d.filing.Vehicle.BatteryPct, unknownBatteryPct),
			OtherBatteryPct: valueOr(other.BatteryPct, unknownBatteryPct),
			VerticalOffsetM: flight.Round(geometry.Metres(at.VerticalMM), 0),
		},
	}
}
