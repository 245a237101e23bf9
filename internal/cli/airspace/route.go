package airspace

import (
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func routeCommand() *cobra.Command {
	commit := routeTransitionCommand("commit", "Book a planned route, proving it afresh")
	commit.Flags().String("broker", "", "in the demo, the `REGION` whose broker takes the request")
	cancel := routeTransitionCommand("cancel", "Give up a route that is not being flown")
	cancel.Flags().String("reason", "", "why, for whoever reads the route later")
	cmd := command.Parent("route", "Show a route, or take it through its life",
		routeListCommand(), routeShowCommand(), commit,
		routeTransitionCommand("activate", "Say that the vehicle is taking off"),
		routeExtendCommand(),
		routeTransitionCommand("complete", "Say that the vehicle has landed, which frees its airspace"),
		cancel, routeOutcomeCommand(), routeExportCommand(), routeCommandsCommand(), routeAcknowledgeCommand())
	cmd.Aliases = []string{"routes"}
	return cmd
}

func routeListCommand() *cobra.Command {
	cmd := command.Paged(&cobra.Command{
		Use:     "list",
		Short:   "List the project's routes",
		Example: "  fleetline route list --state committed,active",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, http.MethodGet, "/v1/routes"+command.QueryOf(cmd, "state", "limit", "cursor"), nil, func(w io.Writer, list airspace.RouteList) {
				describeRoutes(w, list.Routes)
				output.NextPage(w, list.Cursor)
			})
		},
	})
	cmd.Flags().String("state", "", "only these: planned, committed, active, completed, cancelled, expired")
	return cmd
}

func routeShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ROUTE_ID",
		Short:   "Show a route, its proof and its receipt's id",
		Example: "  fleetline route show ROUTE_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, http.MethodGet, command.PathTo("routes", args[0]), nil, describeRoute)
		},
	}
}

func routeTransitionCommand(verb, short string) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " ROUTE_ID",
		Short:   short,
		Example: "  fleetline route " + verb + " ROUTE_ID",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			request := map[string]any{}
			if err := applyFlags(cmd, request, map[string]string{"reason": "reason"}); err != nil {
				return err
			}
			return sendForRoute(cmd, api, command.PathTo("routes", args[0])+"/"+verb, request)
		},
	}
}
