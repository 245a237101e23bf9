// Package policy is the safety policy: the minima, the limits and the closed set of maneuvers.
// A tenant's rulebook holds it as versioned data.
package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// MaxLateDeparture bounds LateDepartureS under any policy, so that older holds can be pruned.
const MaxLateDeparture = time.Hour

const maxManeuvers = 16

// Policy is what a route must satisfy to be committed.
type Policy struct {
	// Two routes are separated if they keep either minimum.
	HorizontalSeparationM float64 `json:"horizontal_separation_m"`
	VerticalSeparationM   float64 `json:"vertical_separation_m"`
	BatteryFloorPct       float64 `json:"battery_floor_pct"`
	MaxDelayS             float64 `json:"max_delay_s"`
	MaxClimbRateMPS       float64 `json:"max_climb_rate_mps"`
	// MaxSpeedFactor bounds a maneuver's speed, as a multiple of the filed top speed.
	MaxSpeedFactor float64 `json:"max_speed_factor"`
	// CeilingM is measured from known ground.
	CeilingM float64 `json:"ceiling_m"`
	// TerrainErrorM is how much higher or lower than its elevation data the ground is taken to be.
	TerrainErrorM float64 `json:"terrain_error_m"`
	// ZoneMarginM is the distance that a path keeps from a zone, beside it and above or below it.
	ZoneMarginM float64 `json:"zone_margin_m"`
	// ManeuverFloorM is the height above the ground that a maneuver keeps, unless the route was filed lower.
	ManeuverFloorM float64 `json:"maneuver_floor_m"`
	// MaxWindKn is the strongest wind for a vehicle that states no limit of its own.
	MaxWindKn float64 `json:"max_wind_kn"`
	// MinEpisodeSimilarity is how like the encounter at hand an episode must be to count.
	MinEpisodeSimilarity float64 `json:"min_episode_similarity"`
	// A departure may lie from LateDepartureS ago to BookingHorizonS ahead.
	LateDepartureS  float64    `json:"late_departure_s"`
	BookingHorizonS float64    `json:"booking_horizon_s"`
	Maneuvers       []Maneuver `json:"maneuvers"`
}

// Maneuver is one way to give way. With no offset, its delay is a hover; otherwise the delay is spent
// on the way out to the offset and back.
type Maneuver struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// ClimbM is negative for a descent, and RightM for a bypass on the left.
	ClimbM float64 `json:"climb_m"`
	RightM float64 `json:"right_m"`
	DelayS float64 `json:"delay_s"`
	// EnergyPct is the charge that it uses, and its cost when memory does not choose.
	EnergyPct float64 `json:"energy_pct"`
}

// Default is the policy of a tenant whose rulebook sets none.
func Default() Policy {
	return Policy{
		HorizontalSeparationM: 30,
		VerticalSeparationM:   30,
		BatteryFloorPct:       20,
		MaxDelayS:             15,
		MaxClimbRateMPS:       5,
		MaxSpeedFactor:        1.5,
		CeilingM:              120,
		TerrainErrorM:         5,
		ZoneMarginM:           15,
		ManeuverFloorM:        30,
		MaxWindKn:             25,
		MinEpisodeSimilarity:  0.8,
		LateDepartureS:        (5 * time.Minute).Seconds(),
		BookingHorizonS:       (30 * 24 * time.Hour).Seconds(),
		Maneuvers: []Maneuver{
			{ID: "MANEUVER-03", Name: "vertical separation", ClimbM: 38, EnergyPct: 3.2},
			{ID: "MANEUVER-04", Name: "descent", ClimbM: -38, EnergyPct: 3.4},
			{ID: "MANEUVER-07", Name: "temporal hold", DelayS: 11, EnergyPct: 2.1},
			{ID: "MANEUVER-11", Name: "lateral bypass, right", ClimbM: 4, RightM: 52, DelayS: 6, EnergyPct: 5.8},
			{ID: "MANEUVER-12", Name: "lateral bypass, left", ClimbM: 4, RightM: -52, DelayS: 6, EnergyPct: 5.9},
		},
	}
}

// ReachM is how far to the side of a flight a route or a zone can matter.
func (p Policy) ReachM() float64 {
	return max(p.HorizontalSeparationM, p.ZoneMarginM)
}

// Maneuver finds a maneuver by its id.
func (p Policy) Maneuver(id string) (Maneuver, bool) {
	i := slices.IndexFunc(p.Maneuvers, func(m Maneuver) bool { return m.ID == id })
	if i < 0 {
		return Maneuver{}, false
	}
	return p.Maneuvers[i], true
}

// Validate refuses a policy that could not be enforced, naming the field.
func (p Policy) Validate() error {
	err := wire.CheckRanges("policy.",
		wire.Between("horizontal_separation_m", p.HorizontalSeparationM, 1, 1000),
		wire.Between("vertical_separation_m", p.VerticalSeparationM, 1, 1000),
		wire.Between("battery_floor_pct", p.BatteryFloorPct, 0, 100),
		wire.Between("max_delay_s", p.MaxDelayS, 0, 600),
		wire.Between("max_climb_rate_mps", p.MaxClimbRateMPS, 0.1, 100),
		wire.Between("max_speed_factor", p.MaxSpeedFactor, 1, 10),
		wire.Between("ceiling_m", p.CeilingM, 1, 30_000),
		wire.Between("terrain_error_m", p.TerrainErrorM, 0, 100),
		wire.Between("zone_margin_m", p.ZoneMarginM, 0, 1000),
		wire.Between("maneuver_floor_m", p.ManeuverFloorM, 0, 1000),
		wire.Between("max_wind_kn", p.MaxWindKn, 0, 200),
		wire.Between("min_episode_similarity", p.MinEpisodeSimilarity, 0, 1),
		wire.Between("late_departure_s", p.LateDepartureS, 0, MaxLateDeparture.Seconds()),
		wire.Between("booking_horizon_s", p.BookingHorizonS, 1, (366*24*time.Hour).Seconds()),
	)
	if err != nil {
		return err
	}
	if len(p.Maneuvers) > maxManeuvers {
		return fault.Field("policy.maneuvers", "has %d entries; the limit is %d", len(p.Maneuvers), maxManeuvers)
	}
	seen := map[string]bool{}
	for i, maneuver := range p.Maneuvers {
		field := fmt.Sprintf("policy.maneuvers[%d]", i)
		if seen[maneuver.ID] {
			return fault.Field(field+".id", "repeats %q", maneuver.ID)
		}
		seen[maneuver.ID] = true
		if err := maneuver.validate(field); err != nil {
			return err
		}
	}
	return nil
}

func (m Maneuver) validate(field string) error {
	if _, err := wire.Label(field+".id", m.ID, 64); err != nil {
		return err
	}
	if m.ClimbM == 0 && m.RightM == 0 && m.DelayS == 0 {
		return fault.Field(field, "changes nothing; give it climb_m, right_m or delay_s")
	}
	return wire.CheckRanges(field+".",
		wire.Between("climb_m", m.ClimbM, -2000, 2000),
		wire.Between("right_m", m.RightM, -2000, 2000),
		wire.Between("delay_s", m.DelayS, 0, 600),
		wire.Between("energy_pct", m.EnergyPct, 0, 100),
	)
}
