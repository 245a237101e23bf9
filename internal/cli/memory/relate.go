package memory

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func relateCommand() *cobra.Command {
	request := client.RememberRequest{Action: "relate"}
	cmd := &cobra.Command{
		Use:   "relate CLAIM depends_on|supports OTHER",
		Short: "Say that a claim depends on another, or supports it",
		Long: `Say that a claim depends on another, or supports it.

Recall flags a claim while one that it depends on is disputed or no longer current.`,
		Example: "  fleetline relate 482193710 depends_on 730518264",
		Args:    cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, idErr := parseID("the claim's id", args[0])
			to, toErr := parseID("the other claim's id", args[2])
			if err := cmp.Or(idErr, toErr); err != nil {
				return err
			}
			request.ID, request.Relation, request.To = id, args[1], to
			return remember(cmd, request)
		},
	}
	return command.Writes(cmd)
}
