package airspace

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

// removeCommand returns the remove command of zones, corridors or sites.
func removeCommand(collection, noun string, remove func(client.Client, context.Context, string) (client.Removed, error)) *cobra.Command {
	placeholder := strings.ToUpper(noun) + "_ID"
	return command.Writes(&cobra.Command{
		Use:     "remove " + placeholder,
		Short:   "Take a " + noun + " out of the sky; its history stays",
		Example: "  fleetline " + collection + " remove " + placeholder,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, func(api client.Client) (client.Removed, error) {
				return remove(api, cmd.Context(), args[0])
			}, func(w io.Writer, removed client.Removed) {
				fmt.Fprintf(w, "Removed %s.\n", removed.ID)
			})
		},
	})
}
