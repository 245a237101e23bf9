package airspace

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routeExtendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extend ROUTE_ID FILE",
		Short: "Add a file's path to the end of a booking",
		Long: `Add a file's path to the end of a booking, with a proof and a receipt of its own.
If that is refused, the booking stands as it was.

A file with no times goes on from the moment at which the booking ends, so it
should start where the booking ends.`,
		Example: "  fleetline route extend ROUTE_ID examples/flights/onward.csv --speed 10",
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return extendRoute(cmd, args[0], args[1]) },
	}
	addMissionFlags(cmd)
	addTimeUncertaintyFlag(cmd)
	return command.Writes(cmd)
}

func extendRoute(cmd *cobra.Command, routeID, path string) error {
	file, mission, err := readMissionAfter(cmd, path, routeID)
	if err != nil {
		return err
	}
	// A command that is repeated to replay it has its departure spelled out.
	var booked client.Route
	if mission.DepartureAssumed || cmd.Flags().Changed("depart") {
		booked = file.booked
	}
	if n := len(booked.Trajectory); mission.DepartureAssumed && n > 0 {
		command.Pin(cmd, "depart", booked.Trajectory[n-1].Time.Format(time.RFC3339Nano))
		if mission, err = file.read(); err != nil {
			return err
		}
	}
	output.Notes(cmd, mission.Notes)
	pinDeparture(cmd, mission)

	if err := applyFlags(cmd, mission.Request, requestFields); err != nil {
		return err
	}
	// An extension takes the file's shape and its time uncertainty. The vehicle and the ground stay as they were filed.
	// It goes through the server's type, which keeps a height that the file leaves out from becoming zero.
	checked, err := command.Convert[airspace.ExtendRequest](mission.Request)
	if err != nil {
		return err
	}
	onward, err := command.Convert[client.ExtendRequest](checked)
	if err != nil {
		return err
	}
	// The joint is looked for along the whole booking, since on a replay the booking has been extended past it.
	if len(onward.Waypoints) > 0 && slices.ContainsFunc(booked.Trajectory, func(w client.Waypoint) bool { return coincide(w, onward.Waypoints[0]) }) {
		onward.Waypoints = onward.Waypoints[1:]
	}
	return callForRoute(cmd, file.server, func(api client.Client) (client.Route, error) { return api.ExtendRoute(cmd.Context(), routeID, onward) })
}

// coincide reports whether two waypoints are over the same place at the same time.
func coincide(a, b client.Waypoint) bool {
	const samePlaceMM = 1000
	return a.Time.Equal(b.Time) && pointOf(a).Ground.DistanceMM(pointOf(b).Ground) < samePlaceMM
}

func pointOf(w client.Waypoint) geometry.Point {
	return flight.Waypoint{Lat: w.Lat, Lon: w.Lon, AltM: w.AltM, Time: w.Time}.Point()
}
