package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone/zonefile"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/server/router"
)

// MaxFlightFileBytes bounds a file that is sent to be read.
const MaxFlightFileBytes = 16 << 20

// The kinds of file.
const (
	KindMission = "mission"
	KindZones   = "zones"
)

// FileReply is a file turned into a request.
type FileReply struct {
	Kind             string         `json:"kind" doc:"mission or zones"`
	Format           geofile.Format `json:"format"`
	Name             string         `json:"name,omitempty"`
	Notes            []string       `json:"notes" doc:"What was assumed or left out. Show these to the operator."`
	DepartureAssumed bool           `json:"departure_assumed,omitzero" doc:"The file has no times and depart was not given."`
	Overridden       string         `json:"overridden,omitempty" doc:"How the parameters made the flight differ from the file, which must then not be flown."`
	Request          map[string]any `json:"request" doc:"The body for POST /v1/routes/plan, or for POST /v1/zones."`
}

func (s *Services) fileRoutes() []router.Route {
	return []router.Route{{
		// It stores nothing, so it needs no role. A vehicle's profile is used if the caller may read it.
		Method: http.MethodPost, Path: "/v1/files/read", Function: FunctionGeneral,
		Summary:      "Turn a mission, route or geozone file into a request",
		MaxBodyBytes: MaxFlightFileBytes, BodyCost: router.Expanding,
		Query: []router.Parameter{
			{Name: "depart", Description: "An RFC 3339 time, now, or a delay such as 10m."},
			{Name: "speed", Description: "Metres per second: the vehicle's speed where the file sets none. It replaces a route's times."},
			{Name: "alt", Description: "Metres, to fly the whole route level."},
			{Name: "altitude_reference", Description: "W84 or AMSL: the datum of alt, or of heights whose file names none."},
			{Name: "home_alt", Description: "The take-off point's height above sea level, in metres."},
			{Name: "ground_alt", Description: "The ground's height in the route's datum, in metres."},
			{Name: "name", Description: "The name or number of one of the file's routes."},
			{Name: "home", Description: "The take-off point as LAT,LON, or first for under the first waypoint."},
			{Name: "vehicle", Description: "The vehicle's id. Its stored profile answers what the other parameters do not."},
			{Name: "airframe", Description: "multirotor, fixed-wing or vtol."},
			{Name: "autopilot", Description: "px4, ardupilot or dji."},
			{Name: "return_alt", Description: "The least height above home at which the vehicle returns, in metres."},
			{Name: "duration", Description: "For a mission that does not end by itself: how long after departure it is brought down, such as 10m."},
			{Name: "finish", Description: "A Litchi mission's finish action: return, land, hover, first-waypoint or reverse."},
			{Name: "takeoff_heading", Description: "The direction in which a fixed wing is launched, in degrees."},
			{Name: "wind", Description: "The wind, in knots."},
			{Name: "wind_from", Description: "Where the wind blows from, in degrees."},
			{Name: "filename", Description: "What to call the file, which is kept with the route for its export."},
		},
		Handler: router.Reply(s.readFile).Accepting("application/octet-stream"),
	}, {
		Method: http.MethodGet, Path: "/v1/routes/{id}/export", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Download a booking as the file that it was planned from, or in another format",
		Query: []router.Parameter{{
			Name: "format", Description: "geojson, qgc, wpl, kml, gpx, csv or wpml. The default is that of the route's file, or else geojson.",
		}},
		Handler: router.Raw("*/*", s.exportRoute),
	}}
}

func (s *Services) readFile(ctx context.Context, c *router.Call) (FileReply, error) {
	options, err := fileOptions(c)
	if err != nil {
		return FileReply{}, err
	}
	file, err := c.Body()
	if err != nil {
		return FileReply{}, err
	}
	vehicle, err := s.vehicleOfFile(ctx, c)
	if err != nil {
		return FileReply{}, err
	}
	if options.TerrainErrorM, err = s.Airspace.TerrainErrorM(ctx, c.Caller); err != nil {
		return FileReply{}, err
	}
	ground := s.Airspace.Ground(ctx, c.Caller)
	options.Vehicle, options.Ground = options.Vehicle.Or(vehicle.Profile), ground.HeightM

	reading, err := flightfile.Read(file, options)
	if err := ground.Err(); err != nil {
		return FileReply{}, err
	}
	if errors.Is(err, flightfile.ErrHoldsZones) {
		zones, err := zonefile.Read(file)
		return FileReply{Kind: KindZones, Format: zones.Format, Notes: zones.Notes, Request: map[string]any{"zones": zones.Zones}}, fileFault(err)
	}
	if err != nil {
		return FileReply{}, fileFault(err)
	}
	reply := FileReply{
		Kind: KindMission, Format: reading.Format, Name: reading.Name, Notes: reading.Notes,
		DepartureAssumed: reading.DepartureAssumed, Overridden: reading.Overridden,
	}
	vehicle.Profile = reading.Vehicle
	reply.Request = map[string]any{"vehicle": vehicle, "region": "unspecified"}
	maps.Copy(reply.Request, reading.PlanRequest())
	if options.WindKn > 0 {
		reply.Request["weather"] = flight.Weather{WindKn: options.WindKn, WindFromDeg: options.WindFromDeg}
	}
	switch {
	case !flightfile.CanExport(reading.Format):
	case len(file) > airspace.MaxSourceBytes && reading.Format.IsMission():
		return FileReply{}, fileFault(fmt.Errorf("the mission is over %d MiB, too large to be kept and given back as it is booked: "+
			"split it, or take images and surface models out of its archive", airspace.MaxSourceBytes>>20))
	case len(file) > airspace.MaxSourceBytes:
		reply.Notes = append(reply.Notes, fmt.Sprintf("the file is over %d MiB, so its export will have the booked line without the file's other properties or columns", airspace.MaxSourceBytes>>20))
	default:
		source := airspace.Source{Name: fmt.Sprintf("%.60s", cmp.Or(c.Query("filename"), string(reading.Format))), Format: string(reading.Format), Content: file}
		source.Settings, err = wire.Marshal(options)
		reply.Request["source"] = source
	}
	return reply, err
}

// vehicleOfFile gives the vehicle that the caller names, with its stored profile if it has one.
func (s *Services) vehicleOfFile(ctx context.Context, c *router.Call) (flight.Vehicle, error) {
	// Each unnamed vehicle is a different one, or two files planned for one time would be one vehicle in two places.
	named := strings.TrimSpace(c.Query("vehicle"))
	vehicle := flight.Vehicle{ID: cmp.Or(named, "drone-"+uuid.NewString()[:8]), Class: "unspecified"}
	if named == "" || c.Caller.Require(scope.Read) != nil {
		return vehicle, nil
	}
	if _, err := wire.Label("vehicle", named, flight.MaxNameBytes); err != nil {
		return vehicle, err
	}
	stored, err := s.Airspace.Vehicle(ctx, c.Caller, named)
	if fault.Is(err, "not_found") {
		return vehicle, nil
	}
	vehicle.Class, vehicle.Profile = cmp.Or(stored.Class, vehicle.Class), stored.Profile
	return vehicle, err
}

func fileOptions(c *router.Call) (options flightfile.Options, err error) {
	word := func(name string) string { return strings.ToLower(strings.TrimSpace(c.Query(name))) }
	number := func(name string) *float64 {
		if word(name) == "" {
			return nil
		}
		value, parseErr := geofile.ParseNumber(word(name))
		if parseErr != nil {
			err = fault.Field(name, "must be a number")
		}
		return &value
	}
	// amount is 0 if it is not given.
	amount := func(name string, mayBeZero bool) float64 {
		value := number(name)
		if value == nil {
			return 0
		}
		if *value <= 0 && !mayBeZero && err == nil {
			err = fault.Field(name, "must be above 0")
		}
		return *value
	}
	options = flightfile.Options{
		Name: c.Query("name"), Now: time.Now(), Datum: geofile.Datum(strings.ToUpper(c.Query("altitude_reference"))),
		SpeedMPS: amount("speed", false), AltM: number("alt"), GroundAltM: number("ground_alt"), Home: word("home"), HomeAltM: number("home_alt"),
		Finish: word("finish"), TakeOffHeadingDeg: number("takeoff_heading"), WindKn: amount("wind", true), WindFromDeg: amount("wind_from", true),
		Vehicle: flight.Profile{
			Airframe: flight.Airframe(word("airframe")), Autopilot: flight.Autopilot(word("autopilot")), ReturnAltM: amount("return_alt", false),
		},
	}
	if err != nil {
		return options, err
	}
	if (word("wind") == "") != (word("wind_from") == "") {
		return options, fault.Field("wind", "and wind_from must both be given, or neither")
	}
	if word("duration") != "" {
		duration, err := time.ParseDuration(word("duration"))
		if err != nil || duration <= 0 {
			return options, fault.Field("duration", "must be a length of time with its unit, such as 10m")
		}
		options.DurationS = duration.Seconds()
	}
	if options.Depart, err = flightfile.ParseDeparture(c.Query("depart"), options.Now); err != nil {
		return options, fault.Field("depart", "cannot be read: %v", err)
	}
	return options, nil
}

func fileFault(err error) error {
	if err == nil {
		return nil
	}
	if incomplete, ok := errors.AsType[*flightmodel.IncompleteError](err); ok {
		return fault.New(fault.Invalid, "incomplete_file", "%v", err).With("needs", incomplete.Needs)
	}
	return fault.New(fault.Invalid, "unreadable_file", "%v", err)
}
