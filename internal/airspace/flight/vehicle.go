package flight

import "github.com/fleetline/fleetline/internal/kernel/wire"

// MaxNameBytes bounds a vehicle's id and class, and a region's name.
const MaxNameBytes = 128

// Vehicle is what flies. Its id is its project's own: two operators may use the same one.
type Vehicle struct {
	ID    string `json:"id"`
	Class string `json:"class"`
	// BatteryPct is the charge at departure, and BatteryPctPerMin its drain.
	BatteryPct       *float64 `json:"battery_pct,omitzero"`
	BatteryPctPerMin *float64 `json:"battery_pct_per_min,omitzero"`
}

// Checked returns the vehicle with its names trimmed, or says which field is wrong.
func (v Vehicle) Checked() (checked Vehicle, err error) {
	if v.ID, err = wire.Label("vehicle.id", v.ID, MaxNameBytes); err != nil {
		return v, err
	}
	if v.Class, err = wire.Label("vehicle.class", v.Class, MaxNameBytes); err != nil {
		return v, err
	}
	return v, wire.CheckRanges("vehicle.",
		wire.BetweenIfGiven("battery_pct", v.BatteryPct, 0, 100),
		wire.BetweenIfGiven("battery_pct_per_min", v.BatteryPctPerMin, 0, 100))
}
