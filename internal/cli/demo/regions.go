package demo

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func regionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:              "regions",
		Short:            "Show the demo's regional brokers, or fail and recover one",
		Example:          "  fleetline regions\n  fleetline regions fail ap-south-1",
		Args:             cobra.NoArgs,
		PersistentPreRun: connect.PreferDemoKey,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.DemoRegions, error) {
				return api.ListDemoRegions(cmd.Context())
			}, describeRegions)
		},
	}
	cmd.AddCommand(
		brokerCommand("fail", client.Client.FailDemoBroker, "Make a region's broker refuse plans and commits"),
		brokerCommand("recover", client.Client.RecoverDemoBroker, "Bring a region's broker back"))
	return cmd
}

type brokerChange func(client.Client, context.Context, client.DemoBrokerRequest) (client.DemoBrokerChanged, error)

func brokerCommand(verb string, change brokerChange, short string) *cobra.Command {
	return command.Writes(&cobra.Command{
		Use:     verb + " REGION",
		Short:   short,
		Example: "  fleetline regions " + verb + " ap-south-1",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, func(api client.Client) (client.DemoBrokerChanged, error) {
				return change(api, cmd.Context(), client.DemoBrokerRequest{Region: args[0]})
			}, func(w io.Writer, changed client.DemoBrokerChanged) { describeRegions(w, changed.DemoRegions) })
		},
	})
}

func describeRegions(w io.Writer, regions client.DemoRegions) {
	var rows output.Table
	for _, broker := range regions.Regions {
		rows.Add(broker.ID, string(broker.State))
	}
	rows.PrintUnder(w, "Only the demo tenant has brokers, and this key is another tenant's.", "REGION", "BROKER")
}
