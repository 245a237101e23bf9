package airspace

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
)

func routeExportCommand() *cobra.Command {
	var format, destination string
	cmd := &cobra.Command{
		Use:     "export ROUTE_ID",
		Short:   "Save a committed trajectory as GeoJSON or as a QGroundControl plan",
		Example: "  fleetline route export ROUTE_ID --output flown.plan\n  fleetline route export ROUTE_ID --format geojson",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format == "" && strings.EqualFold(filepath.Ext(destination), ".plan") {
				format = "qgc"
			}
			return download(cmd, destination, func(api client.Client) error {
				_, err := api.ExportRoute(cmd.Context(), args[0], client.ExportRouteOptions{Format: format})
				return err
			})
		},
	}
	cmd.Flags().StringVar(&format, "format", "", "`geojson|qgc` (default: qgc for a .plan file, else geojson)")
	cmd.Flags().StringVarP(&destination, "output", "o", "", "the `FILE` to write (default: standard output)")
	return cmd
}
