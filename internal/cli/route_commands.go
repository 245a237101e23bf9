package cli

import (
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/airspace"
)

func routeCommandsCommand() *cobra.Command {
	cmd := paged(&cobra.Command{
		Use:     "commands",
		Short:   "List the movement and revocation commands for the project's vehicles",
		Example: "  fleetline route commands --state pending",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return call(cmd, http.MethodGet, "/v1/commands"+queryOf(cmd, "state", "limit", "cursor"), nil, func(w io.Writer, list airspace.CommandList) {
				var rows columns
				for _, command := range list.Commands {
					rows.add(command.ID, string(command.Kind), string(command.State), command.VehicleID, command.RouteID)
				}
				rows.printUnder(w, "No commands.", "COMMAND", "KIND", "STATE", "VEHICLE", "ROUTE")
				describeNextPage(w, list.Cursor)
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
			return call(cmd, http.MethodPost, pathTo("commands", args[0])+"/acknowledge", nil, func(w io.Writer, command airspace.Command) {
				fmt.Fprintf(w, "The %s command for %s is %s.\n", command.Kind, command.VehicleID, command.State)
			})
		},
	}
}
