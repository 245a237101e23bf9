package airspace

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routeCommand() *cobra.Command {
	cmd := command.Parent("route", "Show a route, or take it through its life",
		routeListCommand(), routeShowCommand(), routeCommitCommand(), routeActivateCommand(), routeExtendCommand(), routeDivertCommand(), routeCompleteCommand(),
		routeCancelCommand(), routePositionsCommand(), routeOutcomeCommand(), routeExportCommand(), routeCommandsCommand(), routeAcknowledgeCommand())
	cmd.Aliases = []string{"routes"}
	return cmd
}

func addBrokerFlag(cmd *cobra.Command) {
	cmd.Flags().String("broker", "", "in the demo, the `REGION` whose broker takes the request")
}

// callForRoute makes a call that may be refused for want of a safe route, and prints the route or why there is none.
func callForRoute(cmd *cobra.Command, api client.Client, send func(client.Client) (client.Route, error)) error {
	if broker := command.String(cmd, "broker"); broker != "" {
		api = api.WithQuery("broker", broker)
	}
	var route client.Route
	err := command.CallOn(cmd, api, func(api client.Client) (_ client.Route, err error) {
		route, err = send(api)
		return route, err
	}, describeRoute)
	if err == nil && output.WantsJSON(cmd) {
		warn(cmd, changeWarning(route)) // the description has it already
	}
	problem := client.ProblemOf(err)
	if blocked, ok := problem.BlockedRoute(); ok && !output.WantsJSON(cmd) {
		return cmp.Or(output.Text(cmd, blocked, describeFinding),
			errors.New("there is no safe route, so nothing was reserved; try another departure, height or path (no_safe_route)"))
	}
	return err
}
