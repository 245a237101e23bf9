package flightfile

import (
	"errors"
	"fmt"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
)

// untimedUncertaintyS is the least doubt in the times of a route that has only speeds, since nothing
// says which autopilot will fly it, or how.
const untimedUncertaintyS = 15

func (r route) keepsItsTimes(options Options) bool {
	return options.SpeedMPS == 0 && lacking(r.stops, isUntimed) == ""
}

func isUntimed(s stop) bool {
	return s.at.IsZero()
}

func (r route) timeNeeds(options Options) []flightmodel.Need {
	if options.SpeedMPS > 0 || options.Vehicle.CruiseSpeedMPS > 0 && lacking(r.stops, isUntimed) == "the file" || r.keepsItsTimes(options) {
		return nil
	}
	for i, s := range r.stops[1:] {
		if s.speedMPS == 0 && s.Point != r.stops[i].Point {
			cause := "the file has no times, and no speed for the leg to " + s.item
			if item := lacking(r.stops, isUntimed); item != "the file" {
				cause = item + " has no time"
			}
			return []flightmodel.Need{{Option: "speed", Cause: cause}}
		}
	}
	return nil
}

// filedDeparture is zero if there is none.
func (r route) filedDeparture(options Options) time.Time {
	// Times that count from the departure are read as if it were the Unix epoch.
	if inFile := r.stops[0].at; options.Depart.IsZero() && inFile.Year() > 1970 {
		return inFile
	}
	return options.Depart
}

// asTimed gives the waypoints of a route that has its own times, moved to a departure.
func (r route) asTimed(depart time.Time) ([]flight.Waypoint, error) {
	var waypoints []flight.Waypoint
	for i, s := range r.stops {
		if !(s.holdS >= 0 && s.holdS <= flight.MaxDuration.Seconds()) {
			return nil, fmt.Errorf("%s: a hold of %.0f s cannot be flown", s.item, s.holdS)
		}
		arrival := s.waypoint
		arrival.Lat, arrival.Lon, arrival.AltM = s.Lat, s.Lon, *s.altM
		arrival.Time = depart.Add(s.at.Sub(r.stops[0].at).Round(time.Millisecond))
		switch last := len(waypoints) - 1; {
		case i == 0 || arrival.Time.After(waypoints[last].Time):
			waypoints = append(waypoints, arrival)
		case arrival.Time.Before(waypoints[last].Time) || !s.isWhere(r.stops[i-1]):
			return nil, fmt.Errorf("%s: its time is not after that of %s; correct it, or give --speed", s.item, r.stops[i-1].item)
		}
		if holdMS := flight.Milliseconds(s.holdS); holdMS > 0 {
			arrival.Time = arrival.Time.Add(time.Duration(holdMS) * time.Millisecond)
			waypoints = append(waypoints, arrival)
		}
	}
	if len(waypoints) < 2 {
		return nil, errors.New("the route has only one point and no hold, so there is nothing to fly")
	}
	return waypoints, nil
}

// flyAtItsSpeeds has the flight model time the route.
func (r route) flyAtItsSpeeds(reading *Reading, depart time.Time, options Options) error {
	mission := flightmodel.Mission{IsLine: true}
	for i, s := range r.stops {
		item := flightmodel.Item{Kind: flightmodel.Waypoint, Label: s.item, Place: new(s.place()), Height: &flightmodel.Height{M: *s.altM}, HoldS: s.holdS}
		if from := r.stops[max(i-1, 0)]; from.isWhere(s) && !isUntimed(from) && s.at.After(from.at) {
			// A hover stays a hover at any speed.
			item.HoldS += s.at.Sub(from.at).Seconds()
		}
		mission.Items = append(mission.Items, flightmodel.Item{Kind: flightmodel.SetSpeed, Label: s.item, SpeedMPS: s.speedMPS}, item)
	}
	conditions, err := options.conditions(mission)
	if err != nil {
		return err
	}
	flown, err := flightmodel.Fly(mission, conditions)
	if err != nil {
		return err
	}
	reading.Waypoints, reading.Volumes = flown.Waypoints(depart), flown.Volumes(depart, r.datum == geofile.W84)
	reading.Vehicle = flown.Vehicle
	// Until it grows past the route's own uncertainty, which the operator may set, a waypoint needs none.
	for i := 0; i < len(reading.Waypoints) && reading.Waypoints[i].TimeUncertaintyS <= untimedUncertaintyS; i++ {
		reading.Waypoints[i].TimeUncertaintyS = 0
	}
	if reading.settings == nil {
		reading.settings = map[string]any{}
	}
	if reading.settings["time_uncertainty_s"] == nil {
		reading.settings["time_uncertainty_s"] = untimedUncertaintyS
	}
	return nil
}

func (s stop) isWhere(other stop) bool {
	return s.Point == other.Point && *s.altM == *other.altM
}
