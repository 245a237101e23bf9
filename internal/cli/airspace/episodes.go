package airspace

import (
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/airspace/episode"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func episodesCommand() *cobra.Command {
	return command.Parent("episodes", "File and judge the past encounters that guide maneuvers",
		episodesListCommand(), episodesShowCommand(), episodesFileCommand(), episodesImportCommand(), episodesReviewCommand(), episodesResolveCommand())
}

func episodesListCommand() *cobra.Command {
	cmd := command.Paged(&cobra.Command{
		Use:     "list",
		Short:   "List the tenant's episodes",
		Example: "  fleetline episodes list --standing unverified",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, http.MethodGet, "/v1/episodes"+command.QueryOf(cmd, "standing", "limit", "cursor"), nil, func(w io.Writer, list airspace.EpisodeList) {
				var rows output.Table
				for _, e := range list.Episodes {
					rows.Add(e.ID, string(e.Standing), e.Region, e.VehicleClass, e.ManeuverID, e.Title)
				}
				rows.PrintUnder(w, "No episodes.", "EPISODE", "STANDING", "REGION", "CLASS", "MANEUVER", "TITLE")
				output.NextPage(w, list.Cursor)
			})
		},
	})
	cmd.Flags().String("standing", "", "only those that are unverified, verified-safe, rejected or disputed")
	return cmd
}

func episodesShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show EPISODE_ID",
		Short:   "Show an episode and its verdicts",
		Example: "  fleetline episodes show MEM-2041 --demo",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return command.Call(cmd, http.MethodGet, command.PathTo("episodes", args[0]), nil, describeEpisode)
		},
	}
}

func episodesFileCommand() *cobra.Command {
	return &cobra.Command{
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
			report, err := input.JSON[episode.Report](cmd, args[0])
			if err != nil {
				return err
			}
			return command.Call(cmd, http.MethodPost, "/v1/episodes", report, func(w io.Writer, filed airspace.Filed) { describeFiled(w, filed.ID) })
		},
	}
}

func episodesImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "import FILE",
		Short:   "File the episodes of an NDJSON file, all or none",
		Example: "  fleetline episodes import encounters.ndjson",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			content, err := input.Bytes(cmd, args[0])
			if err != nil {
				return err
			}
			upload := client.File{MediaType: "application/x-ndjson", Content: content}
			return command.Call(cmd, http.MethodPost, "/v1/episodes/import", upload, func(w io.Writer, imported airspace.Imported) {
				fmt.Fprintf(w, "Filed %s for review: fleetline episodes list --standing unverified\n", output.Counted(len(imported.IDs), "episode"))
			})
		},
	}
}

func describeEpisode(w io.Writer, e airspace.Reviewed) {
	fmt.Fprintf(w, "%s is %s: %s\n\n", e.ID, e.Standing, e.Title)
	met := e.Encounter
	facts := output.Table{
		{"Applies to", e.VehicleClass + " in " + e.Region},
		{"Encounter", fmt.Sprintf("%g° merge closing at %g m/s, %g kn crosswind, batteries %g%% and %g%%",
			met.MergeAngleDeg, met.ClosingSpeedMPS, met.CrosswindKn, met.BatteryPct, met.OtherBatteryPct)},
		{"Maneuver", e.ManeuverID},
		{"Filed by", fmt.Sprintf("%s/%s on %s", e.FiledBy.Project, e.FiledBy.Agent, e.FiledAt.Format(dateLayout))},
	}
	if e.Outcome != "" {
		facts.Add("Outcome", e.Outcome)
	}
	if e.Notes != "" {
		facts.Add("Notes", e.Notes)
	}
	facts.Print(w, "  ")

	fmt.Fprintln(w)
	var verdicts output.Table
	for _, verdict := range e.Verdicts {
		verdicts.Add(verdict.Outcome, verdict.State, verdict.Reviewer, verdict.Reason)
	}
	verdicts.PrintUnder(w, "Nobody has reviewed it.", "VERDICT", "STATE", "REVIEWER", "REASON")
	if e.Standing == episode.StandingDisputed {
		fmt.Fprintln(w)
		describeEpisodeDispute(w, e.ID)
	}
}
