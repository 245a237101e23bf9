package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func routeAcknowledgeCommand() *cobra.Command {
	return command.Writes(&cobra.Command{
		Use:     "acknowledge COMMAND_ID",
		Short:   "Say that a command has reached its vehicle",
		Example: "  fleetline route acknowledge COMMAND_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, func(api client.Client) (client.CommandAcknowledged, error) {
				return api.AcknowledgeCommand(cmd.Context(), args[0])
			}, func(w io.Writer, sent client.CommandAcknowledged) {
				fmt.Fprintf(w, "The %s command for %s is %s.\n", sent.Kind, sent.VehicleID, sent.State)
			})
		},
	})
}
