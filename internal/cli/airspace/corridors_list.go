package airspace

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func corridorsListCommand() *cobra.Command {
	var options client.ListCorridorsOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the tenant's corridors",
		Example: "  fleetline corridors list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.CorridorList, error) {
				return api.ListCorridors(cmd.Context(), options)
			}, func(w io.Writer, list client.CorridorList) {
				describeCorridors(w, list.Corridors)
				output.NextPage(w, list.Cursor)
			})
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	return cmd
}
