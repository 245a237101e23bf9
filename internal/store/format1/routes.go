package format1

import (
	"math"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

type planRequest struct {
	Label            string   `json:"label"`
	Vehicle          vehicle  `json:"vehicle"`
	Region           string   `json:"region"`
	Shape            shape    `json:",embed"`
	GroundAltM       *float64 `json:"ground_alt_m"`
	TimeUncertaintyS *float64 `json:"time_uncertainty_s"`
	Weather          weather  `json:"weather"`
	AllowManeuvers   *bool    `json:"allow_maneuvers"`
	UseMemory        *bool    `json:"use_memory"`
	Commit           bool     `json:"commit"`
}

type extendRequest struct {
	Shape            shape    `json:",embed"`
	TimeUncertaintyS *float64 `json:"time_uncertainty_s"`
	Weather          *weather `json:"weather"`
	AllowManeuvers   *bool    `json:"allow_maneuvers"`
	UseMemory        *bool    `json:"use_memory"`
}

// filing is a planRequest with its defaults filled in, and every height as W84.
type filing struct {
	Label            string     `json:"label"`
	Vehicle          vehicle    `json:"vehicle"`
	Region           string     `json:"region"`
	Filed            []waypoint `json:"filed,omitempty"`
	Volumes          []volume   `json:"volumes,omitempty"`
	TimeUncertaintyS float64    `json:"time_uncertainty_s"`
	Ground           *ground    `json:"ground"`
	GeoidOffsetM     *float64   `json:"geoid_offset_m"`
	GeoidOffsetGiven bool       `json:"geoid_offset_given"`
	Weather          weather    `json:"weather"`
	AllowManeuvers   bool       `json:"allow_maneuvers"`
	UseMemory        bool       `json:"use_memory"`
}

func (r planRequest) checked() (any, error) {
	if !r.Shape.wasValid() {
		return nil, errNotInFormat1
	}
	trim(&r.Label, &r.Vehicle.ID, &r.Vehicle.Class, &r.Region)
	f := filing{
		Label: r.Label, Vehicle: r.Vehicle, Region: r.Region, Volumes: r.Shape.Volumes, Weather: r.Weather,
		TimeUncertaintyS: valueOr(r.TimeUncertaintyS, 1),
		AllowManeuvers:   valueOr(r.AllowManeuvers, true), UseMemory: valueOr(r.UseMemory, true),
	}
	for _, at := range r.Shape.Waypoints {
		f.Filed = append(f.Filed, waypoint{at.Lat, at.Lon, toMillimetres(at.AltM + r.Shape.offsetM(at)), at.Time.UTC().Truncate(time.Millisecond)})
	}
	if r.Shape.AltitudeReference == "AMSL" {
		f.GeoidOffsetM, f.GeoidOffsetGiven = new(r.Shape.offsetM(r.Shape.Waypoints[0])), r.Shape.GeoidOffsetM != nil
	}
	if r.GroundAltM != nil {
		f.Ground = r.Shape.ground(*r.GroundAltM)
	}
	return []any{f, r.Commit}, nil
}

type shape struct {
	AltitudeReference string     `json:"altitude_reference"`
	GeoidOffsetM      *float64   `json:"geoid_offset_m"`
	Waypoints         []waypoint `json:"waypoints,omitempty"`
	Volumes           []volume   `json:"volumes,omitempty"`
}

// wasValid keeps a later altitude reference, of which a filing would show no trace, from passing for W84.
func (s shape) wasValid() bool {
	switch s.AltitudeReference {
	case "AMSL":
		return len(s.Waypoints) > 0
	case "W84":
		return s.GeoidOffsetM == nil
	default:
		return s.AltitudeReference == "" && s.GeoidOffsetM == nil && len(s.Waypoints) == 0
	}
}

func (s shape) offsetM(at waypoint) float64 {
	if s.AltitudeReference != "AMSL" {
		return 0
	}
	return toMillimetres(valueOr(s.GeoidOffsetM, geoid.OffsetM(at.Lat, at.Lon)))
}

func (s shape) ground(altM float64) *ground {
	if len(s.Waypoints) == 0 {
		return &ground{altM, altM}
	}
	span := ground{math.Inf(1), math.Inf(-1)}
	for _, at := range s.Waypoints {
		heightM := toMillimetres(altM + s.offsetM(at))
		span = ground{min(span.LowM, heightM), max(span.HighM, heightM)}
	}
	return &span
}

// toMillimetres rounds a length in metres.
func toMillimetres(metres float64) float64 { return math.Round(metres*1000) / 1000 }

type vehicle struct {
	ID               string   `json:"id"`
	Class            string   `json:"class"`
	BatteryPct       *float64 `json:"battery_pct"`
	BatteryPctPerMin *float64 `json:"battery_pct_per_min"`
}

type waypoint struct {
	Lat  float64   `json:"lat"`
	Lon  float64   `json:"lon"`
	AltM float64   `json:"alt_m"`
	Time time.Time `json:"time"`
}

type weather struct {
	WindKn      float64 `json:"wind_kn"`
	WindFromDeg float64 `json:"wind_from_deg"`
}

type ground struct {
	LowM  float64 `json:"low_m"`
	HighM float64 `json:"high_m"`
}

type volume struct {
	Volume struct {
		OutlinePolygon *struct {
			Vertices []latLng `json:"vertices"`
		} `json:"outline_polygon"`
		OutlineCircle *struct {
			Center latLng `json:"center"`
			Radius struct {
				Value float64 `json:"value"`
				Units string  `json:"units"`
			} `json:"radius"`
		} `json:"outline_circle"`
		AltitudeLower altitude `json:"altitude_lower"`
		AltitudeUpper altitude `json:"altitude_upper"`
	} `json:"volume"`
	TimeStart timestamp `json:"time_start"`
	TimeEnd   timestamp `json:"time_end"`
}

type latLng struct {
	Lat *float64 `json:"lat"`
	Lng *float64 `json:"lng"`
}

type altitude struct {
	Value     *float64 `json:"value"`
	Reference string   `json:"reference"`
	Units     string   `json:"units"`
}

type timestamp struct {
	Value  time.Time `json:"value"`
	Format string    `json:"format"`
}
