package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func vehiclesSetCommand() *cobra.Command {
	var profile client.VehicleProfile
	var replace bool
	cmd := &cobra.Command{
		Use:   "set VEHICLE_ID",
		Short: "Add a vehicle's profile, or change part of it",
		Long: `Say how a vehicle flies, so that "fleetline plan --vehicle VEHICLE_ID" need not ask.
What is left out stays as it was, and a flag of "plan" overrides the profile for that one flight.`,
		Example: "  fleetline vehicles set WING-2 --airframe fixed-wing --autopilot ardupilot --speed 18 --turn-radius 60",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, number := range numbersOf(&profile) {
				if cmd.Flags().Changed(number.flag) && *number.value == 0 {
					return fmt.Errorf("--%s must be more than 0; to forget it, give the rest of the profile with --replace", number.flag)
				}
			}
			profile.ID, profile.BatteryPctPerMin = args[0], command.Float(cmd, "battery-drain")
			request, err := command.Convert[client.VehicleRequest](profile)
			if err != nil {
				return err
			}
			request.Replace = replace
			return command.Call(cmd, func(api client.Client) (client.VehicleSaved, error) {
				return api.SaveVehicle(cmd.Context(), request)
			}, func(w io.Writer, saved client.VehicleSaved) { describeVehicle(w, saved.VehicleProfile) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&profile.Class, "class", "", "the `CLASS` that its episodes are recalled by")
	flags.StringVar((*string)(&profile.Airframe), "airframe", "", "multirotor, fixed-wing or vtol")
	flags.StringVar((*string)(&profile.Autopilot), "autopilot", "", "px4, ardupilot or dji")
	for _, number := range numbersOf(&profile) {
		flags.Float64Var(number.value, number.flag, 0, fmt.Sprintf("the %s, in `%s`", number.meaning, number.unit))
	}
	flags.Float64("battery-drain", 0, "the `PERCENT` of its charge that it uses in a minute")
	flags.BoolVar(&replace, "replace", false, "forget whatever is left out")
	return command.Writes(cmd)
}
