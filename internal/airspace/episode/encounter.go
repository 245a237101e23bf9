package episode

import (
	"math"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// FeatureSpace names the built-in vectors. Vectors of different spaces are never compared.
const FeatureSpace = "physical-features-v1"

// Encounter is how two vehicles met, as seen by the one that gave way.
type Encounter struct {
	// MergeAngleDeg is between the two tracks: 0 is overtaking and 180 head-on.
	MergeAngleDeg   float64 `json:"merge_angle_deg"`
	ClosingSpeedMPS float64 `json:"closing_speed_mps"`
	CrosswindKn     float64 `json:"crosswind_kn"`
	BatteryPct      float64 `json:"battery_pct"`
	OtherBatteryPct float64 `json:"other_battery_pct"`
	// VerticalOffsetM is the difference in height at the closest approach.
	VerticalOffsetM float64 `json:"vertical_offset_m,omitzero"`
}

// UnmarshalJSON requires the fields for which zero would be a real and misleading value.
func (e *Encounter) UnmarshalJSON(data []byte) error {
	type plain Encounter
	return wire.DecodeRequiring(data, (*plain)(e),
		"merge_angle_deg", "closing_speed_mps", "crosswind_kn", "battery_pct", "other_battery_pct")
}

func (e Encounter) validate() error {
	return wire.CheckRanges("encounter.",
		wire.Between("merge_angle_deg", e.MergeAngleDeg, 0, 180),
		wire.Between("closing_speed_mps", e.ClosingSpeedMPS, 0, 700),
		wire.Between("crosswind_kn", e.CrosswindKn, 0, 200),
		wire.Between("battery_pct", e.BatteryPct, 0, 100),
		wire.Between("other_battery_pct", e.OtherBatteryPct, 0, 100),
		wire.Between("vertical_offset_m", e.VerticalOffsetM, -1000, 1000))
}

// Similarity is the cosine of two encounters' features: 1 for the same, and down to -1.
func (e Encounter) Similarity(other Encounter) (cosine float64) {
	theirs := other.Features().Values
	for i, value := range e.Features().Values {
		cosine += float64(value) * float64(theirs[i])
	}
	return flight.Round(cosine, 4)
}

// Vector is a point in one space.
type Vector struct {
	Space  string
	Values []float32
}

// Features places the encounter so that cosine follows physical likeness.
//
// Each feature becomes a point on a half circle. The cosine of two encounters is then the weighted
// mean of the cosines of their differences, which falls steadily as any one difference grows.
func (e Encounter) Features() Vector {
	// saturating maps a size onto 0 to 1, reaching a half at typical.
	saturating := func(size, typical float64) float64 { return size / (size + typical) }
	features := []struct{ share, weight float64 }{
		{e.MergeAngleDeg / 180, 0.35},
		{saturating(e.ClosingSpeedMPS, 20), 0.25},
		{saturating(e.CrosswindKn, 20), 0.15},
		{e.BatteryPct / 100, 0.12},
		{e.OtherBatteryPct / 100, 0.05},
		{saturating(math.Abs(e.VerticalOffsetM), 30), 0.08},
	}
	vector := Vector{Space: FeatureSpace}
	for _, feature := range features {
		sin, cos := math.Sincos(math.Pi * feature.share)
		radius := math.Sqrt(feature.weight)
		vector.Values = append(vector.Values, float32(radius*cos), float32(radius*sin))
	}
	return vector
}
