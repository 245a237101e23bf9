package airspace

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/input"
)

func episodesFileCommand() *cobra.Command {
	return command.Writes(&cobra.Command{
		Use:   "file FILE",
		Short: "File one episode from a JSON file",
		Long: `File one episode from a JSON file such as this. "-" reads standard input.

  {"title": "Crosswind merge", "region": "eu-west-1", "vehicle_class": "medium-cargo",
   "maneuver_id": "MANEUVER-03",
   "encounter": {"merge_angle_deg": 84, "closing_speed_mps": 17.6, "crosswind_kn": 9.8,
                 "battery_pct": 46, "other_battery_pct": 72}}`,
		Example: "  fleetline episodes file examples/episodes/merge.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// The server's own type refuses a file that leaves a number out, where the client's would send zero.
			checked, err := input.JSON[episode.Report](cmd, args[0])
			if err != nil {
				return err
			}
			report, err := command.Convert[client.EpisodeReport](checked)
			if err != nil {
				return err
			}
			return command.Call(cmd, func(api client.Client) (client.EpisodeFiled, error) {
				return api.FileEpisode(cmd.Context(), report)
			}, func(w io.Writer, filed client.EpisodeFiled) { describeFiled(w, filed.ID) })
		},
	})
}
