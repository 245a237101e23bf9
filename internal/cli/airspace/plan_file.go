package airspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/server/api"
)

// addMissionFlags adds the flags that supply what a mission file leaves out.
func addMissionFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("depart", "", "when to leave: an RFC 3339 `TIME`, now, or a delay such as +10m")
	flags.Float64("speed", 0, "the vehicle's speed in `M_PER_S` where the file sets none; it also replaces a route's times")
	flags.Float64("alt", 0, "fly the whole route level at `M`")
	flags.String("altitude-reference", "", "the datum of --alt, or of heights whose file names none: `W84|AMSL`")
	flags.Float64("home-alt", 0, "the take-off point, in `M` above sea level; heights with no other datum count from it")
	flags.Float64("ground-alt", 0, "the ground, in `M` of the route's datum; home's height says that it is level")
	flags.String("name", "", "which `ROUTE` of the file, by name or number")
	flags.String("home", "", "the take-off point as `LAT,LON`, or first for under the first waypoint")
	flags.String("airframe", "", "`multirotor|fixed-wing|vtol` (default: the vehicle's profile, then the file's)")
	flags.String("autopilot", "", "`px4|ardupilot|dji` (default: the vehicle's profile, then the file's)")
	flags.Float64("return-alt", 0, "the least height of a return, in `M` above home (default: the profile's, then the autopilot's)")
	flags.String("duration", "", "for a mission that never ends, or ends in the air: the `TIME` after departure, such as 10m, when it is brought down")
	flags.String("finish", "", "a Litchi mission's finish `ACTION`: "+strings.Join(flightfile.Finishes, ", "))
	flags.Float64("takeoff-heading", 0, "the direction in which a fixed wing is launched, in `DEGREES` (default: any)")
}

// missionFile is a file that the server turns into a request.
type missionFile struct {
	cmd     *cobra.Command
	server  client.Client
	path    string
	content []byte
	// booked is the route that the file goes on from, if any. Its vehicle and its wind stand in for flags.
	booked client.Route
}

func readMission(cmd *cobra.Command, path string) (missionFile, client.FileReply, error) {
	return readMissionAfter(cmd, path, "")
}

// readMissionAfter reads a file as the vehicle of a route would fly it, if one is named.
// It opens the file before it connects, so that a mistyped name starts no instance.
func readMissionAfter(cmd *cobra.Command, path, routeID string) (file missionFile, mission client.FileReply, err error) {
	file = missionFile{cmd: cmd, path: path}
	if file.content, err = input.Bytes(cmd, path); err != nil {
		return file, mission, err
	}
	if len(file.content) > api.MaxFlightFileBytes {
		return file, mission, fmt.Errorf("%s is larger than %d MiB: save the one route in a file of its own", path, api.MaxFlightFileBytes>>20)
	}
	if file.server, err = connect.Client(cmd); err != nil {
		return file, mission, err
	}
	var unread error
	if routeID != "" {
		file.booked, unread = file.server.GetRoute(cmd.Context(), routeID)
	}
	mission, err = file.read()
	// A file that keeps its own times needs nothing of the route, so a key that may only fly can send it.
	if unread != nil && (err != nil || mission.DepartureAssumed || cmd.Flags().Changed("depart") || cmd.Flags().Changed("speed")) {
		err = output.Failure(cmd, unread)
	}
	return file, mission, err
}

// read has the server read the file, with the flags as they now stand.
func (f missionFile) read() (client.FileReply, error) {
	cmd, vehicle := f.cmd, f.booked.Vehicle
	var windKn, windFromDeg *float64
	if weather := f.booked.Weather; weather.WindKn > 0 {
		windKn, windFromDeg = &weather.WindKn, &weather.WindFromDeg
	}
	mission, err := f.server.ReadFile(cmd.Context(), f.content, client.ReadFileOptions{
		Depart:            command.String(cmd, "depart"),
		Speed:             command.Float(cmd, "speed"),
		Alt:               command.Float(cmd, "alt"),
		AltitudeReference: command.String(cmd, "altitude-reference"),
		HomeAlt:           command.Float(cmd, "home-alt"),
		GroundAlt:         command.Float(cmd, "ground-alt"),
		Name:              command.String(cmd, "name"),
		Home:              command.String(cmd, "home"),
		Vehicle:           cmp.Or(command.String(cmd, "vehicle"), vehicle.ID),
		Airframe:          cmp.Or(command.String(cmd, "airframe"), string(vehicle.Airframe)),
		Autopilot:         cmp.Or(command.String(cmd, "autopilot"), string(vehicle.Autopilot)),
		ReturnAlt:         command.Float(cmd, "return-alt"),
		Duration:          command.String(cmd, "duration"),
		Finish:            command.String(cmd, "finish"),
		TakeoffHeading:    command.Float(cmd, "takeoff-heading"),
		Wind:              cmp.Or(command.Float(cmd, "wind"), windKn),
		WindFrom:          cmp.Or(command.Float(cmd, "wind-from"), windFromDeg),
		Filename:          labelOf(filepath.Base(f.path)),
	})
	switch {
	case err != nil:
		return mission, fmt.Errorf("%s: %w", f.path, output.Failure(cmd, err))
	case mission.Kind == api.KindZones:
		return mission, fmt.Errorf("%s holds geozones, not a route: add them with `fleetline zones import`", f.path)
	}
	return mission, nil
}
