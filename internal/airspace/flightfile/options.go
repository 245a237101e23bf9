package flightfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

// Options supply what a file leaves out. They are stored with a route so that its export can read the
// file as its plan did, which makes their JSON names a stored format.
type Options struct {
	// Name picks one of several routes, by name or by number.
	Name string `json:"name,omitempty"`
	// Depart moves the flight in time. Without it a file keeps its own times, or leaves a minute after Now.
	Depart time.Time `json:"-"`
	Now    time.Time `json:"-"`
	// SpeedMPS is the vehicle's speed where the file sets none. It also replaces a route's times.
	SpeedMPS float64 `json:"speed_mps,omitzero"`
	// AltM flies a whole route level.
	AltM *float64 `json:"alt_m,omitzero"`
	// Datum is that of AltM, or of heights whose file names none.
	Datum geofile.Datum `json:"altitude_reference,omitempty"`
	// Home is the take-off point, as "LAT,LON" or HomeAtFirst.
	Home string `json:"home,omitempty"`
	// HomeAltM is the take-off point's height above sea level. Heights with no other datum count from it.
	HomeAltM *float64 `json:"home_alt_m,omitzero"`
	// GroundAltM is the lowest ground along the route, in the route's datum.
	GroundAltM *float64 `json:"ground_alt_m,omitzero"`
	// Ground is the terrain, and may be nil.
	Ground flightmodel.Ground `json:"-"`
	// TerrainErrorM is how far off elevation data may be.
	TerrainErrorM float64 `json:"-"`

	Vehicle flight.Profile `json:"vehicle,omitzero"`
	// DurationS is how long after departure the operator ends a mission that does not end by itself.
	DurationS float64 `json:"duration_s,omitzero"`
	// Finish is what a Litchi mission does after its last waypoint: one of Finishes.
	Finish            string   `json:"finish,omitempty"`
	TakeOffHeadingDeg *float64 `json:"takeoff_heading_deg,omitzero"`
	WindKn            float64  `json:"wind_kn,omitzero"`
	WindFromDeg       float64  `json:"wind_from_deg,omitzero"`
}

// HomeAtFirst puts the take-off point under the mission's first waypoint.
const HomeAtFirst = "first"

func (o Options) validate() error {
	if o.Datum != "" && o.Datum != geofile.W84 && o.Datum != geofile.AMSL {
		return fmt.Errorf("--altitude-reference is %q: it must be W84 or AMSL", o.Datum)
	}
	if o.Finish != "" && !slices.Contains(Finishes, o.Finish) {
		return fmt.Errorf("--finish is %.40q: it must be one of %s", o.Finish, strings.Join(Finishes, ", "))
	}
	within := func(flag string, value *float64, least, most float64, unit string) error {
		if value != nil && !(*value >= least && *value <= most) {
			return fmt.Errorf("--%s is %v: it must be from %v to %v %s", flag, *value, least, most, unit)
		}
		return nil
	}
	return cmp.Or(
		within("speed", new(cmp.Or(o.SpeedMPS, 1)), 0.1, 340, "m/s"),
		within("alt", o.AltM, flight.LowestAltM, flight.HighestAltM, "m"),
		within("home-alt", o.HomeAltM, flight.LowestAltM, flight.HighestAltM, "m"),
		within("ground-alt", o.GroundAltM, flight.LowestAltM, flight.HighestAltM, "m"),
		within("duration", &o.DurationS, 0, flight.MaxDuration.Seconds(), "s"),
		within("takeoff-heading", o.TakeOffHeadingDeg, 0, 360, "degrees"),
		within("wind", &o.WindKn, 0, 200, "kn"),
		within("wind-from", &o.WindFromDeg, 0, 360, "degrees"),
		o.Vehicle.Check(""))
}

// conditions gives the options as the flight model takes them.
func (o Options) conditions(mission flightmodel.Mission) (flightmodel.Conditions, error) {
	conditions := flightmodel.Conditions{
		Vehicle: flight.Profile{CruiseSpeedMPS: o.SpeedMPS}.Or(o.Vehicle), HomeAltM: o.HomeAltM, GroundAltM: o.GroundAltM, Ground: o.Ground,
		Duration: time.Duration(o.DurationS * float64(time.Second)), TakeOffHeadingDeg: o.TakeOffHeadingDeg,
		WindKn: o.WindKn, WindFromDeg: o.WindFromDeg,
	}
	switch home := strings.TrimSpace(o.Home); {
	case strings.EqualFold(home, HomeAtFirst):
		conditions.Home = mission.FirstPlace()
	case home != "":
		latText, lonText, _ := strings.Cut(home, ",")
		lat, latErr := geofile.ParseNumber(latText)
		lon, lonErr := geofile.ParseNumber(lonText)
		place, err := placeAt(lat, lon)
		if err := cmp.Or(latErr, lonErr, err); err != nil {
			return conditions, fmt.Errorf("--home must be LAT,LON in degrees, or %q: %w", HomeAtFirst, err)
		}
		conditions.Home = place
	}
	return conditions, nil
}

// placeAt checks a position.
func placeAt(lat, lon float64) (*flightmodel.Place, error) {
	return &flightmodel.Place{Lat: lat, Lon: lon}, zone.Point{Lat: lat, Lon: lon}.Validate()
}

// ParseDeparture reads a time, "now", or a delay from now such as +10m. Blank text gives the zero time.
func ParseDeparture(text string, now time.Time) (time.Time, error) {
	text, now = strings.TrimSpace(text), now.Truncate(time.Second)
	if delay, err := time.ParseDuration(text); err == nil {
		return now.Add(delay), nil
	}
	if strings.EqualFold(text, "now") {
		return now, nil
	}
	return geofile.ParseOptionalTime(text)
}

func incomplete(needs ...flightmodel.Need) error {
	return &flightmodel.IncompleteError{Needs: needs}
}
