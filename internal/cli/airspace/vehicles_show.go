package airspace

import (
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func vehiclesShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show VEHICLE_ID",
		Short:   "Show a vehicle's profile",
		Example: "  fleetline vehicles show WING-2",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, func(api client.Client) (client.VehicleProfile, error) {
				return api.GetVehicle(cmd.Context(), args[0])
			}, describeVehicle)
		},
	}
}
