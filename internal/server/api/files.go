package api

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/zone/zonefile"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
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
	Request          map[string]any `json:"request" doc:"The body for POST /v1/routes/plan, or for POST /v1/zones."`
}

func (s *Services) fileRoutes() []router.Route {
	return []router.Route{{
		// It reads nothing stored and stores nothing, so it needs no role.
		Method: http.MethodPost, Path: "/v1/files/read", Function: FunctionGeneral,
		Summary:      "Turn a mission, route or geozone file into a request",
		MaxBodyBytes: MaxFlightFileBytes, BodyCost: router.Expanding,
		Query: []router.Parameter{
			{Name: "depart", Description: "An RFC 3339 time, now, or a delay such as 10m."},
			{Name: "speed", Description: "Metres per second, in place of the file's times or default speed."},
			{Name: "alt", Description: "Metres, to fly the whole route level."},
			{Name: "altitude_reference", Description: "W84 or AMSL: the datum of alt, or of heights whose file names none."},
			{Name: "home_alt", Description: "The take-off point's height above sea level, in metres."},
			{Name: "ground_alt", Description: "The ground's height in the route's datum, in metres."},
			{Name: "name", Description: "The name or number of one of the file's routes."},
		},
		Handler: router.Reply(readFile).Accepting("application/octet-stream"),
	}, {
		Method: http.MethodGet, Path: "/v1/routes/{id}/export", Function: FunctionGeneral, Role: scope.Read,
		Summary: "Download a route's trajectory as GeoJSON or as a QGroundControl plan",
		Query:   []router.Parameter{{Name: "format", Description: "geojson (the default) or qgc."}},
		Handler: router.Raw("application/json", s.exportRoute),
	}}
}

func (s *Services) exportRoute(ctx context.Context, c *router.Call) error {
	route, err := s.Airspace.Route(ctx, c.Caller, c.ID())
	switch {
	case err != nil:
		return err
	case len(route.Trajectory) == 0:
		return fault.New(fault.Conflict, "no_trajectory", "the route reserves volumes, so it has no trajectory to export")
	case route.ReceiptID == "" || route.State == airspace.Cancelled:
		// A file outlives the reply, and nothing in it would tell the vehicle that its path is not reserved.
		return fault.New(fault.Conflict, "not_committed", "the route is %s, so its path is not reserved; only a committed trajectory is exported", route.State)
	}
	trajectory := flightfile.Trajectory{Name: cmp.Or(route.Label, route.RouteID)}
	for _, waypoint := range route.Trajectory {
		trajectory.Waypoints = append(trajectory.Waypoints, flightfile.Waypoint{Lat: waypoint.Lat, Lon: waypoint.Lon, AltM: waypoint.AltM, Time: waypoint.Time})
	}
	if ground := route.Ground; ground != nil {
		trajectory.GroundAltM = new(min(max(route.Trajectory[0].AltM, ground.LowM), ground.HighM))
	}

	write, mediaType, extension := trajectory.GeoJSON, "application/geo+json", ".geojson"
	switch c.Query("format") {
	case "", "geojson":
	case "qgc":
		write, mediaType, extension = trajectory.QGCPlan, "application/json", ".plan"
	default:
		return fault.Field("format", "must be geojson or qgc")
	}
	file, err := write()
	if err != nil {
		return err
	}
	c.Writer.Header().Set("Content-Type", mediaType)
	c.Writer.Header().Set("Content-Disposition", `attachment; filename="`+route.RouteID+extension+`"`)
	_, err = c.Writer.Write(append(file, '\n'))
	return err
}

func readFile(_ context.Context, c *router.Call) (FileReply, error) {
	options, err := fileOptions(c)
	if err != nil {
		return FileReply{}, err
	}
	file, err := c.Body()
	if err != nil {
		return FileReply{}, err
	}
	mission, err := flightfile.ReadMission(file, options)
	if errors.Is(err, flightfile.ErrHoldsZones) {
		zones, err := zonefile.Read(file)
		return FileReply{Kind: KindZones, Format: zones.Format, Notes: zones.Notes, Request: map[string]any{"zones": zones.Zones}}, fileFault(err)
	}
	if err != nil {
		return FileReply{}, fileFault(err)
	}
	// Each unnamed vehicle is a different one, or two files planned for one time would be one vehicle in two places.
	request := map[string]any{
		"vehicle": map[string]any{"id": "drone-" + uuid.NewString()[:8], "class": "unspecified"},
		"region":  "unspecified",
	}
	maps.Copy(request, mission.PlanRequest())
	return FileReply{
		Kind: KindMission, Format: mission.Format, Name: mission.Name, Notes: mission.Notes,
		DepartureAssumed: mission.DepartureAssumed, Request: request,
	}, nil
}

func fileOptions(c *router.Call) (options flightfile.Options, err error) {
	options = flightfile.Options{
		Name: c.Query("name"), Datum: geofile.Datum(strings.ToUpper(c.Query("altitude_reference"))), Now: time.Now(),
	}
	if options.Depart, err = flightfile.ParseDeparture(c.Query("depart"), options.Now); err != nil {
		return options, fault.Field("depart", "cannot be read: %v", err)
	}
	var speedMPS *float64
	for _, number := range []struct {
		name string
		into **float64
	}{{"speed", &speedMPS}, {"alt", &options.AltM}, {"home_alt", &options.HomeAltM}, {"ground_alt", &options.GroundAltM}} {
		if text := strings.TrimSpace(c.Query(number.name)); text != "" {
			value, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return options, fault.Field(number.name, "must be a number")
			}
			*number.into = &value
		}
	}
	if speedMPS != nil {
		if options.SpeedMPS = *speedMPS; options.SpeedMPS <= 0 {
			return options, fault.Field("speed", "must be above 0 m/s")
		}
	}
	return options, nil
}

func fileFault(err error) error {
	if err == nil {
		return nil
	}
	if incomplete, ok := errors.AsType[*flightfile.IncompleteError](err); ok {
		return fault.New(fault.Invalid, "incomplete_file", "%v", err).With("needs", incomplete.Needs)
	}
	return fault.New(fault.Invalid, "unreadable_file", "%v", err)
}
