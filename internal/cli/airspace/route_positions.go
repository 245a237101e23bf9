package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routePositionsCommand() *cobra.Command {
	var options client.ListPositionsOptions
	cmd := &cobra.Command{
		Use:     "positions ROUTE_ID",
		Short:   "List where a flight has been",
		Example: "  fleetline route positions ROUTE_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, func(api client.Client) (client.PositionList, error) {
				return api.ListPositions(cmd.Context(), args[0], options)
			}, func(w io.Writer, list client.PositionList) {
				var rows output.Table
				for _, fix := range list.Positions {
					booking := "off"
					if fix.OnBooking {
						booking = "on"
					}
					rows.Add(fix.Time.Format("15:04:05.0Z"), placeOf(fix), booking)
				}
				rows.PrintUnder(w, "No positions.", "TIME", "PLACE", "BOOKING")
				output.NextPage(w, list.Cursor)
			})
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	return cmd
}

func placeOf(fix client.PositionFix) string {
	return fmt.Sprintf("%.6f, %.6f, %.0f m W84", fix.Lat, fix.Lon, fix.AltM)
}
