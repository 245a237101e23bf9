package demo

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/demo"
)

func scenarioCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:              "scenario",
		Short:            "Show the demo's scene, or run its race again",
		Example:          "  fleetline scenario\n  fleetline scenario race",
		Args:             cobra.NoArgs,
		PersistentPreRun: connect.PreferDemoKey,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.DemoScenario, error) {
				return api.GetDemoScenario(cmd.Context())
			}, describeScenario)
		},
	}
	cmd.AddCommand(scenarioRaceCommand(), scenarioResetCommand())
	return cmd
}

func scenarioRaceCommand() *cobra.Command {
	var useMemory bool
	cmd := &cobra.Command{
		Use:     "race",
		Short:   "Commit both drones to the same point at the same moment",
		Example: "  fleetline scenario race\n  fleetline scenario race --memory=false",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.DemoRace, error) {
				return api.RunDemoRace(cmd.Context(), client.DemoRaceRequest{UseMemory: &useMemory})
			}, describeRace)
		},
	}
	cmd.Flags().BoolVar(&useMemory, "memory", true, "let verified episodes guide the drone that yields")
	return command.Writes(cmd)
}

func scenarioResetCommand() *cobra.Command {
	return command.Writes(&cobra.Command{
		Use:     "reset",
		Short:   "Cancel the race's routes and recover every broker",
		Example: "  fleetline scenario reset",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.DemoReset, error) {
				return api.ResetDemo(cmd.Context())
			}, func(w io.Writer, reply client.DemoReset) {
				fmt.Fprintf(w, "Cancelled %s. Every broker is healthy.\n", output.Counted(len(reply.Cancelled), "route"))
			})
		},
	})
}

func describeScenario(w io.Writer, scenario client.DemoScenario) {
	fmt.Fprintf(w, "%s (invented)\n\n%s\n\n", scenario.Title, strings.ReplaceAll(scenario.Summary, ". ", ".\n"))
	var racers output.Table
	for _, racer := range scenario.Racers {
		racers.Add(racer.Vehicle.ID, racer.Operator, racer.Vehicle.Class, fmt.Sprintf("heading %03.0f° at %g m/s", racer.HeadingDeg, racer.SpeedMPS))
	}
	racers.Print(w, "  ")
	if scenario.LastRace != nil {
		fmt.Fprint(w, "\nIn the last race:\n")
		describeRace(w, *scenario.LastRace)
	}
}

func describeRace(w io.Writer, race client.DemoRace) {
	story, _ := command.Convert[demo.Race](race) // the one type is generated from the other
	fmt.Fprintln(w, strings.Join(story.Narrate(), "\n"))
	fmt.Fprintf(w, "\nIts receipt: fleetline receipt get %s --demo\n", race.ReceiptID)
}
