// Package flightfile reads missions and routes, and writes them out again as they were booked.
//
// A mission (a QGroundControl plan, QGC WPL, DJI WPML or Litchi) is a list of items for an autopilot.
// Its reader only translates the items, and package flightmodel works out what is flown. A route
// (GeoJSON, KML, GPX or CSV) is a bare line, which is booked as it is drawn.
//
// A reader gets the file right, or refuses it with the item and the cause.
package flightfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// ErrHoldsZones says that a file is one for zonefile.Read.
var ErrHoldsZones = errors.New("the file holds areas, not a route: add geozones with `fleetline zones import`")

// Reading is the flight that a file describes.
type Reading struct {
	Format geofile.Format
	Name   string
	// Notes say what was assumed or left out, for the operator to check.
	Notes []string
	// Overridden says how the options made the flight differ from the file, if they did.
	Overridden string
	// DepartureAssumed is set when neither the file nor the options say when to leave.
	DepartureAssumed bool

	Waypoints  []flight.Waypoint
	Datum      geofile.Datum
	Volumes    []flight.Volume
	Fence      []flight.FenceArea
	GroundAltM *float64
	// GroundAssumed is set where GroundAltM stands only for the ends of the flight, not the land between.
	GroundAssumed bool
	// Vehicle is the profile that the flight was worked out for.
	Vehicle flight.Profile

	// settings are other fields of the request, such as those that a saved request spells out.
	settings map[string]any
}

// PlanRequest gives the fields of a plan request that the file determines, except the vehicle's profile.
func (r Reading) PlanRequest() map[string]any {
	request := map[string]any{}
	maps.Copy(request, r.settings)
	if len(r.Waypoints) > 0 {
		request["waypoints"], request["altitude_reference"] = r.Waypoints, r.Datum
	}
	if len(r.Volumes) > 0 {
		request["volumes"] = r.Volumes
	}
	if len(r.Fence) > 0 {
		request["fence"] = r.Fence
	}
	if r.GroundAltM != nil {
		request["ground_alt_m"] = *r.GroundAltM
	}
	if r.GroundAssumed {
		request["ground_assumed"] = true
	}
	return request
}

// document is a file, parsed. It holds either a mission or routes.
type document struct {
	format geofile.Format
	text   []byte
	routes []route

	mission *flightmodel.Mission
	fence   []flight.FenceArea
	// needs are what the mission's reader has to ask, beside what the flight model does.
	needs []flightmodel.Need
	// rewrite gives the file with the mission's items revised.
	rewrite func(items []flightmodel.Revised, vehicle flight.Profile) ([]byte, error)
	// rows are the mission's items as MAVLink has them, if it is a MAVLink mission.
	rows []row
}

// Read recognises a file by its content and gives the flight in it.
func Read(file []byte, options Options) (reading Reading, err error) {
	doc, err := parse(file, options)
	switch {
	case err != nil:
		return Reading{}, err
	case doc.format == geofile.FormatF3548:
		reading, err = readVolumes(doc.text, options)
	case doc.mission != nil:
		reading, err = doc.readMission(options)
	default:
		var chosen route
		if chosen, err = choose(doc.routes, options.Name); err == nil {
			reading, err = chosen.read(options)
		}
	}
	reading.Format = doc.format
	return reading, err
}

func parse(file []byte, options Options) (doc document, err error) {
	if err := options.validate(); err != nil {
		return doc, err
	}
	if doc.text, err = geofile.Text(file); err != nil {
		return doc, err
	}
	if doc.format, err = geofile.Recognise(doc.text); err != nil {
		return doc, err
	}
	switch doc.format {
	case geofile.FormatQGCPlan:
		err = doc.parsePlan()
	case geofile.FormatWPL:
		err = doc.parseWPL(options)
	case geofile.FormatWPML:
		err = doc.parseWPML(file)
	case geofile.FormatCSV:
		err = doc.parseCSV(options)
	case geofile.FormatGeoJSON:
		doc.routes, err = readGeoJSON(doc.text, options)
	case geofile.FormatKML:
		doc.routes, err = readKML(doc.text, options)
	case geofile.FormatGPX:
		doc.routes, err = readGPX(doc.text)
	case geofile.FormatRequest:
		doc.routes, err = readRequest(doc.text)
	case geofile.FormatF3548:
	default:
		err = ErrHoldsZones
	}
	return doc, err
}

func (d document) readMission(options Options) (Reading, error) {
	flown, err := d.fly(options)
	if err != nil {
		return Reading{}, err
	}
	reading := Reading{
		Notes: flown.Notes, Datum: geofile.AMSL, Fence: d.fence, GroundAltM: flown.GroundAltM, GroundAssumed: !flown.GroundIsLevel, Vehicle: flown.Vehicle,
	}
	if options.SpeedMPS > 0 && d.mission.FirstSpeedMPS() == 0 {
		reading.Notes = append(reading.Notes, fmt.Sprintf("the file sets no speed, so it must not be flown unless the vehicle's own is %g m/s; "+
			"`fleetline route export` writes that speed into it", options.SpeedMPS))
	}
	depart := reading.departure(options.Depart, options.Now)
	reading.Waypoints, reading.Volumes = flown.Waypoints(depart), flown.Volumes(depart, false)
	if flown.Vehicle.Airframe != flight.Multirotor {
		d.coverExport(&reading, options)
	}
	return reading, reading.addFenceCeiling(d.heightErrorM(options))
}

// coverExport widens a wing's booking to hold its export too. That states its speed, which a VTOL's rotors and
// a landing sequence then keep to as well. Where no widening will do, it is the export that is refused.
func (d document) coverExport(reading *Reading, options Options) {
	line := reading.Waypoints
	filed := Booking{Waypoints: aboveEllipsoid(line), Volumes: reading.Volumes, FiledDeparture: line[0].Time, Options: options}
	if _, fitted, err := d.revised(filed, d.format); err == nil {
		reading.Volumes = fitted.Volumes
		for i, w := range fitted.Waypoints {
			w.AltM = line[i].AltM
			line[i] = w
		}
	}
}

// aboveEllipsoid turns a line's heights above sea level into W84 ones.
func aboveEllipsoid(line []flight.Waypoint) []flight.Waypoint {
	line = slices.Clone(line)
	for i, w := range line {
		line[i].AltM += geoid.OffsetM(w.Lat, w.Lon)
	}
	return line
}

// fly gives the mission to the flight model.
func (d document) fly(options Options) (*flightmodel.Flight, error) {
	isDJI, given := d.mission.Autopilot == flight.DJI, options.Vehicle
	switch {
	case options.AltM != nil:
		return nil, errors.New("a mission carries its own heights, so --alt does not apply")
	case given.Autopilot != "" && isDJI != (given.Autopilot == flight.DJI):
		return nil, fmt.Errorf("the vehicle's autopilot is %s, which cannot fly a %s file", given.Autopilot, d.format)
	case isDJI && given.Airframe != "" && given.Airframe != flight.Multirotor:
		return nil, fmt.Errorf("the vehicle is a %s, which cannot fly a %s file", given.Airframe, d.format)
	}
	conditions, err := options.conditions(*d.mission)
	if err := cmp.Or(err, checkContinues(d.rows, cmp.Or(given.Autopilot, d.mission.Autopilot))); err != nil {
		return nil, err
	}
	flown, err := flightmodel.Fly(*d.mission, conditions)
	if missing, ok := errors.AsType[*flightmodel.IncompleteError](err); ok {
		return nil, incomplete(append(missing.Needs, d.needs...)...)
	}
	if err == nil && len(d.needs) > 0 {
		return nil, incomplete(d.needs...)
	}
	return flown, err
}

// departure is the given time or, if that is zero, a minute from now.
func (r *Reading) departure(given, now time.Time) time.Time {
	if !given.IsZero() {
		return given.UTC()
	}
	r.DepartureAssumed = true
	r.Notes = append(r.Notes, "the file has no departure time, so the flight leaves in a minute; give --depart to choose")
	return now.Add(time.Minute).Truncate(time.Second).UTC()
}

// Places lists the positions that a file names. Unlike Read, it needs no answers and no terrain.
func Places(file []byte) (places []flightmodel.Place, err error) {
	doc, err := parse(file, Options{})
	if err != nil {
		return nil, err
	}
	for _, r := range doc.routes {
		for _, s := range r.stops {
			if s.Validate() == nil {
				places = append(places, s.place())
			}
		}
	}
	if doc.mission == nil {
		return places, nil
	}
	if doc.mission.Home != nil {
		places = append(places, *doc.mission.Home)
	}
	for _, rally := range doc.mission.Rally {
		places = append(places, rally.Place)
	}
	for _, item := range doc.mission.Items {
		if item.Place != nil {
			places = append(places, *item.Place)
		}
		if item.Structure != nil {
			places = append(places, item.Structure.Outline...)
		}
	}
	return places, nil
}
