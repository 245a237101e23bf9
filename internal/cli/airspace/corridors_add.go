package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/cli/command"
)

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
			layers, err := readLayers(cmd, args[1], "corridor")
			if err != nil {
				return err
			}
			request := client.CorridorRequest{Name: args[0], Capacity: capacity, Layers: layers}
			return command.Call(cmd, func(api client.Client) (client.CorridorAdded, error) {
				return api.AddCorridor(cmd.Context(), request)
			}, func(w io.Writer, added client.CorridorAdded) {
				describeCorridors(w, []client.Corridor{added.Corridor})
			})
		},
	}
	cmd.Flags().Int64Var(&capacity, "capacity", 1, "how many routes may use it in any one minute")
	return command.Writes(cmd)
}

// readLayers gives every shape in a file, for one corridor or site.
func readLayers(cmd *cobra.Command, path, noun string) ([]client.Layer, error) {
	file, err := readZoneFile(cmd, path)
	if err != nil {
		return nil, err
	}
	var layers []zone.Layer
	for _, shape := range file.Zones {
		if len(shape.Periods) > 0 {
			return nil, fmt.Errorf("%s: %s has a schedule, but a %s applies at all times: remove the schedule", path, shape.Identifier, noun)
		}
		layers = append(layers, shape.Layers...)
	}
	return command.Convert[[]client.Layer](layers)
}
