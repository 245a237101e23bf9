package airspace

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routeCommandsCommand() *cobra.Command {
	var options client.ListCommandsOptions
	cmd := &cobra.Command{
		Use:     "commands",
		Short:   "List the movement and revocation commands for the project's vehicles",
		Example: "  fleetline route commands --state pending",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.CommandList, error) {
				return api.ListCommands(cmd.Context(), options)
			}, func(w io.Writer, list client.CommandList) {
				var rows output.Table
				for _, sent := range list.Commands {
					rows.Add(sent.ID, string(sent.Kind), string(sent.State), sent.VehicleID, sent.RouteID)
				}
				rows.PrintUnder(w, "No commands.", "COMMAND", "KIND", "STATE", "VEHICLE", "ROUTE")
				output.NextPage(w, list.Cursor)
			})
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	cmd.Flags().StringVar(&options.State, "state", "", "only those that are `pending|delivered`")
	return cmd
}
