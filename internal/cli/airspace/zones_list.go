package airspace

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func zonesListCommand() *cobra.Command {
	var options client.ListZonesOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the tenant's geozones",
		Example: "  fleetline zones list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.ZoneList, error) {
				return api.ListZones(cmd.Context(), options)
			}, func(w io.Writer, list client.ZoneList) {
				describeZones(w, list.Zones)
				output.NextPage(w, list.Cursor)
			})
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	return cmd
}
