package airspace

import (
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func worldCommand() *cobra.Command {
	cmd := command.Paged(&cobra.Command{
		Use:     "world",
		Short:   "Show the live routes, zones and corridors, now or as they were",
		Example: "  fleetline world\n  fleetline world --as-of RECEIPT_ID",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, http.MethodGet, "/v1/world"+command.QueryOf(cmd, "as-of", "limit", "cursor"), nil, describeWorld)
		},
	})
	cmd.Flags().String("as-of", "", "an RFC 3339 time, a ledger position, or a receipt's id")
	return cmd
}

func describeWorld(w io.Writer, world airspace.World) {
	fmt.Fprintf(w, "The sky as of %s", world.AsOf.Format(dateLayout))
	if world.Position != nil {
		fmt.Fprintf(w, ", ledger position %d", *world.Position)
	}
	fmt.Fprint(w, "\n\n")
	describeRoutes(w, world.Routes)
	fmt.Fprintln(w)
	describeZones(w, world.Zones)
	fmt.Fprintln(w)
	describeCorridors(w, world.Corridors)
	output.NextPage(w, world.Cursor)
}
