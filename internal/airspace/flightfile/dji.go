package flightfile

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
)

// This file has what WPML and Litchi share. Both list only waypoints, each with the speed of the leg
// that leaves it, and leave the take-off and the finish to the vehicle.

// What a mission does after its last waypoint.
const (
	finishReturn  = "return"
	finishLand    = "land"
	finishHover   = "hover"
	finishAtFirst = "first-waypoint"
	finishReverse = "reverse"
)

// Finishes are the values of Options.Finish.
var Finishes = []string{finishReturn, finishLand, finishHover, finishAtFirst, finishReverse}

// djiWaypoint is a waypoint and the speed with which it is left, which is 0 for the vehicle's own.
type djiWaypoint struct {
	flightmodel.Item
	speedMPS float64
}

// djiMission lays the items out as a speed and then a waypoint, over and over, and then the finish.
func djiMission(waypoints []djiWaypoint, firstSpeedMPS float64, finish string) *flightmodel.Mission {
	mission := &flightmodel.Mission{Airframe: flight.Multirotor, Autopilot: flight.DJI}
	add := func(speedMPS float64, item flightmodel.Item) {
		mission.Items = append(mission.Items, flightmodel.Item{Kind: flightmodel.SetSpeed, Label: item.Label, SpeedMPS: speedMPS}, item)
	}
	speedMPS := firstSpeedMPS
	for _, w := range waypoints {
		add(speedMPS, w.Item)
		speedMPS = w.speedMPS
	}

	const label = "the finish"
	revisit := func(w djiWaypoint) flightmodel.Item {
		return flightmodel.Item{Kind: flightmodel.Waypoint, Label: label, Place: w.Place, Height: w.Height, CornerM: w.CornerM, MayStop: true}
	}
	switch {
	case len(waypoints) == 0:
	case finish == finishReturn:
		mission.Items = append(mission.Items, flightmodel.Item{Kind: flightmodel.Return, Label: label})
	case finish == finishLand:
		mission.Items = append(mission.Items, flightmodel.Item{Kind: flightmodel.Land, Label: label})
	case finish == finishAtFirst:
		add(firstSpeedMPS, revisit(waypoints[0]))
	case finish == finishReverse:
		for _, w := range slices.Backward(waypoints[:len(waypoints)-1]) {
			add(w.speedMPS, revisit(w))
		}
	}
	return mission
}

// djiRevision is a waypoint of a revised mission.
type djiRevision struct {
	flightmodel.Revised
	// listed is its index among the file's own waypoints. For an added one it is that of the
	// waypoint before it, or of the first, which is the one to take its other settings from.
	listed int
	// speedMPS is that of the leg which leaves it, or 0 after the last.
	speedMPS float64
}

// reviseDJI gives the waypoints of a revised mission whose file listed some number of them.
func reviseDJI(items []flightmodel.Revised, listedCount int, vehicle flight.Profile) (waypoints []djiRevision, err error) {
	listed, speedMPS := 0, 0.0
	for _, item := range items {
		switch {
		case item.Kind == flightmodel.Delay:
			return nil, errors.New("a DJI mission cannot wait on the ground")
		case item.Kind == flightmodel.SetSpeed:
			speedMPS = cmp.Or(item.SpeedMPS, vehicle.CruiseSpeedMPS)
		case item.Kind == flightmodel.Waypoint && item.Original < 2*listedCount:
			if last := len(waypoints) - 1; last >= 0 {
				waypoints[last].speedMPS = speedMPS
			}
			if item.Original != flightmodel.Added {
				listed = item.Original / 2
			}
			waypoints = append(waypoints, djiRevision{Revised: item, listed: listed})
		}
	}
	return waypoints, nil
}
