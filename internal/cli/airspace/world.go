package airspace

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func worldCommand() *cobra.Command {
	var options client.GetWorldOptions
	cmd := &cobra.Command{
		Use:     "world",
		Short:   "Show the live routes, zones and corridors, now or as they were",
		Example: "  fleetline world\n  fleetline world --as-of RECEIPT_ID",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd, func(api client.Client) (client.World, error) {
				return api.GetWorld(cmd.Context(), options)
			}, describeWorld)
		},
	}
	command.AddPageFlags(cmd, &options.Limit, &options.Cursor)
	cmd.Flags().StringVar(&options.AsOf, "as-of", "", "an RFC 3339 time, a ledger position, or a receipt's id")
	return cmd
}

func describeWorld(w io.Writer, world client.World) {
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
