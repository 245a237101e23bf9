package airspace

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func zonesAuthoriseCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:     "authorise ZONE_ID PROJECT",
		Aliases: []string{"authorize"},
		Short:   "Let a project fly in a zone, or take that back",
		Example: "  fleetline zones authorise ZONE_ID air-ambulance\n  fleetline zones authorise ZONE_ID air-ambulance --revoke",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := client.AuthoriseRequest{Project: args[1], Revoke: revoke}
			return command.Call(cmd, func(api client.Client) (client.ZoneAuthorised, error) {
				return api.AuthoriseZone(cmd.Context(), args[0], request)
			}, func(w io.Writer, reply client.ZoneAuthorised) {
				describeZones(w, []client.Zone{reply.Zone})
				describeAffected(w, reply.Affected)
			})
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "shut the project out again")
	return command.Writes(cmd)
}
