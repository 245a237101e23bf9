package airspace_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/clitest"
)

const groundToGround = "lat,lon,alt_amsl,t\n47,8,450,0\n47,8,500,20\n47.02,8,500,240\n47.02,8,450,280\n"

func TestALineFromTheGroundIsBookedForItsMission(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Format(time.RFC3339)
	plan := []string{"plan", o.File(groundToGround), "--ground-alt", "450", "--depart", depart}

	drawn := o.Route(append(plan, "--for-mission=false", "--commit")...)
	o.Refuses("s earlier or later than is booked", "route", "export", drawn.RouteID, "--format", "qgc")
	o.Says("cancelled", "route", "cancel", drawn.RouteID)

	o.Route("plan", o.File("lat,lon,alt_amsl,t\n47.01,8,500,0\n47.01,8,500,400\n"), "--depart", depart, "--commit")
	for _, more := range [][]string{nil, {"--speed", "8"}, {"--heights"}, {"--detour", "--maneuvers=false"}} {
		planned := o.Route(append(plan, more...)...)
		booked := o.Route("route", "commit", planned.RouteID)
		if len(booked.Changes) == 0 {
			t.Errorf("with %v, the line did not give way", more)
		}
		o.Says("", "route", "activate", booked.RouteID)
		o.Says("QGC WPL 110", "route", "export", booked.RouteID, "--format", "wpl")
		o.Says("completed", "route", "complete", booked.RouteID)
	}
}

func TestALineInTheAirIsExportedByFollowingTheAdvice(t *testing.T) {
	o := clitest.Start(t)
	plan := []string{"plan", exampleFlights + "inspection.csv", "--commit"}
	id := o.Route(plan...).RouteID
	o.Refuses("give --ground-alt; cancel it and plan it again with --for-mission", "route", "export", id, "--format", "qgc")
	o.Says("cancelled", "route", "cancel", id)
	o.Refuses("where the ground is unknown", append(plan, "--for-mission")...)

	booked := o.Route(append(plan, "--for-mission", "--ground-alt", "540")...)
	var commands []string
	for row := range strings.Lines(o.Says("", "route", "export", booked.RouteID, "--format", "wpl")) {
		if cells := strings.Fields(row); len(cells) > 3 && (cells[3] == "21" || cells[3] == "22") {
			commands = append(commands, cells[3])
		}
	}
	if strings.Join(commands, " ") != "22 21" {
		t.Errorf("its take-offs and landings are %v", commands)
	}
}

func TestADiversionThatEndsInTheAirIsExportedByFollowingTheAdvice(t *testing.T) {
	o := clitest.Start(t)
	now := o.Now().Format(time.RFC3339)
	id := o.Route("plan", o.File(groundToGround), "--ground-alt", "450", "--depart", now, "--commit").RouteID
	o.Says("active", "route", "activate", id)
	divert := []string{"route", "divert", id, o.File("lat,lon,alt_amsl\n47,8,500\n47,8.01,500\n"), "--speed", "10", "--depart", now}
	o.Says("diverted", divert...)
	o.Refuses("landing is not booked; divert it again with --for-mission", "route", "export", id, "--format", "wpl")
	o.Says("diverted", append(divert, "--for-mission")...)
	o.Says("\t21\t", "route", "export", id, "--format", "wpl")
}

func TestAMissionThatLeavesLateMovesHoweverUncertainItIs(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Add(-40 * time.Second).Format(time.RFC3339)
	id := o.Route("plan", exampleFlights+"delivery.plan", "--depart", depart, "--time-uncertainty", "60", "--commit").RouteID
	o.Says("since it was first booked", "route", "activate", id)
}

func TestAPlansVehicleCannotCruiseAboveItsTopSpeed(t *testing.T) {
	o := clitest.Start(t)
	o.Says("K-7", "vehicles", "set", "K-7", "--class", "cargo", "--max-speed", "12")
	o.Refuses("above the vehicle's max_speed_mps of 12", "plan", o.File(groundToGround), "--vehicle", "K-7", "--speed", "15")
}

// The first way round this zone is clear until it is widened for the turns of its mission.
func TestAWingsDetourIsPlannedAgainWithRoomForItsTurns(t *testing.T) {
	o := clitest.Start(t)
	o.Says("1 new", "zones", "import", o.File(`{"type": "Feature", "properties": {"radius_m": 57.13}, "geometry": {"type": "Point", "coordinates": [7.95305536, 46.97268197]}}`))
	mission := o.File(`QGC WPL 110
0 1 0 16 0 0 0 0 47 8 450 1
1 0 3 22 0 0 0 0 46.9975199 7.9945157 68 1
2 0 3 16 0 0 0 0 46.9864299 7.9686804 68 1
3 0 3 16 0 0 0 0 46.9690645 7.9489457 68 1
4 0 3 16 0 0 0 0 46.9506217 7.9540867 68 1
5 0 3 21 0 0 0 0 46.9394045 7.9746456 0 1
`)
	route := o.Route("plan", mission, "--airframe", "fixed-wing", "--autopilot", "px4", "--speed", "17", "--wind", "10", "--wind-from", "267.38",
		"--ground-alt", "450", "--detour", "--maneuvers=false", "--commit")
	if route.Verdict != client.VerdictAdjusted {
		t.Errorf("it is %s", route.Verdict)
	}
	o.Says("QGC WPL 110", "route", "export", route.RouteID)
}

const (
	lineHeader      = "lat,lon,alt_amsl_m\n"
	inTheAir        = "46.94,7.45,600\n46.94,7.46,600\n46.943,7.46,610\n"
	offTheGround    = lineHeader + "46.94,7.45,540\n" + inTheAir
	fromAboveThePad = lineHeader + "46.94,7.45,600\n46.938,7.45,600\n46.938,7.45,540\n"
)

func TestADiversionAtTakeOffKeepsTheClimb(t *testing.T) {
	o := clitest.Start(t)
	now := o.Now().Format(time.RFC3339)
	id := o.Route("plan", o.File(offTheGround+"46.943,7.46,540\n"), "--speed", "10", "--ground-alt", "540", "--depart", now, "--commit").RouteID
	o.Says("active", "route", "activate", id)
	o.Says("--output flown.plan", "route", "divert", id, o.File(fromAboveThePad), "--speed", "10", "--depart", now)
	o.Refuses("separation", "plan", o.File(lineHeader+"46.94,7.4499,555\n46.94,7.4501,555\n"), "--speed", "2", "--depart", now, "--maneuvers=false", "--commit")
	o.Says("Plan", "route", "export", id, "--format", "qgc")
}

func TestAFastLinesExportIsReadBackInsideItsBooking(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Format(time.RFC3339)
	booked := o.Route("plan", o.File(lineHeader+"46.94,7.45,540\n46.94,7.45,600\n46.94,7.49,600\n46.94,7.49,540\n"),
		"--speed", "15", "--autopilot", "px4", "--ground-alt", "540", "--depart", depart, "--commit", "--for-mission")
	file := o.File(o.Says("", "route", "export", booked.RouteID, "--format", "qgc"))
	o.Says("cancelled", "route", "cancel", booked.RouteID)
	latest := func(route client.Route) time.Time {
		end := route.Trajectory[len(route.Trajectory)-1]
		return end.Time.Add(time.Duration(end.TimeUncertaintyS * float64(time.Second)))
	}
	if over := latest(o.Route("plan", file, "--depart", depart)).Sub(latest(booked)); over > time.Second {
		t.Errorf("it may land %s after its booking", over)
	}
}

func TestADiversionMayStateTheGroundAndNamesAnExportThatWorks(t *testing.T) {
	o := clitest.Start(t)
	now := o.Now().Format(time.RFC3339)
	id := o.Route("plan", o.File(lineHeader+inTheAir), "--speed", "10", "--depart", now, "--commit").RouteID
	o.Says("active", "route", "activate", id)
	o.Refuses("divert it with --for-mission", "route", "export", id, "--format", "qgc")
	divert := []string{"route", "divert", id, o.File(fromAboveThePad), "--speed", "10", "--depart", now}
	o.Says("--output flown.geojson", divert...)
	for _, more := range [][]string{{"--ground-alt", "540"}, {"--for-mission"}} {
		o.Says("--output flown.plan", append(divert, more...)...)
		o.Says("Plan", "route", "export", id, "--format", "qgc")
	}
}

func TestAnExtensionLandsOnTheRoutesGround(t *testing.T) {
	for _, end := range []string{"46.946,7.46", "46.94,7.47", "46.935,7.44"} {
		o := clitest.Start(t)
		id := o.Route("plan", o.File(offTheGround), "--speed", "10", "--ground-alt", "540", "--commit").RouteID
		down := lineHeader + "46.943,7.46,610\n" + end + ",600\n" + end
		o.Refuses("below the ground", "route", "extend", id, o.File(down+",539\n"), "--speed", "10")
		o.Says("committed", "route", "extend", id, o.File(down+",540\n"), "--speed", "10")
		o.Says("\t21\t", "route", "export", id, "--format", "wpl")
	}
}

func TestAnExtensionKeepsItsFirstPointAndIsExportedByFollowingTheAdvice(t *testing.T) {
	o := clitest.Start(t)
	booked := o.Route("plan", o.File(offTheGround), "--speed", "10", "--ground-alt", "540", "--commit", "--for-mission")
	id, landing := booked.RouteID, len(booked.Trajectory)-1
	o.Refuses("from where the route ends, at 46.943000, 7.460000", "route", "extend", id, exampleFlights+"onward.csv", "--speed", "10")

	line := o.Route("route", "extend", id, o.File(lineHeader+"46.943,7.46,610\n46.946,7.46,600\n"), "--speed", "10").Trajectory
	if next := line[landing+1]; next.Lat != 46.943 || next.AltM < line[landing].AltM+69 {
		t.Errorf("after its landing it goes to %+v", next)
	}
	o.Refuses("extend it again, with a line from there down to the ground", "route", "export", id, "--format", "wpl")
	o.Says("committed", "route", "extend", id, o.File(lineHeader+"46.946,7.46,600\n46.946,7.46,540\n"), "--speed", "10")
	o.Says("\t21\t", "route", "export", id, "--format", "wpl")
}

func TestTheExampleExtensionFollowsTheInspection(t *testing.T) {
	o := clitest.Start(t)
	id := o.Route("plan", exampleFlights+"inspection.csv", "--commit").RouteID
	o.Says("committed", "route", "extend", id, exampleFlights+"onward.csv", "--speed", "10")
}

func TestHeightsAboveTheGroundCountFromLevelGround(t *testing.T) {
	o := clitest.Start(t)
	route := o.Route("plan", o.File(`<kml><Placemark><LineString><altitudeMode>relativeToGround</altitudeMode>
		<coordinates>7.45,46.94,60 7.46,46.94,60</coordinates></LineString></Placemark></kml>`), "--speed", "10", "--ground-alt", "540")
	if altM := route.Trajectory[0].AltM - *route.GeoidOffsetM; altM < 599.9 || altM > 600.1 {
		t.Errorf("it starts %g m above the sea", altM)
	}
}
