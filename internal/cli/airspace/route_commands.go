package airspace

import (
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routeCommandsCommand() *cobra.Command {
	cmd := command.Paged(&cobra.Command{
		Use:     "commands",
		Short:   "List the movement and revocation commands for the project's vehicles",
		Example: "  fleetline route commands --state pending",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, http.MethodGet, "/v1/commands"+command.QueryOf(cmd, "state", "limit", "cursor"), nil, func(w io.Writer, list airspace.CommandList) {
				var rows output.Table
				for _, vehicleCommand := range list.Commands {
					rows.Add(vehicleCommand.ID, string(vehicleCommand.Kind), string(vehicleCommand.State), vehicleCommand.VehicleID, vehicleCommand.RouteID)
				}
				rows.PrintUnder(w, "No commands.", "COMMAND", "KIND", "STATE", "VEHICLE", "ROUTE")
				output.NextPage(w, list.Cursor)
			})
		},
	})
	cmd.Flags().String("state", "", "only those that are `pending|delivered`")
	return cmd
}

func routeAcknowledgeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "acknowledge COMMAND_ID",
		Short:   "Say that a command has reached its vehicle",
		Example: "  fleetline route acknowledge COMMAND_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, http.MethodPost, command.PathTo("commands", args[0])+"/acknowledge", nil, func(w io.Writer, vehicleCommand airspace.Command) {
				fmt.Fprintf(w, "The %s command for %s is %s.\n", vehicleCommand.Kind, vehicleCommand.VehicleID, vehicleCommand.State)
			})
		},
	}
}
