package format1

import (
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wire"
)

type report struct {
	ID           string `json:"id"`
	Title        string `json:"title"`
	Region       string `json:"region"`
	VehicleClass string `json:"vehicle_class"`
	ManeuverID   string `json:"maneuver_id"`
	Encounter    *struct {
		MergeAngleDeg   float64 `json:"merge_angle_deg"`
		ClosingSpeedMPS float64 `json:"closing_speed_mps"`
		CrosswindKn     float64 `json:"crosswind_kn"`
		BatteryPct      float64 `json:"battery_pct"`
		OtherBatteryPct float64 `json:"other_battery_pct"`
		VerticalOffsetM float64 `json:"vertical_offset_m"`
	} `json:"encounter"`
	Outcome              string    `json:"outcome"`
	Notes                string    `json:"notes"`
	Geometry             wire.Raw  `json:"geometry"`
	Constraints          wire.Raw  `json:"constraints"`
	RejectedAlternatives wire.Raw  `json:"rejected_alternatives"`
	Provenance           wire.Raw  `json:"provenance"`
	Confidence           *float64  `json:"confidence"`
	Time                 time.Time `json:"time"`
}

func (r report) trimmed() report {
	trim(&r.Title, &r.Region, &r.VehicleClass, &r.ManeuverID)
	return r
}

func (r report) checked() (any, error) { return r.trimmed(), nil }

type reports []report

func (r reports) checked() (any, error) {
	for i := range r {
		r[i] = r[i].trimmed()
	}
	return r, nil
}

type outcome struct {
	Outcome    string   `json:"outcome"`
	Title      string   `json:"title"`
	Notes      string   `json:"notes"`
	Confidence *float64 `json:"confidence"`
}
