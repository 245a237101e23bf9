package airspace

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func vehiclesCommand() *cobra.Command {
	remove := removeCommand("vehicles", "vehicle", client.Client.RemoveVehicle)
	remove.Short = "Forget a vehicle's profile"
	return command.Parent("vehicles", "Keep a profile of how each vehicle flies, for its plans to use",
		vehiclesSetCommand(), vehiclesListCommand(), vehiclesShowCommand(), remove)
}

// profileNumber is one numeric field of a profile, with its flag.
type profileNumber struct {
	flag, unit, meaning string
	value               *float64
}

func numbersOf(p *client.VehicleProfile) []profileNumber {
	return []profileNumber{
		{"speed", "m/s", "speed where a mission sets none", &p.CruiseSpeedMPS},
		{"max-speed", "m/s", "top airspeed", &p.MaxSpeedMPS},
		{"climb-rate", "m/s", "rate of climb", &p.ClimbRateMPS},
		{"descent-rate", "m/s", "rate of descent", &p.DescentRateMPS},
		{"landing-rate", "m/s", "rate of descent just before it lands", &p.LandingRateMPS},
		{"acceleration", "m/s²", "horizontal acceleration and braking", &p.AccelerationMps2},
		{"turn-radius", "m", "radius of a wing's turns", &p.TurnRadiusM},
		{"return-alt", "m", "least height above home when it returns", &p.ReturnAltM},
		{"max-wind", "kn", "strongest wind that it can hold", &p.MaxWindKn},
	}
}

func describeVehicle(w io.Writer, profile client.VehicleProfile) {
	fmt.Fprintf(w, "Plans with --vehicle %s use this profile:\n\n", profile.ID)
	var facts output.Table
	facts.Add("class", orUnknown(profile.Class))
	facts.Add("airframe", orUnknown(profile.Airframe))
	facts.Add("autopilot", orUnknown(profile.Autopilot))
	for _, number := range numbersOf(&profile) {
		if *number.value != 0 {
			facts.Add(number.flag, fmt.Sprintf("%g %s", *number.value, number.unit))
		}
	}
	if drain := profile.BatteryPctPerMin; drain != nil {
		facts.Add("battery-drain", fmt.Sprintf("%g%% a minute", *drain))
	}
	facts.Print(w, "  ")
}

func orUnknown[Name ~string](name Name) string {
	return cmp.Or(string(name), "not given")
}
