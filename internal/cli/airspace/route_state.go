package airspace

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
)

func routeCommitCommand() *cobra.Command {
	var request client.CommitRequest
	cmd := changeStateCommand("commit", "Book a planned route, proving it afresh, or a pre-empted one for its new departure", func(api client.Client, ctx context.Context, id string) (client.Route, error) {
		return api.CommitRoute(ctx, id, request)
	})
	cmd.Flags().BoolVar(&request.AsPlanned, "as-planned", false, "book exactly the trajectory that the plan showed, or else nothing")
	addBrokerFlag(cmd)
	return cmd
}

func routeActivateCommand() *cobra.Command {
	return changeStateCommand("activate", "Say that the vehicle is taking off now, and prove that it may", client.Client.ActivateRoute)
}

func routeCompleteCommand() *cobra.Command {
	return endCommand("complete", "Say that the vehicle has landed, which frees its airspace", client.Client.CompleteRoute)
}

func routeCancelCommand() *cobra.Command {
	return endCommand("cancel", "Give up a route that is not being flown", client.Client.CancelRoute)
}

func endCommand(verb, short string, end func(client.Client, context.Context, string, client.EndRequest) (client.Route, error)) *cobra.Command {
	var request client.EndRequest
	cmd := changeStateCommand(verb, short, func(api client.Client, ctx context.Context, id string) (client.Route, error) {
		return end(api, ctx, id, request)
	})
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why; an admin who ends another project's route must give it")
	return cmd
}

// changeStateCommand returns a command that applies change to the route that its one argument names.
func changeStateCommand(verb, short string, change func(client.Client, context.Context, string) (client.Route, error)) *cobra.Command {
	return command.Writes(&cobra.Command{
		Use:     verb + " ROUTE_ID",
		Short:   short,
		Example: "  fleetline route " + verb + " ROUTE_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			return callForRoute(cmd, api, func(api client.Client) (client.Route, error) { return change(api, cmd.Context(), args[0]) })
		},
	})
}
