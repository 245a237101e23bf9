package airspace

import (
	"time"

	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/airspace/track"
	"github.com/fleetline/fleetline/internal/kernel/once"
)

// State is where a route is in its life.
type State string

// Committed and active routes are live: others must keep clear of them.
const (
	Planned   State = "planned"
	Committed State = "committed"
	Active    State = "active"
	Completed State = "completed"
	Cancelled State = "cancelled"
	Expired   State = "expired"
	Preempted State = "preempted"
)

// Verdict says how a route can be flown.
type Verdict string

// The verdicts.
const (
	Clear      Verdict = "clear"
	Maneuvered Verdict = "maneuver"
	Adjusted   Verdict = "adjusted"
	Blocked    Verdict = "blocked"
)

// The ids of the candidates that are not maneuvers.
const (
	AsFiled    = "AS-FILED"
	AsAdjusted = "ADJUSTED"
)

// Route is a plan or a booking, as callers see it. Format 1 saved it as a write's reply,
// so a new field must make sense when it is zero.
type Route struct {
	RouteID string `json:"route_id"`
	Version int64  `json:"version"`
	State   State  `json:"state" enum:"planned,committed,active,completed,cancelled,expired,preempted"`
	Overdue bool   `json:"overdue" doc:"Active past its end, or off its booking and silent for a minute. It blocks its whole path until it is completed."`
	Project string `json:"project"`
	Agent   string `json:"agent"`
	Filing
	Finding
	Amendments
	Following
	BarredBy []rules.Result `json:"barred_by,omitempty" doc:"The rules that what is still to be flown would fail now. Do not fly on while there is one."`

	ReceiptID    string    `json:"receipt_id,omitempty"`
	Token        string    `json:"token,omitempty"`
	RetryCount   *int      `json:"retry_count,omitzero" doc:"How many attempts the database refused before this commit."`
	CommandID    string    `json:"command_id,omitempty" doc:"The latest command for the vehicle."`
	EpisodeID    string    `json:"episode_id,omitempty" doc:"The episode that its outcome was filed as."`
	CancelReason string    `json:"cancel_reason,omitempty"`
	DueAt        time.Time `json:"due_at" doc:"When a plan or booking expires, or an active flight becomes overdue."`
	UpdatedAt    time.Time `json:"updated_at"`
	once.Flag
}

// Filing is what was asked for, with defaults filled in and every height as W84.
type Filing struct {
	Label            string              `json:"label,omitempty"`
	Vehicle          flight.Vehicle      `json:"vehicle"`
	Region           string              `json:"region"`
	Filed            []flight.Waypoint   `json:"filed,omitempty"`
	FiledVolumes     []flight.Volume     `json:"filed_volumes,omitempty"`
	Fence            []flight.FenceArea  `json:"fence,omitempty"`
	SourceName       string              `json:"source_name,omitempty" doc:"The file that is kept with the route."`
	SourceFormat     string              `json:"source_format,omitempty"`
	TimeUncertaintyS float64             `json:"time_uncertainty_s"`
	Ground           *rules.Ground       `json:"ground,omitzero"`
	GeoidOffsetM     *float64            `json:"geoid_offset_m,omitzero" doc:"Added to the first filed AMSL height."`
	GeoidOffsetGiven bool                `json:"geoid_offset_given,omitzero" doc:"The offset was filed in place of EGM96, and extensions inherit it."`
	Weather          flight.Weather      `json:"weather,omitzero"`
	Flexibility      planner.Flexibility `json:"flexibility,omitzero"`
	Priority         Priority            `json:"priority,omitempty" enum:"emergency"`
	Reason           string              `json:"reason,omitempty" doc:"Why it is an emergency."`
	AllowManeuvers   bool                `json:"allow_maneuvers"`
	UseMemory        bool                `json:"use_memory"`
	ForMission       *bool               `json:"for_mission,omitzero"`
}

// Finding is what the latest planning of a route found.
type Finding struct {
	Verdict           Verdict             `json:"verdict" enum:"clear,maneuver,adjusted,blocked"`
	Overlaps          []rules.Location    `json:"overlaps" doc:"Where the filed path loses separation."`
	Maneuver          *receipt.Choice     `json:"maneuver"`
	Adjustment        *planner.Adjustment `json:"adjustment,omitzero" doc:"What the planner changed, within the route's flexibility."`
	Learned           *track.Learned      `json:"learned,omitzero" doc:"How past flights of its class retimed and widened it."`
	Memories          []episode.Recalled  `json:"memories"`
	Trajectory        []flight.Waypoint   `json:"trajectory" doc:"As it will be flown, W84. A blocked route shows the filed one."`
	Volumes           []flight.Volume     `json:"volumes,omitempty" doc:"As booked: a maneuver may have made them later."`
	Changes           []flight.Change     `json:"changes,omitempty" doc:"Where the trajectory leaves the filed line."`
	HoldsMission      bool                `json:"holds_mission,omitzero" doc:"A bare line was booked with all that its QGC or WPL export needs."`
	Candidates        []Candidate         `json:"candidates"`
	Safety            Safety              `json:"safety"`
	Counterfactual    Counterfactual      `json:"counterfactual"`
	EarliestDeparture time.Time           `json:"earliest_clear_departure,omitzero"`
	Alternatives      []Alternative       `json:"alternatives,omitempty" doc:"Up to three for a blocked route, the soonest to land first."`
	Preempts          []string            `json:"preempts,omitempty" doc:"The bookings that give way to this emergency, by its latest receipt or plan."`
	Providers         receipt.Providers   `json:"providers"`
}

// Amendments are what has happened to a route since it was booked.
type Amendments struct {
	Uncleared      bool        `json:"uncleared,omitzero" doc:"It took off without being activated, and is nonconforming until it is diverted."`
	MovedS         float64     `json:"moved_s,omitzero" doc:"How much later than first booked it leaves, after a take-off off schedule or a pre-emption. Negative is early."`
	ExtendedAt     time.Time   `json:"extended_at,omitzero" doc:"When waypoints were last added to its end."`
	DivertedAt     time.Time   `json:"diverted_at,omitzero" doc:"When its trajectory was last replaced. Earlier receipts have what was booked before."`
	Leaving        []string    `json:"leaving,omitempty" doc:"The zones and overdue routes that its diversion leads out of."`
	StartsInVolume bool        `json:"starts_in_volume,omitzero" doc:"Its first volume holds wherever it may have been when it took up its diversion."`
	LoadTimeS      float64     `json:"load_time_s,omitzero" doc:"For how long after diverted_at its old way is still held."`
	Preemption     *Preemption `json:"preemption,omitzero" doc:"Set once it has given way to an emergency, until it is booked again."`
	StrayedAt      time.Time   `json:"strayed_at,omitzero" doc:"When it last left its booking. It stays set once the flight is back on it."`
	CompleteReason string      `json:"complete_reason,omitempty"`
	EndedBy        string      `json:"ended_by,omitempty" doc:"PROJECT/AGENT of the admin who ended it from another project."`
}

// Candidate is one way to fly the route, and why it would not do.
type Candidate struct {
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	EnergyPct float64        `json:"energy_pct"`
	Safe      bool           `json:"safe"`
	Failures  []rules.Result `json:"failures"`
	PutLast   *PutLast       `json:"put_last,omitzero"`
}

// PutLast says why a maneuver is flown only if no other is safe.
type PutLast struct {
	EpisodeID  string  `json:"episode_id"`
	Similarity float64 `json:"similarity"`
	Detail     string  `json:"detail"`
}

// Safety is the proof for the trajectory.
type Safety struct {
	Safe            bool            `json:"safe"`
	PolicyVersion   int64           `json:"policy_version"`
	Rules           []rules.Result  `json:"rules"`
	ClosestApproach *rules.Location `json:"closest_approach" doc:"Where the greater of the two distances, each as a multiple of its minimum, is least."`
}

// Counterfactual is what would have happened otherwise.
type Counterfactual struct {
	FiledClosestApproach *rules.Location `json:"filed_closest_approach"`
	WithoutMemory        *string         `json:"without_memory" doc:"The candidate that cost alone would have chosen, or null if none is safe."`
}
