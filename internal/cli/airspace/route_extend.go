package airspace

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/kernel/wire"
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
	return cmd
}

func extendRoute(cmd *cobra.Command, routeID, path string) error {
	file, mission, err := readMission(cmd, path)
	if err != nil {
		return err
	}
	var end *flight.Waypoint
	if mission.DepartureAssumed {
		booked, err := client.Get[airspace.Route](cmd.Context(), file.server, command.PathTo("routes", routeID))
		if err != nil {
			return err
		}
		if n := len(booked.Trajectory); n > 0 {
			end = &booked.Trajectory[n-1]
			if mission, err = file.read(end.Time.Format(time.RFC3339Nano)); err != nil {
				return err
			}
		}
	}
	output.Notes(cmd, mission.Notes)

	if err := applyFlags(cmd, mission.Request, requestFields); err != nil {
		return err
	}
	// An extension takes the file's shape and the doubt in its times. The vehicle and the ground stay as they were filed.
	onward, err := client.Decode[airspace.ExtendRequest](wire.Marshal(mission.Request))
	if err != nil {
		return err
	}
	const samePlaceMM = 1000
	if end != nil && onward.Waypoints[0].Point().Ground.DistanceMM(end.Point().Ground) < samePlaceMM {
		onward.Waypoints = onward.Waypoints[1:]
	}
	return sendForRoute(cmd, file.server, command.PathTo("routes", routeID)+"/extend", onward)
}
