package airspace

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func terrainCommand() *cobra.Command {
	remove := removeCommand("terrain", "tile", client.Client.RemoveTile)
	remove.Short = "Stop using a tile; receipts that cite it still verify"
	return command.Parent("terrain", "Import elevation tiles, so that heights above the ground are checked",
		terrainFetchCommand(), terrainImportCommand(), terrainListCommand(), terrainHeightCommand(), remove)
}

func terrainListCommand() *cobra.Command {
	var page client.ListTilesOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the tenant's elevation tiles",
		Example: "  fleetline terrain list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.TileList, error) {
				return api.ListTiles(cmd.Context(), page)
			}, func(w io.Writer, list client.TileList) {
				var rows output.Table
				for _, tile := range list.Tiles {
					area := fmt.Sprintf("%.3f,%.3f,%.3f,%.3f", tile.South, tile.West, tile.North, tile.East)
					rows.Add(tile.ID, tile.Name, area, fmt.Sprintf(`%g"`, tile.StepArcS), tile.AddedAt.Format(dateLayout))
				}
				rows.PrintUnder(w, "No terrain. Add some with `fleetline terrain fetch`.", "TILE", "NAME", "SOUTH,WEST,NORTH,EAST", "STEP", "ADDED")
				output.NextPage(w, list.Cursor)
			})
		},
	}
	command.AddPageFlags(cmd, &page.Limit, &page.Cursor)
	return cmd
}

func terrainHeightCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "height --at LAT,LON",
		Short:   "Show the ground's height at a place",
		Example: "  fleetline terrain height --at 47.3978,8.5456",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			at, err := degreesFlag(cmd, "at", "LAT,LON")
			if err != nil {
				return err
			}
			return command.Call(cmd, func(api client.Client) (client.TerrainAt, error) {
				return api.GetTerrainAt(cmd.Context(), client.GetTerrainAtOptions{Lat: &at[0], Lon: &at[1]})
			}, func(w io.Writer, ground client.TerrainAt) {
				if ground.AMSLM == nil {
					fmt.Fprintln(w, "The ground there is unknown.")
				} else {
					fmt.Fprintf(w, "%.1f m above sea level\n", *ground.AMSLM)
				}
			})
		},
	}
	cmd.Flags().String("at", "", "the place, as latitude,longitude in degrees")
	return cmd
}

// degreesFlag reads a flag that holds as many numbers as its form names, with commas between them.
func degreesFlag(cmd *cobra.Command, flag, form string) ([]float64, error) {
	text := command.String(cmd, flag)
	fields := strings.Split(text, ",")
	degrees := make([]float64, len(fields))
	for i, field := range fields {
		var err error
		if degrees[i], err = strconv.ParseFloat(strings.TrimSpace(field), 64); err != nil || len(fields) != strings.Count(form, ",")+1 {
			return nil, fmt.Errorf("--%s is %q: give it as %s, in decimal degrees", flag, text, form)
		}
	}
	return degrees, nil
}
