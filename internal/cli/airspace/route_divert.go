package airspace

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routeDivertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "divert ROUTE_ID FILE",
		Short: "Replace what an active flight has still to fly",
		Long: `Replace what an active flight has still to fly with a file's line, which starts where
the vehicle is. It may lead out of a zone that has appeared around the vehicle.
If it is refused, the booking stands as it was.`,
		Example: "  fleetline route divert ROUTE_ID way-home.csv --speed 10",
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return divertRoute(cmd, args[0], args[1]) },
	}
	addMissionFlags(cmd)
	cmd.Flags().Bool("for-mission", false, "book the landing and the times of its QGC or WPL export (default: if it ends on the ground, and they are clear)")
	cmd.Flags().Duration("load-time", 30*time.Second, "hold the old way for this long, while the vehicle is given the new one")
	return command.Writes(cmd)
}

func divertRoute(cmd *cobra.Command, routeID, path string) error {
	file, mission, err := readMissionAfter(cmd, path, routeID)
	if err == nil && geofile.Format(mission.Format).IsMission() {
		return fmt.Errorf("%s is a mission, which is booked from the ground at its home: divert along a line that starts where the vehicle is, in CSV, GeoJSON, KML or GPX", path)
	}
	if err == nil && mission.DepartureAssumed {
		command.Pin(cmd, "depart", time.Now().UTC().Format(time.RFC3339Nano))
		mission, err = file.read()
	}
	if err != nil {
		return err
	}
	output.Notes(cmd, mission.Notes)
	pinDeparture(cmd, mission)
	if err := applyFlags(cmd, mission.Request, map[string]string{"for-mission": "for_mission"}); err != nil {
		return err
	}

	// The server's type keeps a height that the file leaves out from becoming zero.
	checked, err := command.Convert[airspace.DivertRequest](mission.Request)
	if err != nil {
		return err
	}
	request, err := command.Convert[client.DivertRequest](checked)
	if err != nil {
		return err
	}
	loadTime, err := cmd.Flags().GetDuration("load-time")
	if err != nil {
		return err
	}
	request.LoadTimeS = loadTime.Seconds()
	return callForRoute(cmd, file.server, func(api client.Client) (client.Route, error) { return api.DivertRoute(cmd.Context(), routeID, request) })
}
