package airspace

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routeListCommand() *cobra.Command {
	var options client.ListRoutesOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's routes",
		Example: "  fleetline route list --state committed,active",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.RouteList, error) {
				return api.ListRoutes(cmd.Context(), options)
			}, func(w io.Writer, list client.RouteList) {
				describeRoutes(w, list.Routes)
				output.NextPage(w, list.Cursor)
			})
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	cmd.Flags().StringVar(&options.State, "state", "", "only these: planned, committed, active, completed, cancelled, expired, preempted")
	return cmd
}
