package airspace

import (
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/command"
)

func episodesCommand() *cobra.Command {
	return command.Parent("episodes", "File and judge the past encounters that guide maneuvers",
		episodesListCommand(), episodesShowCommand(), episodesFileCommand(), episodesImportCommand(), episodesReviewCommand(), episodesResolveCommand())
}
