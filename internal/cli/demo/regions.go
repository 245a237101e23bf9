package demo

import (
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/demo"
)

func regionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:              "regions",
		Short:            "Show the demo's regional brokers, or fail and recover one",
		Example:          "  fleetline regions\n  fleetline regions fail ap-south-1",
		Args:             cobra.NoArgs,
		PersistentPreRun: connect.PreferDemoKey,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, http.MethodGet, "/v1/regions", nil, describeRegions)
		},
	}
	cmd.AddCommand(
		brokerCommand("fail", "broker-failure", "Make a region's broker refuse plans and commits"),
		brokerCommand("recover", "broker-recover", "Bring a region's broker back"))
	return cmd
}

func brokerCommand(verb, operation, short string) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " REGION",
		Short:   short,
		Example: "  fleetline regions " + verb + " ap-south-1",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, http.MethodPost, "/v1/demo/"+operation, demo.BrokerRequest{Region: args[0]}, describeRegions)
		},
	}
}

func describeRegions(w io.Writer, regions demo.Regions) {
	var rows output.Table
	for _, broker := range regions.Regions {
		rows.Add(broker.Region, string(broker.State))
	}
	rows.PrintUnder(w, "Only the demo tenant has brokers, and this key is another tenant's.", "REGION", "BROKER")
}
