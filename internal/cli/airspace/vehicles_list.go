package airspace

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func vehiclesListCommand() *cobra.Command {
	var options client.ListVehiclesOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's vehicles",
		Example: "  fleetline vehicles list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.VehicleList, error) {
				return api.ListVehicles(cmd.Context(), options)
			}, describeVehicles)
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	return cmd
}

func describeVehicles(w io.Writer, list client.VehicleList) {
	var rows output.Table
	for _, profile := range list.Vehicles {
		rows.Add(profile.ID, orUnknown(profile.Class), orUnknown(profile.Airframe), orUnknown(profile.Autopilot))
	}
	rows.PrintUnder(w, "No vehicles. To add one: fleetline vehicles set VEHICLE_ID", "VEHICLE", "CLASS", "AIRFRAME", "AUTOPILOT")
	output.NextPage(w, list.Cursor)
}
