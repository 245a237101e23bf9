package flightfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone"
)

var errTooManyPoints = fmt.Errorf("the route has more than %d points", geofile.MaxPoints)

// route is a path as its file gives it, which may lack heights, a datum or times.
type route struct {
	name string
	// folder is the KML folder around the route, which picks it as well as its name.
	folder string
	// loose is set for points that the file does not join. They are flown only when asked for by name.
	loose bool
	stops []stop
	// flaw is why the route cannot be read. It matters only if this is the route chosen.
	flaw error

	// datum is what the file says of its heights; usualDatum is what its format says.
	datum, usualDatum geofile.Datum
	groundAltM        *float64
	groundIsHomes     bool
	notes             []string
	settings          map[string]any
	// properties are a GeoJSON feature's, for an export to keep.
	properties json.RawMessage
}

// stop is one point of a route.
type stop struct {
	// item names the point as the file's author would find it.
	item string
	zone.Point
	altM *float64
	at   time.Time
	// speedMPS is that of the leg which ends here, or 0 if the file gives none.
	speedMPS, holdS float64

	// waypoint has the uncertainty and the allowances that a saved request gives.
	waypoint flight.Waypoint
	// row is the one of a sheet that the point came from, for an export to keep its other cells.
	row *csvRow
}

func (s stop) place() flightmodel.Place {
	return flightmodel.Place{Lat: s.Lat, Lon: s.Lon}
}

// looseName picks the points of a file that does not join them.
const looseName = "waypoints"

const maxChoicesListed = 20

// choose picks the route that the caller named, or the only one.
func choose(routes []route, name string) (route, error) {
	routes = slices.DeleteFunc(routes, func(r route) bool { return r.loose && len(r.stops) < 2 && r.flaw == nil })
	if len(routes) == 0 {
		return route{}, errors.New("the file holds no route")
	}
	// Many routes may share one long name, and each is compared with the others.
	for i := range routes {
		routes[i].name = fmt.Sprintf("%.256s", routes[i].name)
	}
	name = strings.TrimSpace(name)
	matches := slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return !r.answersTo(name) })
	if len(matches) == 1 {
		return matches[0], matches[0].flaw
	}
	if number, err := strconv.Atoi(strings.TrimPrefix(name, "#")); err == nil && number >= 1 && number <= len(routes) {
		return routes[number-1], routes[number-1].flaw
	}

	need := flightmodel.Need{Option: "name", Choices: choices(routes)}
	switch {
	case name != "" && len(matches) == 0:
		need.Cause = fmt.Sprintf("the file has no route called %q", name)
	case len(matches) == 0:
		need.Cause = "the file holds loose points, not a path, and they are flown in file order only if you ask"
	default:
		need.Cause = fmt.Sprintf("the file holds %d routes", len(matches))
	}
	return route{}, incomplete(need)
}

func (r route) answersTo(name string) bool {
	if name == "" {
		return !r.loose
	}
	return strings.EqualFold(r.name, name) || strings.EqualFold(r.folder, name)
}

// choices lists routes by name, or by number where a name would not tell them apart.
func choices(routes []route) []string {
	var names []string
	for i, r := range routes[:min(len(routes), maxChoicesListed)] {
		isNamesake := func(other route) bool { return other.answersTo(r.name) }
		switch {
		case r.loose && len(routes) > 1:
			// Beside real routes, loose points are landmarks.
		case r.name == "" || slices.ContainsFunc(routes[:i], isNamesake) || slices.ContainsFunc(routes[i+1:], isNamesake):
			names = append(names, "#"+strconv.Itoa(i+1))
		default:
			names = append(names, r.name)
		}
	}
	return names
}

// read gives every stop a height and a time.
func (r route) read(options Options) (reading Reading, err error) {
	if len(r.stops) > geofile.MaxPoints {
		return reading, errTooManyPoints
	}
	if len(r.stops) == 0 {
		return reading, errors.New("the route has no points")
	}
	for _, s := range r.stops {
		if err := s.Validate(); err != nil {
			return reading, fmt.Errorf("%s: %w", s.item, err)
		}
	}
	if needs := append(r.heightNeeds(options), r.timeNeeds(options)...); len(needs) > 0 {
		return reading, incomplete(needs...)
	}
	if options.AltM != nil && r.whyHeightsAreUnusable(options) == "" {
		reading.Overridden = "--alt replaces its heights"
	}
	if err := r.placeHeights(options); err != nil {
		return reading, err
	}
	reading.Name, reading.Notes, reading.settings = r.name, r.notes, r.settings
	reading.Datum, reading.GroundAltM, reading.Vehicle = r.datum, cmp.Or(options.GroundAltM, r.groundAltM), options.Vehicle
	reading.GroundAssumed = r.groundIsHomes && options.GroundAltM == nil
	depart := reading.departure(r.filedDeparture(options), options.Now)
	if r.keepsItsTimes(options) {
		reading.Waypoints, err = r.asTimed(depart)
		return reading, err
	}
	if options.SpeedMPS > 0 && !isUntimed(r.stops[0]) {
		reading.Overridden = cmp.Or(reading.Overridden, "--speed replaces its times")
		reading.Notes = append(reading.Notes, fmt.Sprintf("the file's times are replaced by those of flying at %g m/s", options.SpeedMPS))
	}
	err = r.flyAtItsSpeeds(&reading, depart, options)
	return reading, err
}

func (r *route) note(format string, values ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, values...))
}

// lacking says which stop lacks something, or "the file" if all do, or "" if none does.
func lacking(stops []stop, lacks func(stop) bool) string {
	first := slices.IndexFunc(stops, lacks)
	switch {
	case first < 0:
		return ""
	case slices.ContainsFunc(stops, func(s stop) bool { return !lacks(s) }):
		return stops[first].item
	default:
		return "the file"
	}
}
