package airspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/clitest"
)

func TestAMissionIsAskedAboutOnceAndExportedAsItIsBooked(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Format("2006-01-02T15:04:05Z")
	crossing := []string{"plan", exampleFlights + "crossing.waypoints", "--depart", depart, "--vehicle", "K-7"}
	o.Refuses(`give --airframe "multirotor" or "fixed-wing" or "vtol"`, crossing...)
	o.Says("K-7", "vehicles", "set", "K-7", "--class", "cargo", "--airframe", "multirotor", "--autopilot", "ardupilot")

	hover := o.File("lat,lon,alt_amsl,t\n46.9495,7.4425,600,0\n46.9495,7.4425,600,300\n")
	o.Says("is committed", "plan", hover, "--depart", depart, "--commit")
	said := o.Says("The original, crossing.waypoints, must not be flown", append(crossing, "--commit")...)
	_, advice, _ := strings.Cut(said, "the file to fly with: fleetline route export ")
	id, _, _ := strings.Cut(advice, " ")
	if booked := o.Route("route", "show", id); booked.Vehicle.Class != "cargo" {
		t.Errorf("the profile's class was lost from %v", booked.Vehicle)
	}
	o.Says("QGC WPL 110", "route", "export", id)

	exports := []string{filepath.Join(t.TempDir(), "flown.waypoints"), filepath.Join(t.TempDir(), "flown.plan")}
	for _, path := range exports {
		o.Says("", "route", "export", id, "--output", path)
	}
	o.Refuses("planned from a DJI WPML file", "route", "export", id, "--format", "wpml")
	o.Says("cancelled", "route", "cancel", id)
	for _, path := range exports {
		if again := o.Route("plan", path, "--depart", depart, "--vehicle", "K-7", "--maneuvers=false"); again.Verdict != client.VerdictClear {
			t.Errorf("%s is %s", path, again.Verdict)
		}
	}
	if original := o.Route(append(crossing, "--maneuvers=false")...); original.Verdict != client.VerdictBlocked {
		t.Errorf("the original is %s", original.Verdict)
	}
}

func TestAFlagThatOverridesARouteIsSaidToMakeItsFileWrong(t *testing.T) {
	o := clitest.Start(t)
	route := o.File("lat,lon,alt_amsl\n47,8,500\n47.01,8,500\n")
	o.Says("must not be flown: --alt replaces its heights", "plan", route, "--speed", "10", "--alt", "530", "--altitude-reference", "AMSL", "--commit")
}

func TestTheSecondExampleMissionYieldsToTheFirst(t *testing.T) {
	o := clitest.Start(t)
	o.Says("clear as filed", "plan", exampleFlights+"delivery.plan", "--depart", "+30m", "--commit")
	o.Says("it yields by", "plan", exampleFlights+"crossing.waypoints", "--depart", "+30m", "--airframe", "multirotor", "--autopilot", "ardupilot", "--ground-alt", "540")
}

func TestTheAdvisedExportIsInTheFilesOwnFormatWhateverItsName(t *testing.T) {
	o, folder := clitest.Start(t), t.TempDir()
	plan, err := os.ReadFile(exampleFlights + "delivery.plan")
	if err := errors.Join(err, os.WriteFile(filepath.Join(folder, "mission.json"), plan, 0o600)); err != nil {
		t.Fatal(err)
	}
	booked := o.Route("plan", filepath.Join(folder, "mission.json"), "--commit")
	for name, want := range map[string]string{"flown.json": `"fileType": "Plan"`, "flown.geojson": "LineString"} {
		o.Says("", "route", "export", booked.RouteID, "--output", filepath.Join(folder, name))
		if file, err := os.ReadFile(filepath.Join(folder, name)); !strings.Contains(string(file), want) {
			t.Errorf("%s is %.80s: %v", name, file, err)
		}
	}
}

func TestNoManeuverIsBookedThatItsMissionCannotHold(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Format("2006-01-02T15:04:05Z")
	o.Says("is committed", "plan", o.File("lat,lon,alt_amsl,t\n47.005,8,500,0\n47.005,8,500,150\n"), "--depart", depart, "--commit")
	litchi := o.File("latitude,longitude,altitude(m),curvesize(m),speed(m/s)\n47,8,50,0,8\n47.02,8,50,0,8\n")
	plan := func(finish string) []string {
		return []string{"plan", litchi, "--depart", depart, "--home", "first", "--home-alt", "450", "--speed", "8", "--return-alt", "60", "--duration", "15m", "--finish", finish}
	}

	// In reverse, a maneuver's waypoints would be flown on the way back too.
	o.Says("cannot be written into its mission", plan("reverse")...)
	o.Refuses("no safe route", append(plan("reverse"), "--commit")...)
	o.Refuses("no safe route", "route", "commit", o.Route(plan("reverse")...).RouteID)

	booked := o.Route(append(plan("land"), "--commit")...)
	if booked.Verdict != client.VerdictManeuver {
		t.Fatalf("it is %s", booked.Verdict)
	}
	o.Says("curvesize", "route", "export", booked.RouteID)
}

func TestHomesHeightSaysNothingOfTheGroundUnderAManeuver(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Format("2006-01-02T15:04:05Z")
	o.Says("is committed", "plan", o.File("lat,lon,alt_amsl,t\n47.005,8,520,0\n47.005,8,520,200\n"), "--depart", depart, "--commit")
	mission := func(heightM string) string {
		return o.File("QGC WPL 110\n0 1 0 16 0 0 0 0 47 8 450 1\n1 0 3 22 0 0 0 0 0 0 " + heightM + " 1\n2 0 3 21 0 0 0 0 47.02 8 0 1\n")
	}
	flags := []string{"--depart", depart, "--speed", "8", "--airframe", "multirotor", "--autopilot", "ardupilot", "--home-alt", "450"}
	line := o.File("lat,lon,alt_rel\n47,8,70\n47.02,8,70\n")

	for _, file := range []string{mission("70"), line} {
		route := o.Route(append([]string{"plan", file}, flags...)...)
		if route.Maneuver == nil || changesHeight(route) {
			t.Errorf("it is %s, with %+v", route.Verdict, route.Changes)
		}
		o.Says("not evaluated for want of input: battery floor, ceiling, above ground", "route", "show", route.RouteID)
		if level := o.Route(append([]string{"plan", file, "--ground-alt", "450"}, flags...)...); !changesHeight(level) {
			t.Errorf("over level land it takes %+v", level.Maneuver)
		}
	}
	o.Says("the ceiling is 120 m", append([]string{"plan", mission("130")}, flags...)...)
	if route := o.Route(append([]string{"plan", mission("70"), "--ground-alt", "430"}, flags...)...); changesHeight(route) {
		t.Errorf("over land that falls away somewhere, it takes %+v", route.Maneuver)
	}
}

func changesHeight(route client.Route) bool {
	return slices.ContainsFunc(route.Changes, func(c client.Change) bool { return c.UpM != 0 })
}

func TestNoWayIsBookedOrOfferedThatItsMissionCannotHold(t *testing.T) {
	o := clitest.Start(t)
	o.Says("1 new", "zones", "import", o.File(`{"type": "Feature", "properties": {"radius_m": 80}, "geometry": {"type": "Point", "coordinates": [8, 47.01]}}`))
	litchi := o.File("latitude,longitude,altitude(m),curvesize(m),speed(m/s)\n47,8,50,0,8\n47.02,8,50,0,8\n")
	plan := func(finish string, flags ...string) []string {
		return append([]string{"plan", litchi, "--home", "first", "--home-alt", "450", "--speed", "8", "--return-alt", "60", "--duration", "15m", "--finish", finish}, flags...)
	}

	o.Refuses("cannot be written into its mission", plan("reverse", "--detour", "--commit")...)
	if blocked := o.Route(plan("reverse")...); len(blocked.Alternatives) > 0 {
		t.Errorf("it is offered %+v", blocked.Alternatives[0].Adjustment)
	}
	o.Says("curvesize", "route", "export", o.Route(plan("land", "--detour", "--commit")...).RouteID)
}

func TestAPayloadIsReleasedAtItsOwnWaypoint(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Format("2006-01-02T15:04:05Z")
	o.Says("is committed", "plan", o.File("lat,lon,alt_amsl,t\n47.01,8,510,0\n47.01,8,510,300\n"), "--depart", depart, "--commit")
	plan := func(action string, flags ...string) []string {
		mission := o.File("QGC WPL 110\n0 1 0 16 0 0 0 0 47 8 450 1\n1 0 3 22 0 0 0 0 0 0 60 1\n2 0 3 16 0 0 0 0 47.01 8 60 1\n" +
			"3 0 2 " + action + " 1 0 0 0 0 0 0 1\n4 0 3 21 0 0 0 0 47.02 8 0 1\n")
		return append([]string{"plan", mission, "--depart", depart, "--speed", "10", "--airframe", "multirotor", "--autopilot", "ardupilot", "--ground-alt", "450"}, flags...)
	}
	const camera, gripper = "203", "211"

	o.Says("it yields by", plan(camera)...)
	o.Refuses("may release a payload", plan(gripper, "--commit")...)
	booked := o.Route(plan(gripper, "--heights", "--detour", "--within", "10m", "--commit")...)
	if len(booked.Changes) > 0 || booked.Adjustment.DepartLaterS == 0 {
		t.Errorf("it does not wait, but has the changes %+v", booked.Changes)
	}
}

func TestTheOriginalIsStillWrongAtTakeOff(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Format("2006-01-02T15:04:05Z")
	o.Says("is committed", "plan", o.File("lat,lon,alt_amsl,t\n46.9495,7.4425,600,0\n46.9495,7.4425,600,300\n"), "--depart", depart, "--commit")
	booked := o.Route("plan", exampleFlights+"crossing.waypoints", "--depart", depart, "--airframe", "multirotor", "--autopilot", "ardupilot", "--commit")
	o.Says("must not be flown", "route", "activate", booked.RouteID)
}

func TestADiversionIsALineAsTheRoutesOwnVehicleFliesIt(t *testing.T) {
	o := clitest.Start(t)
	now := o.Now().Format("2006-01-02T15:04:05Z")
	o.Says("W-1", "vehicles", "set", "W-1", "--class", "survey", "--airframe", "fixed-wing", "--autopilot", "px4", "--speed", "18", "--turn-radius", "80")
	id := o.Route("plan", o.File("lat,lon,alt_amsl,t\n47,8,500,0\n47.02,8,500,120\n"), "--depart", now, "--vehicle", "W-1", "--commit").RouteID
	o.Says("is active", "route", "activate", id)

	mission := o.File("QGC WPL 110\n0 1 0 16 0 0 0 0 47 8 450 1\n1 0 3 22 0 0 0 0 47.005 8 50 1\n2 0 3 21 0 0 0 0 47.02 8 0 1\n")
	o.Refuses("is a mission", "route", "divert", id, mission, "--depart", now)

	diverted := o.Route("route", "divert", id, o.File("lat,lon,alt_amsl\n47,8,500\n47.01,8,500\n47.01,8.02,500\n"), "--depart", now)
	if diverted.TimeUncertaintyS != 15 {
		t.Errorf("a line with no times is booked give or take %g s", diverted.TimeUncertaintyS)
	}
	if !slices.ContainsFunc(diverted.Trajectory, func(w client.Waypoint) bool { return w.HorizontalAllowanceM > 25 }) {
		t.Errorf("the wing has no room to turn: %+v", diverted.Trajectory)
	}

	t.Setenv("FLEETLINE_KEY", strings.TrimSpace(o.Says("", "keys", "create", "--agent", "pilot", "--roles", "fly")))
	o.Refuses(`"read" role`, "route", "divert", id, o.File("lat,lon,alt_amsl\n47,8,500\n47.01,8,500\n"), "--speed", "18")
	o.Says("diverted", "route", "divert", id, o.File("lat,lon,alt_amsl,time\n47,8,500,"+now+"\n47.01,8,500,"+o.Now().Add(time.Minute).Format(time.RFC3339)+"\n"))
}

func TestADiversionSaysToLoadAFileThatLands(t *testing.T) {
	o := clitest.Start(t)
	mission := o.File("QGC WPL 110\n0 1 0 16 0 0 0 0 46.946 7.436 540 1\n1 0 3 22 0 0 0 0 0 0 40 1\n2 0 3 21 0 0 0 0 46.95 7.436 0 1\n")
	id := o.Route("plan", mission, "--depart", o.Now().Add(30*time.Minute).Format(time.RFC3339), "--speed", "10",
		"--airframe", "multirotor", "--autopilot", "ardupilot", "--commit").RouteID
	o.Says("since it was first booked", "route", "activate", id)

	way := o.File("lat,lon,alt_amsl\n46.946,7.436,580\n46.9430,7.436,580\n46.9420,7.436,540\n")
	said := o.Says("fleetline route export "+id+" --output flown.waypoints", "route", "divert", id, way, "--speed", "10", "--depart", o.Now().Format(time.RFC3339))
	if strings.Contains(said, "Moved") || !strings.Contains(said, "load a new file") {
		t.Errorf("the diversion says:\n%s", said)
	}
	rows := strings.Split(strings.TrimSpace(o.Says("", "route", "export", id, "--format", "wpl")), "\n")
	if over, last := rows[len(rows)-2], strings.Fields(rows[len(rows)-1]); !strings.Contains(over, "46.942\t7.436\t544\t") || last[3] != "21" {
		t.Errorf("the mission ends with %s and %s", over, last)
	}
}

func TestAMissionIsNotExportedWithoutItsExtension(t *testing.T) {
	o := clitest.Start(t)
	booked := o.Route("plan", exampleFlights+"crossing.waypoints", "--airframe", "multirotor", "--autopilot", "ardupilot", "--commit")
	o.Says("--output flown.geojson", "route", "extend", booked.RouteID, o.File("lat,lon,alt_amsl\n46.9495,7.449,540\n46.9495,7.452,580\n"), "--speed", "5")
	o.Refuses("goes on after the mission ends", "route", "export", booked.RouteID)
	o.Says("7.452", "route", "export", booked.RouteID, "--format", "geojson")
}

func TestABookingIsAsUncertainAsTheMissionThatFliesIt(t *testing.T) {
	o := clitest.Start(t)
	depart := o.Now().Format("2006-01-02T15:04:05Z")
	plan := func(file string, more ...string) client.Route {
		return o.Route(append([]string{"plan", file, "--depart", depart, "--airframe", "multirotor", "--autopilot", "ardupilot", "--ground-alt", "540"}, more...)...)
	}
	latestLanding := func(route client.Route) time.Duration {
		last := route.Trajectory[len(route.Trajectory)-1]
		return last.Time.Sub(route.Trajectory[0].Time) + time.Duration(last.TimeUncertaintyS*float64(time.Second))
	}
	o.Says("is committed", "plan", o.File("lat,lon,alt_amsl,t\n46.9495,7.4425,600,0\n46.9495,7.4425,600,900\n"), "--depart", depart, "--commit")
	for verdict, flags := range map[client.Verdict][]string{
		client.VerdictManeuver: {"--commit"},
		client.VerdictAdjusted: {"--commit", "--maneuvers=false", "--heights"},
	} {
		booked, export := plan(exampleFlights+"crossing.waypoints", flags...), filepath.Join(t.TempDir(), "flown.waypoints")
		o.Says("", "route", "export", booked.RouteID, "--output", export)
		o.Says("cancelled", "route", "cancel", booked.RouteID)
		if flown := plan(export, "--maneuvers=false"); booked.Verdict != verdict || latestLanding(flown) > latestLanding(booked)+time.Second {
			t.Errorf("the booking is %s and ends after %s, and its export may land after %s", booked.Verdict, latestLanding(booked), latestLanding(flown))
		}
	}
}

func TestAMissionThatIsTooLargeToExportIsNotBooked(t *testing.T) {
	o := clitest.Start(t)
	mission, err := os.ReadFile(exampleFlights + "delivery.plan")
	if err != nil {
		t.Fatal(err)
	}
	depart, padding := o.Now().Format(time.RFC3339), strings.Repeat(" ", 4<<20)
	o.Refuses("the mission is over 4 MiB", "plan", o.File(string(mission)+padding), "--depart", depart, "--commit")
	line := `{"type": "LineString", "coordinates": [[7.44, 46.94, 650], [7.45, 46.94, 650]]}`
	o.Says("is committed", "plan", o.File(line+padding), "--depart", depart, "--speed", "10", "--commit")
}
