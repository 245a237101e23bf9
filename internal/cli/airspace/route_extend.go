package airspace

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routeExtendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extend ROUTE_ID FILE",
		Short: "Add a file's path to the end of a booking",
		Long: `Add a file's path to the end of a booking, with a proof and a receipt of its own.
If that is refused, the booking stands as it was.

A file with no times goes on from the moment at which the booking ends, so it
must start where the booking ends, or straight above or below that. --ground-alt
replaces the ground of the whole route.`,
		Example: "  fleetline route extend ROUTE_ID examples/flights/onward.csv --speed 10",
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return extendRoute(cmd, args[0], args[1]) },
	}
	addMissionFlags(cmd)
	addTimeUncertaintyFlag(cmd)
	return command.Writes(cmd)
}

func extendRoute(cmd *cobra.Command, routeID, path string) error {
	file, mission, err := readMissionAfter(cmd, path, routeID)
	if err != nil {
		return err
	}
	// A command that is repeated to replay it has its departure spelled out.
	var line []client.Waypoint
	if mission.DepartureAssumed || cmd.Flags().Changed("depart") {
		line = lineToItsEnd(file.booked)
	}
	if mission.DepartureAssumed && len(line) > 0 {
		if mission, err = file.readFrom(line[len(line)-1], mission); err != nil {
			return err
		}
	}
	output.Notes(cmd, mission.Notes)
	pinDeparture(cmd, mission)

	if err := applyFlags(cmd, mission.Request, requestFields); err != nil {
		return err
	}
	// An extension takes the file's shape, ground and time uncertainty. The vehicle stays as it was filed.
	// It goes through the server's type, which keeps a height that the file leaves out from becoming zero.
	checked, err := command.Convert[airspace.ExtendRequest](mission.Request)
	if err != nil {
		return err
	}
	onward, err := command.Convert[client.ExtendRequest](checked)
	if err != nil {
		return err
	}
	// The joint is looked for along the whole booking, since on a replay the booking has been extended past it.
	isStart := func(w client.Waypoint) bool {
		acrossM, upM := gapTo(onward, w, file.booked)
		return w.Time.Equal(onward.Waypoints[0].Time) && max(acrossM, upM) < samePlaceM
	}
	if len(onward.Waypoints) > 0 && slices.ContainsFunc(line, isStart) {
		onward.Waypoints = onward.Waypoints[1:]
	}
	return callForRoute(cmd, file.server, func(api client.Client) (client.Route, error) { return api.ExtendRoute(cmd.Context(), routeID, onward) })
}

// samePlaceM is how near a file's first point must be to a booking's end, to stand for it.
const samePlaceM = 1

// lineToItsEnd is a route's trajectory, with the wait at its last point until its last volume is over.
func lineToItsEnd(route client.Route) []client.Waypoint {
	if len(route.Trajectory) == 0 {
		return nil
	}
	end := route.Trajectory[len(route.Trajectory)-1]
	for _, volume := range route.Volumes {
		if volume.TimeEnd.Value.After(end.Time) {
			end.Time = volume.TimeEnd.Value.Truncate(time.Millisecond)
		}
	}
	return append(slices.Clip(route.Trajectory), end)
}

// readFrom reads a file with no times again, so that it goes on from a booking's end, with the time to climb or descend to its start.
func (f missionFile) readFrom(end client.Waypoint, mission client.FileReply) (client.FileReply, error) {
	onward, err := command.Convert[client.ExtendRequest](mission.Request)
	if err != nil || len(onward.Waypoints) == 0 {
		return mission, err
	}
	acrossM, upM := gapTo(onward, end, f.booked)
	if acrossM >= samePlaceM {
		return mission, fmt.Errorf("%s starts %.0f m from where the route ends, at %.6f, %.6f: start it there, or give --depart with the time at which it reaches its start",
			f.path, acrossM, end.Lat, end.Lon)
	}
	if upM >= samePlaceM {
		end.Time = end.Time.Add(time.Duration(math.Ceil(upM/flightmodel.UsualDescentMPS)) * time.Second)
		output.Notes(f.cmd, []string{fmt.Sprintf("the file starts %.0f m above or below the route's end, so the way there is booked too", upM)})
	}
	command.Pin(f.cmd, "depart", end.Time.Format(time.RFC3339Nano))
	return f.read()
}

// gapTo is how far an extension's first waypoint is from one of a booking's.
func gapTo(onward client.ExtendRequest, w client.Waypoint, booked client.Route) (acrossM, upM float64) {
	first := onward.Waypoints[0]
	switch {
	case onward.AltitudeReference != "AMSL":
	case onward.GeoidOffsetM != nil:
		first.AltM += *onward.GeoidOffsetM
	case booked.GeoidOffsetGiven:
		first.AltM += *booked.GeoidOffsetM
	default:
		first.AltM += geoid.OffsetM(first.Lat, first.Lon)
	}
	return pointOf(first).Ground.DistanceMM(pointOf(w).Ground) / 1000, math.Abs(first.AltM - w.AltM)
}

func pointOf(w client.Waypoint) geometry.Point {
	return flight.Waypoint{Lat: w.Lat, Lon: w.Lon, AltM: w.AltM, Time: w.Time}.Point()
}
