package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/input"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func episodesImportCommand() *cobra.Command {
	return command.Writes(&cobra.Command{
		Use:     "import FILE",
		Short:   "File the episodes of an NDJSON file, all or none",
		Example: "  fleetline episodes import encounters.ndjson",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			content, err := input.Bytes(cmd, args[0])
			if err != nil {
				return err
			}
			return command.Call(cmd, func(api client.Client) (client.EpisodesImported, error) {
				return api.ImportEpisodes(cmd.Context(), content)
			}, func(w io.Writer, imported client.EpisodesImported) {
				fmt.Fprintf(w, "Filed %s for review: fleetline episodes list --standing unverified\n", output.Counted(len(imported.IDs), "episode"))
			})
		},
	})
}
