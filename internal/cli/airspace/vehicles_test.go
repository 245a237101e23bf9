package airspace_test

import (
	"testing"

	"github.com/fleetline/fleetline/internal/cli/clitest"
)

func TestAVehiclesProfileIsKeptAndUsedByItsPlans(t *testing.T) {
	o := clitest.Start(t)
	o.Says("No vehicles", "vehicles", "list")
	o.Refuses("multirotor, fixed-wing or vtol", "vehicles", "set", "W-2", "--airframe", "blimp")
	o.Refuses("--max-wind must be more than 0", "vehicles", "set", "W-2", "--max-wind", "0")
	o.Says("18 kn", "vehicles", "set", "W-2", "--airframe", "multirotor", "--max-wind", "18")
	o.Says("18 kn", "vehicles", "set", "W-2", "--battery-drain", "2")
	o.Says("2% a minute", "vehicles", "show", "W-2")
	o.Says("multirotor", "vehicles", "list")

	windy := []string{"plan", o.File("lat,lon,alt_amsl\n46.997,8,500\n47.003,8,500\n"), "--depart", "+1h", "--speed", "10",
		"--vehicle", "W-2", "--wind", "19", "--wind-from", "180", "--commit"}
	o.Refuses("holds at most 18 kn", windy...)
	o.Says("Removed W-2", "vehicles", "remove", "W-2")
	o.Says("is committed", windy...)
}
