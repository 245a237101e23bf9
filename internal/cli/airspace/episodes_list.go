package airspace

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func episodesListCommand() *cobra.Command {
	var options client.ListEpisodesOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the tenant's episodes",
		Example: "  fleetline episodes list --standing unverified",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.EpisodeList, error) {
				return api.ListEpisodes(cmd.Context(), options)
			}, func(w io.Writer, list client.EpisodeList) {
				var rows output.Table
				for _, e := range list.Episodes {
					rows.Add(e.ID, string(e.Standing), e.Region, e.VehicleClass, e.ManeuverID, e.Title)
				}
				rows.PrintUnder(w, "No episodes.", "EPISODE", "STANDING", "REGION", "CLASS", "MANEUVER", "TITLE")
				output.NextPage(w, list.Cursor)
			})
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	cmd.Flags().StringVar(&options.Standing, "standing", "", "only those that are unverified, verified-safe, rejected or disputed")
	return cmd
}
