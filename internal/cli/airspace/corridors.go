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

func corridorsCommand() *cobra.Command {
	return command.Parent("corridors", "Manage corridors, which admit only so many routes a minute",
		corridorsAddCommand(), corridorsListCommand(), removeStructureCommand("corridors", "corridor"))
}

func corridorsAddCommand() *cobra.Command {
	var capacity int64
	cmd := &cobra.Command{
		Use:   "add NAME FILE",
		Short: "Make a corridor of the shapes in a file",
		Long: `Make one corridor of all the polygons and circles in a file, which is written as
for "zones import": GeoJSON with lower_m, upper_m and altitude_reference, say.`,
		Example: "  fleetline corridors add river-north examples/flights/corridor.geojson --capacity 2",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := readZoneFile(cmd, args[1])
			if err != nil {
				return err
			}
			request := airspace.CorridorRequest{Name: args[0], Capacity: capacity}
			for _, zone := range file.Zones {
				if len(zone.Periods) > 0 {
					return fmt.Errorf("%s: %s has a schedule, but a corridor applies at all times: remove the schedule", args[1], zone.Identifier)
				}
				request.Layers = append(request.Layers, zone.Layers...)
			}
			return command.Call(cmd, http.MethodPost, "/v1/corridors", request, func(w io.Writer, corridor airspace.Corridor) {
				describeCorridors(w, []airspace.Corridor{corridor})
			})
		},
	}
	cmd.Flags().Int64Var(&capacity, "capacity", 1, "how many routes may use it in any one minute")
	return cmd
}

func corridorsListCommand() *cobra.Command {
	return command.Paged(&cobra.Command{
		Use:     "list",
		Short:   "List the tenant's corridors",
		Example: "  fleetline corridors list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, http.MethodGet, "/v1/corridors"+command.QueryOf(cmd, "limit", "cursor"), nil, func(w io.Writer, list airspace.CorridorList) {
				describeCorridors(w, list.Corridors)
				output.NextPage(w, list.Cursor)
			})
		},
	})
}

func describeCorridors(w io.Writer, corridors []airspace.Corridor) {
	var rows output.Table
	for _, corridor := range corridors {
		rows.Add(corridor.ID, corridor.Name, fmt.Sprintf("%d a minute", corridor.Capacity), limitsOf(corridor.Layers))
	}
	rows.PrintUnder(w, "No corridors.", "CORRIDOR", "NAME", "CAPACITY", "HEIGHTS (W84)")
}
