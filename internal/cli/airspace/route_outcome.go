package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func routeOutcomeCommand() *cobra.Command {
	var request client.OutcomeRequest
	cmd := &cobra.Command{
		Use:     "outcome ROUTE_ID OUTCOME",
		Short:   "Report how a route's maneuver went, which files it as an episode",
		Example: "  fleetline route outcome ROUTE_ID safe\n  fleetline route outcome ROUTE_ID \"drifted in the hold\" --notes \"gusts to 25 kn\"",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Outcome, request.Confidence = args[1], command.Float(cmd, "confidence")
			return command.Call(cmd, func(api client.Client) (client.Route, error) {
				return api.ReportOutcome(cmd.Context(), args[0], request)
			}, func(w io.Writer, route client.Route) {
				describeFiled(w, route.EpisodeID)
			})
		},
	}
	cmd.Flags().StringVar(&request.Title, "title", "", "the episode's title")
	cmd.Flags().StringVar(&request.Notes, "notes", "", "what a reviewer should know")
	cmd.Flags().Float64("confidence", 0, "how sure you are, from 0 to 1")
	return command.Writes(cmd)
}

func describeFiled(w io.Writer, episodeID string) {
	fmt.Fprintf(w, "Filed episode %s. It guides no vehicle until someone else verifies it:\n", episodeID)
	fmt.Fprintf(w, "  fleetline episodes review %s verified-safe --reason \"...\"\n", episodeID)
}
