package airspace_test

import (
	"path/filepath"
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
	o.Says("it yields by", "plan", exampleFlights+"crossing.waypoints", "--depart", "+30m", "--airframe", "multirotor", "--autopilot", "ardupilot")
}
