package airspace

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const (
	maxLabelBytes       = 256
	minTimeUncertaintyS = 1
	// defaultTimeUncertaintyS covers what braking, starting and corners take beyond a filed line.
	defaultTimeUncertaintyS = 5
)

var errOneWaypoint = fault.Field("waypoints", "needs at least two entries; for a hover, give the same point at two times")

// PlanRequest files a route.
type PlanRequest struct {
	Label   string         `json:"label,omitempty" doc:"A name for people to know it by."`
	Vehicle flight.Vehicle `json:"vehicle"`
	Region  string         `json:"region" doc:"Episodes are recalled by it."`
	Shape
	GroundAltM       *float64            `json:"ground_alt_m,omitzero" doc:"In altitude_reference. Enables the ceiling, and maneuvers that climb or descend."`
	GroundAssumed    bool                `json:"ground_assumed,omitzero" doc:"ground_alt_m is a guess, such as home's height. It still limits the route, but enables no maneuver."`
	TimeUncertaintyS *float64            `json:"time_uncertainty_s,omitzero" doc:"How early or late the vehicle may be. From 1 to 600; 5 unless given."`
	Weather          flight.Weather      `json:"weather,omitzero" doc:"The forecast, for the wind rule, for retiming and for recalling episodes."`
	Fence            []flight.FenceArea  `json:"fence,omitempty" doc:"The mission's own fence, which binds maneuvers too."`
	Source           *Source             `json:"source,omitzero" doc:"The file that the route was planned from, kept for its export. Only the route's own project can read it."`
	Flexibility      planner.Flexibility `json:"flexibility,omitzero" doc:"What the planner may change if the route is not clear as filed."`
	Priority         Priority            `json:"priority,omitempty" enum:"emergency" doc:"An emergency pre-empts bookings that have not taken off. It needs the emergency role."`
	Reason           string              `json:"reason,omitempty" doc:"Required with priority. It goes in the receipt and the ledger."`
	AllowManeuvers   *bool               `json:"allow_maneuvers,omitzero" doc:"True unless given."`
	UseMemory        *bool               `json:"use_memory,omitzero" doc:"True unless given."`
	ForMission       *bool               `json:"for_mission,omitzero" doc:"Books a line as its QGC or WPL export flies it: with a climb, a landing and wider times. Unless given, a source file's line that starts and ends on the ground gets those times."`
	Commit           bool                `json:"commit,omitzero" doc:"Books the route. Without it the plan reserves nothing, and succeeds even if it is blocked."`
}

// Shape is the space asked for: waypoints, volumes or both.
type Shape struct {
	AltitudeReference string            `json:"altitude_reference,omitempty" enum:"W84,AMSL" doc:"Required with waypoints."`
	GeoidOffsetM      *float64          `json:"geoid_offset_m,omitzero" doc:"Added to AMSL heights in place of EGM96."`
	Waypoints         []flight.Waypoint `json:"waypoints,omitempty" doc:"Required, unless there are volumes."`
	Volumes           []flight.Volume   `json:"volumes,omitempty" doc:"ASTM F3548 Volume4D. Beside waypoints, further space that the vehicle may be in."`
}

func checkUncertainty(givenS *float64) error {
	return wire.CheckRanges("", wire.BetweenIfGiven("time_uncertainty_s", givenS, minTimeUncertaintyS, flight.MaxTimeUncertainty.Seconds()))
}

// filing checks all of the request that can be checked without a clock or a database.
func (r PlanRequest) filing() (filing Filing, err error) {
	filing = Filing{
		FiledVolumes:     r.Volumes,
		Fence:            r.Fence,
		TimeUncertaintyS: valueOr(r.TimeUncertaintyS, defaultTimeUncertaintyS),
		Weather:          r.Weather,
		Flexibility:      r.Flexibility,
		AllowManeuvers:   valueOr(r.AllowManeuvers, true),
		UseMemory:        valueOr(r.UseMemory, true),
		ForMission:       r.ForMission,
	}
	if filing.Label, err = wire.OptionalLabel("label", r.Label, maxLabelBytes); err != nil {
		return filing, err
	}
	if filing.Priority, filing.Reason, err = r.priority(); err != nil {
		return filing, err
	}
	if filing.Vehicle, err = r.Vehicle.Checked(); err != nil {
		return filing, err
	}
	if filing.Region, err = wire.Label("region", r.Region, flight.MaxNameBytes); err != nil {
		return filing, err
	}
	if err := cmp.Or(checkUncertainty(r.TimeUncertaintyS), checkGround(r.GroundAltM), r.Weather.Check(), r.Flexibility.Check()); err != nil {
		return filing, err
	}
	if filing.Filed, err = r.placed(); err != nil {
		return filing, err
	}
	if len(filing.Filed) == 1 {
		return filing, errOneWaypoint
	}
	if r.AltitudeReference == "AMSL" {
		filing.GeoidOffsetM, filing.GeoidOffsetGiven = new(r.offsetM(r.Waypoints[0])), r.GeoidOffsetM != nil
	}
	if r.GroundAltM != nil {
		filing.Ground = r.ground(*r.GroundAltM)
		filing.Ground.Assumed = r.GroundAssumed
	}
	return filing, nil
}

func (r PlanRequest) priority() (_ Priority, reason string, err error) {
	switch {
	case r.Priority == Emergency:
		reason, err = wire.Label("reason", r.Reason, maxReasonBytes)
	case r.Priority != "":
		err = fault.Field("priority", `must be "emergency", or left out`)
	case r.Reason != "":
		err = fault.Field("reason", `goes only with the priority "emergency"`)
	}
	return r.Priority, reason, err
}

// placed checks the shape, and gives its waypoints as W84, in UTC and to the millisecond.
func (s Shape) placed() ([]flight.Waypoint, error) {
	switch {
	case len(s.Waypoints) == 0 && len(s.Volumes) == 0:
		return nil, fault.Field("waypoints", "or volumes must be given")
	case s.GeoidOffsetM != nil && s.AltitudeReference != "AMSL":
		return nil, fault.Field("geoid_offset_m", `applies only where altitude_reference is "AMSL"`)
	case len(s.Waypoints) == 0 && s.AltitudeReference != "" && s.AltitudeReference != "W84":
		return nil, fault.Field("altitude_reference", `must be "W84" or left out with volumes alone, whose heights are always W84`)
	case len(s.Waypoints) == 0:
		return nil, nil
	case s.AltitudeReference != "W84" && s.AltitudeReference != "AMSL":
		return nil, fault.Field("altitude_reference", `must be "W84" or "AMSL"`)
	}
	if err := wire.CheckRanges("", wire.BetweenIfGiven("geoid_offset_m", s.GeoidOffsetM, -150, 150)); err != nil {
		return nil, err
	}
	if err := flight.CheckWaypoints(s.Waypoints); err != nil {
		return nil, err
	}
	placed := slices.Clone(s.Waypoints)
	for i, waypoint := range placed {
		placed[i].AltM = flight.Round(waypoint.AltM+s.offsetM(waypoint), 3)
		placed[i].Time = waypoint.Time.UTC().Truncate(time.Millisecond)
		if i > 0 && waypoint.TimeUncertaintyS == 0 {
			placed[i].TimeUncertaintyS = placed[i-1].TimeUncertaintyS
		}
	}
	return placed, nil
}

// offsetM is what turns a filed height into a W84 one at a waypoint.
func (s Shape) offsetM(at flight.Waypoint) float64 {
	if s.AltitudeReference != "AMSL" {
		return 0
	}
	return flight.Round(valueOr(s.GeoidOffsetM, geoid.OffsetM(at.Lat, at.Lon)), 3)
}

func (s Shape) ground(altM float64) *rules.Ground {
	if len(s.Waypoints) == 0 {
		return &rules.Ground{LowM: altM, HighM: altM}
	}
	ground := rules.Ground{LowM: math.Inf(1), HighM: math.Inf(-1)}
	for _, waypoint := range s.Waypoints {
		placed := flight.Round(altM+s.offsetM(waypoint), 3)
		ground = rules.Ground{LowM: min(ground.LowM, placed), HighM: max(ground.HighM, placed)}
	}
	return &ground
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
