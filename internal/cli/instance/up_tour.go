package instance

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/run/local/standalone"
)

// showTour seeds the demo and shows it. An instance whose demo fails still serves its real tenants.
func showTour(cmd *cobra.Command, instance *standalone.Server) {
	var tour strings.Builder
	err := instance.TourDemo(cmd.Context(), &tour)
	out := cmd.OutOrStdout()
	fmt.Fprint(out, output.Printable(tour.String()))
	if err != nil {
		if cmd.Context().Err() == nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "The demo failed; --no-demo leaves it out: %s\n", output.Printable(err.Error()))
		}
		return
	}

	fmt.Fprintln(out, "\nTry next, in another terminal:")
	if cmd.Flags().Changed("data-dir") {
		fmt.Fprintf(out, "  export FLEETLINE_DATA_DIR=%q\n", instance.Dir)
	}
	self := os.Args[0]
	output.Table{
		{self + " scenario race --memory=false", "# race again, with no episode to guide it"},
		{self + " conflicts --demo", "# the disagreement"},
		{self + " plan MISSION_FILE --commit", "# a flight of your own, in your own sky"},
		{self + " ingest FOLDER", "# your own notes or code, for recall"},
		{self + " mcp config", "# connect an agent"},
	}.Print(out, "  ")
	fmt.Fprintln(out)
}
