package airspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
