package demo

import (
	"context"
	"math"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/zone"
	"github.com/fleetline/fleetline/internal/demo/broker"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// The scene is over Bengaluru. Heights are W84.
const (
	vehicleClass = "medium-cargo"
	groundAltM   = 834.0

	raceAltM      = 900.0
	raceSpeedMPS  = 13.4
	mergeAngleDeg = 87.0
	// The racers would meet mergeS after the start, and fly on until finishS.
	mergeS  = 14.2
	finishS = 44.2
	// Either racer may be the one to yield, so both have the same charge and crosswind, and recall the same episode.
	raceBatteryPct = 47.0
	crosswindKn    = 11.2
)

var site = zone.Point{Lat: 12.97, Lon: 77.59}

// wind blows square to the line between the racers' headings, so it crosses both alike.
var wind = flight.Weather{WindKn: flight.Round(crosswindKn/math.Cos(radians(mergeAngleDeg/2)), 2), WindFromDeg: mergeAngleDeg/2 + 270}

// Entrant is a racer before the race.
type Entrant struct {
	Operator   string         `json:"operator"`
	Vehicle    flight.Vehicle `json:"vehicle"`
	HeadingDeg float64        `json:"heading_deg"`
	SpeedMPS   float64        `json:"speed_mps"`
}

var entrants = []Entrant{
	{kestrel, flight.Vehicle{ID: "KESTREL-7", Class: vehicleClass, BatteryPct: new(raceBatteryPct)}, 0, raceSpeedMPS},
	{orbital, flight.Vehicle{ID: "ORBITAL-3", Class: vehicleClass, BatteryPct: new(raceBatteryPct)}, mergeAngleDeg, raceSpeedMPS},
}

// Scenario describes the scene.
type Scenario struct {
	Invented   bool           `json:"invented"`
	Playable   bool           `json:"playable" doc:"Whether the caller is in the demo tenant, where the race can be run."`
	Title      string         `json:"title"`
	Summary    string         `json:"summary"`
	Region     string         `json:"region"`
	Site       zone.Point     `json:"site"`
	GroundAltM float64        `json:"ground_alt_m"`
	Weather    flight.Weather `json:"weather"`
	Racers     []Entrant      `json:"racers"`
	LastRace   *Race          `json:"last_race"`
}

// scenario describes the scene to anyone, and its last race to the demo tenant.
func (s *service) scenario(ctx context.Context, caller scope.Caller) (scenario Scenario, err error) {
	scenario = Scenario{
		Invented: true, Playable: caller.Tenant == scope.DemoTenant,
		Title: "Two drones, one point",
		Summary: "KESTREL-7 and ORBITAL-3, flown by different operators, file for the same point at the same second. " +
			"Whichever commits second must yield, guided by verified episodes of encounters like this one.",
		Region: broker.HomeRegion, Site: site, GroundAltM: groundAltM, Weather: wind, Racers: entrants,
	}
	if scenario.Playable {
		scenario.LastRace, err = s.lastRace(ctx)
	}
	return scenario, err
}

// offset is a position in metres from the site.
type offset struct{ eastM, northM float64 }

// along is the offset at a distance from the site on a heading.
func along(headingDeg, distanceM float64) offset {
	east, north := math.Sincos(radians(headingDeg))
	return offset{east * distanceM, north * distanceM}
}

func (s offset) plus(other offset) offset {
	return offset{s.eastM + other.eastM, s.northM + other.northM}
}

func (s offset) distanceM(other offset) float64 {
	return math.Hypot(s.eastM-other.eastM, s.northM-other.northM)
}

func (s offset) point() zone.Point {
	origin := geometry.GroundAt(site.Lat, site.Lon)
	east, north, _ := origin.Axes()
	lat, lon := origin.Moved(east.Mul(s.eastM * 1000).Add(north.Mul(s.northM * 1000))).LatLon()
	return zone.Point{Lat: flight.Round(lat, 8), Lon: flight.Round(lon, 8)}
}

func (s offset) waypoint(altM float64, start time.Time, afterS float64) flight.Waypoint {
	place := s.point()
	return flight.Waypoint{Lat: place.Lat, Lon: place.Lon, AltM: altM, Time: start.Add(time.Duration(afterS*1000) * time.Millisecond)}
}

func (e Entrant) filed(start time.Time) []flight.Waypoint {
	var waypoints []flight.Waypoint
	for _, afterS := range []float64{0, finishS} {
		waypoints = append(waypoints, along(e.HeadingDeg, e.SpeedMPS*(afterS-mergeS)).waypoint(raceAltM, start, afterS))
	}
	return waypoints
}

func radians(degrees float64) float64 {
	return degrees * math.Pi / 180
}
