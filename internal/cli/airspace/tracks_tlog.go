package airspace

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/airspace/mavlink"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
)

// readTelemetryLog gives a log's flights, each with the booking or the plan that the flags name.
func readTelemetryLog(cmd *cobra.Command, path string) (tracks []namedTrack, err error) {
	content, err := input.Bytes(cmd, path)
	if err != nil {
		return nil, err
	}
	flights, err := mavlink.ReadLog(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	request := airspace.TrackRequest{RouteID: command.String(cmd, "route"), AltitudeReference: "AMSL"}
	switch plan := command.String(cmd, "plan"); {
	case plan != "":
		request, err = trackOfPlan(cmd, plan)
	case request.RouteID != "":
		flights, err = flightOfRoute(cmd, request.RouteID, flights)
	default:
		err = fmt.Errorf("%s does not say what was meant to be flown: give --route ROUTE_ID, or --plan FILE", path)
	}
	if err != nil {
		return nil, err
	}
	for _, flown := range flights {
		// Arming for a moment is no flight.
		if request.Positions = positionsOf(flown, request.AltitudeReference); len(request.Positions) > 1 {
			tracks = append(tracks, namedTrack{fmt.Sprintf("%s, the flight at %s", path, flown.Fixes[0].Time.Format(dateLayout)), request})
		}
	}
	if len(tracks) == 0 {
		return nil, fmt.Errorf("%s has no flight that lasts more than a second", path)
	}
	return tracks, nil
}

// positionsOf keeps one fix in each second.
func positionsOf(flown mavlink.Flight, altitudeReference string) (positions []flight.Waypoint) {
	for _, fix := range slices.CompactFunc(flown.Fixes, func(a, b mavlink.Fix) bool { return a.Time.Unix() == b.Time.Unix() }) {
		position := flight.Waypoint{Lat: fix.Lat, Lon: fix.Lon, AltM: fix.AltAMSLM, Time: fix.Time}
		if altitudeReference == "W84" {
			position.AltM += geoid.OffsetM(fix.Lat, fix.Lon)
		}
		positions = append(positions, position)
	}
	return positions
}

// trackOfPlan gives all of a track but its positions.
func trackOfPlan(cmd *cobra.Command, path string) (request airspace.TrackRequest, err error) {
	_, mission, err := readMission(cmd, path)
	if err == nil {
		err = applyFlags(cmd, mission.Request, requestFields)
	}
	if err != nil {
		return request, err
	}
	plan, err := command.Convert[struct {
		airspace.Shape
		Vehicle flight.Vehicle  `json:"vehicle"`
		Weather *flight.Weather `json:"weather"`
	}](mission.Request)
	if err == nil && len(plan.Waypoints) == 0 {
		err = fmt.Errorf("%s has volumes alone, and no line to measure a flight against", path)
	}
	return airspace.TrackRequest{Vehicle: plan.Vehicle, Weather: plan.Weather, AltitudeReference: plan.AltitudeReference, Planned: plan.Waypoints}, err
}

// flightOfRoute keeps the flight whose take-off is nearest to a booking's, in place and time.
func flightOfRoute(cmd *cobra.Command, routeID string, flights []mavlink.Flight) ([]mavlink.Flight, error) {
	api, err := connect.Client(cmd)
	if err != nil {
		return nil, err
	}
	route, err := api.GetRoute(cmd.Context(), routeID)
	if err != nil || len(route.Trajectory) == 0 {
		return flights, output.Failure(cmd, err)
	}
	// A second counts for as much as a metre.
	start := route.Trajectory[0]
	gap := func(f mavlink.Flight) float64 {
		first := f.Fixes[0]
		return geometry.GroundAt(first.Lat, first.Lon).DistanceMM(pointOf(start).Ground)/1000 + math.Abs(first.Time.Sub(start.Time).Seconds())
	}
	return []mavlink.Flight{slices.MinFunc(flights, func(a, b mavlink.Flight) int { return cmp.Compare(gap(a), gap(b)) })}, nil
}
