package airspace

import (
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
}

// readMission opens the file before it connects, so that a mistyped name starts no instance.
func readMission(cmd *cobra.Command, path string) (file missionFile, mission client.FileReply, err error) {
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
	mission, err = file.read()
	return file, mission, err
}

// read has the server read the file, with the flags as they now stand.
func (f missionFile) read() (client.FileReply, error) {
	cmd := f.cmd
	mission, err := f.server.ReadFile(cmd.Context(), f.content, client.ReadFileOptions{
		Depart:            command.String(cmd, "depart"),
		Speed:             command.Float(cmd, "speed"),
		Alt:               command.Float(cmd, "alt"),
		AltitudeReference: command.String(cmd, "altitude-reference"),
		HomeAlt:           command.Float(cmd, "home-alt"),
		GroundAlt:         command.Float(cmd, "ground-alt"),
		Name:              command.String(cmd, "name"),
		Home:              command.String(cmd, "home"),
		Vehicle:           command.String(cmd, "vehicle"),
		Airframe:          command.String(cmd, "airframe"),
		Autopilot:         command.String(cmd, "autopilot"),
		ReturnAlt:         command.Float(cmd, "return-alt"),
		Duration:          command.String(cmd, "duration"),
		Finish:            command.String(cmd, "finish"),
		TakeoffHeading:    command.Float(cmd, "takeoff-heading"),
		Wind:              command.Float(cmd, "wind"),
		WindFrom:          command.Float(cmd, "wind-from"),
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
