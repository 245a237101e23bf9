package airspace

import (
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func routeShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ROUTE_ID",
		Short:   "Show a route, its proof and its receipt's id",
		Example: "  fleetline route show ROUTE_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, func(api client.Client) (client.Route, error) {
				return api.GetRoute(cmd.Context(), args[0])
			}, describeRoute)
		},
	}
}
