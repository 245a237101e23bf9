package airspace

import (
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func routeOutcomeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "outcome ROUTE_ID OUTCOME",
		Short:   "Report how a route's maneuver went, which files it as an episode",
		Example: "  fleetline route outcome ROUTE_ID safe\n  fleetline route outcome ROUTE_ID \"drifted in the hold\" --notes \"gusts to 25 kn\"",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := map[string]any{"outcome": args[1]}
			if err := applyFlags(cmd, request, map[string]string{"title": "title", "notes": "notes", "confidence": "confidence"}); err != nil {
				return err
			}
			return command.Call(cmd, http.MethodPost, command.PathTo("routes", args[0])+"/outcome", request, func(w io.Writer, route airspace.Route) {
				describeFiled(w, route.EpisodeID)
			})
		},
	}
	cmd.Flags().String("title", "", "the episode's title")
	cmd.Flags().String("notes", "", "what a reviewer should know")
	cmd.Flags().Float64("confidence", 0, "how sure you are, from 0 to 1")
	return cmd
}

func describeFiled(w io.Writer, episodeID string) {
	fmt.Fprintf(w, "Filed episode %s. It guides no vehicle until someone else verifies it:\n", episodeID)
	fmt.Fprintf(w, "  fleetline episodes review %s verified-safe --reason \"...\"\n", episodeID)
}
