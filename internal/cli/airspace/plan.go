package airspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Plan a flight from a mission file, and commit it if asked",
		Long: `Plan a flight from a QGroundControl plan, QGC WPL 110, DJI KMZ or WPML, Litchi CSV,
GeoJSON, KML, GPX, CSV, F3548 volumes or a plan request. "-" reads standard input.

A mission is booked from the ground to the ground, as its autopilot flies it.
What decides the path and is not in the file is asked for by name. A profile
(fleetline vehicles set) answers once for every flight of a --vehicle.

A plan reserves nothing, and succeeds even if it is blocked. With --commit, a
flight that has no safe way through is refused.`,
		Example: `  fleetline plan examples/flights/delivery.plan
  fleetline plan examples/flights/delivery.plan --depart +10m --vehicle KESTREL-7 --battery 80 --commit
  fleetline plan examples/flights/crossing.waypoints --airframe multirotor --autopilot ardupilot
  fleetline plan route.kml --name North --speed 12 --alt 560 --altitude-reference AMSL`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return planFile(cmd, args[0]) },
	}
	addMissionFlags(cmd)
	addTimeUncertaintyFlag(cmd)
	flags := cmd.Flags()
	flags.Bool("commit", false, "reserve the airspace, and get a receipt and a token")
	flags.String("label", "", "a name for the route (default: the file's)")
	flags.String("vehicle", "", "the vehicle's `ID` (default: a new one)")
	flags.String("class", "", `the vehicle's class, by which episodes and tracks are recalled (default "unspecified")`)
	flags.String("region", "", `the region, by which episodes are recalled (default "unspecified")`)
	flags.Float64("battery", 0, "the charge at departure, in `PERCENT`")
	flags.Float64("battery-drain", 0, "the drain, in `PERCENT` a minute")
	flags.Float64("wind", 0, "the wind, in `KNOTS`")
	flags.Float64("wind-from", 0, "where the wind blows from, in `DEGREES`")
	flags.Duration("within", 0, "how much later it may leave, as a `TIME` such as 5m")
	flags.Bool("detour", false, "let it go round zones and traffic")
	flags.Bool("heights", false, "let it cruise higher or lower")
	flags.String("emergency", "", "pre-empt bookings that have not taken off, for this `REASON`; it needs the emergency role")
	flags.Bool("maneuvers", true, "allow a maneuver around other traffic")
	flags.Bool("memory", true, "let past flights retime and widen it, and verified episodes guide its maneuver")
	flags.Bool("for-mission", false, "book a line with the climb, landing and times of its QGC or WPL export (default: if it starts and ends on the ground)")
	addBrokerFlag(cmd)
	return command.Writes(cmd)
}

func addTimeUncertaintyFlag(cmd *cobra.Command) {
	cmd.Flags().Float64("time-uncertainty", 0, "the least that the vehicle may be early or late, in `SECONDS` (default 5, or 15 for a route with no times)")
}

// requestFields says where each flag goes in a plan request.
var requestFields = map[string]string{
	"commit": "commit", "label": "label", "region": "region",
	"vehicle": "vehicle.id", "class": "vehicle.class", "battery": "vehicle.battery_pct", "battery-drain": "vehicle.battery_pct_per_min",
	"wind": "weather.wind_kn", "wind-from": "weather.wind_from_deg",
	"time-uncertainty": "time_uncertainty_s", "maneuvers": "allow_maneuvers", "memory": "use_memory",
	"within": "flexibility.depart_within_s", "detour": "flexibility.detour", "heights": "flexibility.heights",
	"emergency": "reason", "for-mission": "for_mission",
}

func planFile(cmd *cobra.Command, path string) error {
	if cmd.Flags().Changed("wind") != cmd.Flags().Changed("wind-from") {
		return errors.New("give both --wind and --wind-from, or neither")
	}
	file, mission, err := readMission(cmd, path)
	if err != nil {
		return err
	}
	output.Notes(cmd, mission.Notes)
	pinDeparture(cmd, mission)
	if err := file.pinVehicle(mission); err != nil {
		return err
	}

	request := map[string]any{"label": labelOf(cmp.Or(mission.Name, filepath.Base(path)))}
	maps.Copy(request, mission.Request)
	if err := applyFlags(cmd, request, requestFields); err != nil {
		return err
	}
	if cmd.Flags().Changed("emergency") {
		request["priority"] = client.PriorityEmergency
	}
	mission.Request = request
	var route client.Route
	err = callForRoute(cmd, file.server, func(api client.Client) (client.Route, error) {
		route, err = api.PlanFile(cmd.Context(), mission)
		return route, err
	})
	if err == nil && mission.Overridden != "" && changeWarning(route) == "" {
		warn(cmd, originalWarning(route, mission.Overridden))
	}
	return err
}

// labelOf fits a name from a file to what a label may be.
func labelOf(name string) string {
	return fmt.Sprintf("%.60s", strings.Join(strings.Fields(output.Printable(name)), " "))
}

// applyFlags sets the fields of a request whose flags were given. A field may lie one object deep, as in vehicle.id.
func applyFlags(cmd *cobra.Command, request map[string]any, fields map[string]string) error {
	flags := cmd.Flags()
	for name, field := range fields {
		if !flags.Changed(name) {
			continue
		}
		var value any
		var err error
		switch flag := flags.Lookup(name); flag.Value.Type() {
		case "bool":
			value, err = flags.GetBool(name)
		case "float64":
			value, err = flags.GetFloat64(name)
		case "duration":
			var duration time.Duration
			duration, err = flags.GetDuration(name)
			value = duration.Seconds()
		default:
			value = flag.Value.String()
		}
		if err != nil {
			return err
		}

		object := request
		if outer, inner, isNested := strings.Cut(field, "."); isNested {
			if object, _ = request[outer].(map[string]any); object == nil {
				object = map[string]any{}
			}
			request[outer], field = object, inner
		}
		object[field] = value
	}
	return nil
}
