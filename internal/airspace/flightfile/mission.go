// Package flightfile reads mission, route and geozone files, and writes trajectories out again.
//
// A reader gets the path right or refuses with the item and the cause. It never guesses about safety.
package flightfile

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// Waypoint is where a vehicle will be, and when.
type Waypoint struct {
	Lat  float64   `json:"lat"`
	Lon  float64   `json:"lon"`
	AltM float64   `json:"alt_m"`
	Time time.Time `json:"time"`
}

// Options supply what a file leaves out.
type Options struct {
	// Name picks one of several routes, by name or by number.
	Name string
	// Depart moves the flight in time. Without it a file keeps its own times, or leaves a minute after Now.
	Depart, Now time.Time
	// SpeedMPS replaces a file's times or its default speed. Speeds set along the way still apply.
	SpeedMPS float64
	// AltM flies the whole route level.
	AltM *float64
	// Datum is that of AltM, or of heights whose file names none.
	Datum geofile.Datum
	// HomeAltM is the take-off point's height above sea level. Heights with no other datum count from it.
	HomeAltM *float64
	// GroundAltM is the lowest ground along the route, in the route's datum.
	GroundAltM *float64
}

// Mission is a flight read from a file.
type Mission struct {
	Format geofile.Format
	Name   string
	// Notes say what was assumed or left out, for the operator to check.
	Notes []string

	Waypoints  []Waypoint
	Datum      geofile.Datum
	GroundAltM *float64
	// NominalTimes is set when the times were worked out from speeds.
	NominalTimes bool
	// DepartureAssumed is set when neither the file nor the options say when to leave.
	DepartureAssumed bool

	// settings are the request fields that the file spelled out itself, F3548 volumes among them.
	settings map[string]any
}

// nominalUncertaintyS allows for the turns and accelerations that nominal speeds leave out.
const nominalUncertaintyS = 15

// PlanRequest gives the fields of a plan request that the file determines.
func (m Mission) PlanRequest() map[string]any {
	request := map[string]any{}
	if m.NominalTimes {
		request["time_uncertainty_s"] = nominalUncertaintyS
	}
	maps.Copy(request, m.settings)
	if len(m.Waypoints) > 0 {
		request["waypoints"], request["altitude_reference"] = m.Waypoints, m.Datum
	}
	if m.GroundAltM != nil {
		request["ground_alt_m"] = *m.GroundAltM
	}
	return request
}

// ReadMission recognises a file by its content and reads the flight in it.
func ReadMission(file []byte, options Options) (Mission, error) {
	if err := options.validate(); err != nil {
		return Mission{}, err
	}
	text, err := geofile.Text(file)
	if err != nil {
		return Mission{}, err
	}
	format, err := geofile.Recognise(text)
	if err != nil {
		return Mission{}, err
	}
	mission, err := readMission(format, text, options)
	mission.Format = format
	return mission, err
}

func readMission(format geofile.Format, text []byte, options Options) (Mission, error) {
	var routes []route
	var err error
	switch format {
	case geofile.FormatQGCPlan:
		routes, err = readQGCPlan(text, options)
	case geofile.FormatWPL:
		routes, err = readWPL(text, options)
	case geofile.FormatGeoJSON:
		routes, err = readGeoJSON(text, options)
	case geofile.FormatKML:
		routes, err = readKML(text)
	case geofile.FormatGPX:
		routes, err = readGPX(text)
	case geofile.FormatCSV:
		routes, err = readCSV(text)
	case geofile.FormatRequest:
		routes, err = readRequest(text)
	case geofile.FormatF3548:
		return readVolumes(text, options)
	default:
		err = ErrHoldsZones
	}
	if err != nil {
		return Mission{}, err
	}
	chosen, err := choose(routes, options.Name)
	if err != nil {
		return Mission{}, err
	}
	return chosen.fly(options)
}

// ErrHoldsZones says that a file is one for zonefile.Read.
var ErrHoldsZones = errors.New("the file holds areas, not a route: add geozones with `fleetline zones import`")

func (o Options) validate() error {
	if o.Datum != "" && o.Datum != geofile.W84 && o.Datum != geofile.AMSL {
		return fmt.Errorf("--altitude-reference is %q: it must be W84 or AMSL", o.Datum)
	}
	if o.SpeedMPS < 0 || !geofile.IsFinite(o.SpeedMPS) {
		return fmt.Errorf("--speed is %v: it must be above 0 m/s", o.SpeedMPS)
	}
	for _, height := range []*float64{o.AltM, o.HomeAltM, o.GroundAltM} {
		if height != nil && !geofile.IsFinite(*height) {
			return fmt.Errorf("a height of %v is not a number of metres", *height)
		}
	}
	return nil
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

// IncompleteError says that the file can be read once some options are given.
type IncompleteError struct {
	Needs []Need
}

// Need is one thing that a file does not say.
type Need struct {
	// Option is the name of the flag or query parameter that supplies it.
	Option  string   `json:"option"`
	Cause   string   `json:"cause"`
	Choices []string `json:"choices,omitempty"`
}

func (e *IncompleteError) Error() string {
	sentences := make([]string, len(e.Needs))
	for i, need := range e.Needs {
		sentences[i] = fmt.Sprintf("%s: give --%s", need.Cause, strings.ReplaceAll(need.Option, "_", "-"))
		if len(need.Choices) > 0 {
			sentences[i] += ` "` + strings.Join(need.Choices, `" or "`) + `"`
		}
	}
	return strings.Join(sentences, "; ")
}

func incomplete(needs ...Need) error {
	return &IncompleteError{Needs: needs}
}
