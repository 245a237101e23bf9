package airspace

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routeExportCommand() *cobra.Command {
	var format, destination string
	cmd := &cobra.Command{
		Use:   "export ROUTE_ID",
		Short: "Save a booking as the file to fly",
		Long: `Save a booking as the file that it was planned from, changed only where the booking
needs it: a maneuver's waypoints and holds, and explicit speeds.

A QGroundControl plan and a QGC WPL file can each be saved as the other, but WPL has
no place for a fence or rally points. Any other change of format gives the bare line,
which is all that can be saved of a mission that has been extended. A line is saved
as a mission only if its booking holds that: see plan --for-mission.`,
		Example: "  fleetline route export ROUTE_ID --output flown.plan\n  fleetline route export ROUTE_ID --format geojson",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return download(cmd, destination, func(api client.Client) error {
				return exportRoute(cmd.Context(), api, args[0], format, filepath.Ext(destination))
			})
		},
	}
	cmd.Flags().StringVar(&format, "format", "", "`geojson|qgc|wpl|kml|gpx|csv|wpml` (default: by the output's extension, then the route's own file, then geojson)")
	cmd.Flags().StringVarP(&destination, "output", "o", "", "the `FILE` to write (default: standard output)")
	return cmd
}

// exportRoute lets an extension choose the format, unless it is that of the route's own file: a plan
// that is named mission.json must not come back as GeoJSON.
func exportRoute(ctx context.Context, api client.Client, routeID, format, extension string) error {
	route, err := api.GetRoute(ctx, routeID)
	if err != nil {
		return err
	}
	if !strings.EqualFold(extension, filepath.Ext(route.SourceName)) {
		format = cmp.Or(format, flightfile.ExportFormatFor(extension))
	}
	_, err = api.ExportRoute(ctx, routeID, client.ExportRouteOptions{Format: format})
	return err
}

var plainExtension = regexp.MustCompile(`\.\w{1,12}$`)

// exportName suggests a name under which a route is exported in its own format, or else as a mission if its booking holds one.
func exportName(route client.Route) string {
	format := geofile.Format(route.SourceFormat)
	switch {
	case route.SourceName != "" && (route.ExtendedAt.IsZero() || !format.IsMission()):
		return "flown" + plainExtension.FindString(route.SourceName)
	case !route.HoldsMission || flight.Autopilot(route.Vehicle.Autopilot) == flight.DJI:
		return "flown.geojson"
	case format == geofile.FormatWPL:
		return "flown.waypoints"
	default:
		return "flown.plan"
	}
}

// changeWarning is originalWarning for a route that is no longer booked as it was filed, and empty for any other.
func changeWarning(route client.Route) string {
	switch {
	case route.LoadTimeS > 0:
		return originalWarning(route, fmt.Sprintf("the flight is diverted, and its old way is held for only %g s, until you load a new file", route.LoadTimeS))
	case !route.DivertedAt.IsZero():
		return originalWarning(route, "the flight is diverted with no time held for loading a file, so turn the vehicle as booked at once")
	case !route.ExtendedAt.IsZero():
		return originalWarning(route, "it lacks the extension")
	case isRetimed(route):
		return originalWarning(route, "the booking flies slower into the wind")
	case route.Maneuver != nil || len(route.Changes) > 0:
		return originalWarning(route, "it lacks the booking's changes")
	default:
		return ""
	}
}

// originalWarning says that the file which a route came from is not what is booked. It is empty if
// the route is not one that is still to be flown.
func originalWarning(route client.Route, cause string) string {
	when := map[client.RouteState]string{client.RouteStateCommitted: "Get", client.RouteStateActive: "Get", client.RouteStatePlanned: "Once it is committed, get"}[route.State]
	if when == "" || route.Verdict == client.VerdictBlocked {
		return ""
	}
	return fmt.Sprintf("The original, %s, must not be flown: %s.\n%s the file to fly with: fleetline route export %s --output %s",
		output.Printable(cmp.Or(route.SourceName, "as it was filed")), cause, when, route.RouteID, exportName(route))
}

// warn adds a paragraph to a command's output, or beside JSON puts it on standard error.
func warn(cmd *cobra.Command, warning string) {
	w := cmd.OutOrStdout()
	if output.WantsJSON(cmd) {
		w = cmd.ErrOrStderr()
	}
	if warning != "" {
		fmt.Fprintf(w, "\n%s\n", warning)
	}
}
