// Package rules judges one flight against a policy and everything else in the sky. It is pure:
// the commit and an auditor's replay run the same code on the same rounded numbers.
package rules

import (
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/terrain"
)

// Sky is what a flight might meet.
type Sky struct {
	Neighbours []Neighbour `json:"neighbours"`
	Structures []Structure `json:"structures"`
	// CorridorUse counts other routes only. A slot that is not listed is empty.
	CorridorUse []CorridorUse `json:"corridor_use"`
	// Terrain is the known ground. A receipt's evidence holds the patches that it is made of.
	Terrain *terrain.Map `json:"-"`
}

// Neighbour is another live route.
type Neighbour struct {
	RouteID    string        `json:"route_id"`
	Version    int64         `json:"version"`
	Project    string        `json:"project"`
	VehicleID  string        `json:"vehicle_id"`
	BatteryPct *float64      `json:"battery_pct,omitzero"`
	Flight     flight.Flight `json:"flight"`
	// Overdue means active past its end. The vehicle may be anywhere on its path, at any time.
	Overdue bool `json:"overdue,omitzero"`
	// Nonconforming means off its booking. The last of the flight's prisms is where it may soon be.
	Nonconforming bool `json:"nonconforming,omitzero"`
}
