package airspace

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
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
			return download(cmd, command.PathTo("routes", args[0])+"/export?format="+url.QueryEscape(format), destination)
		},
	}
	cmd.Flags().StringVar(&format, "format", "", "`geojson|qgc` (default: qgc for a .plan file, else geojson)")
	cmd.Flags().StringVarP(&destination, "output", "o", "", "the `FILE` to write (default: standard output)")
	return cmd
}

// download saves a reply as it came, in a file or on standard output.
func download(cmd *cobra.Command, path, destination string) error {
	api, err := connect.Client(cmd)
	if err != nil {
		return err
	}
	content, err := api.Send(cmd.Context(), http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	if destination == "" || destination == "-" {
		_, err = cmd.OutOrStdout().Write(content)
		return err
	}
	if err := os.WriteFile(destination, content, 0o644); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Wrote", destination)
	return nil
}
