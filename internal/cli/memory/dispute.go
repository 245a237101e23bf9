package memory

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func disputeCommand() *cobra.Command {
	request := client.RememberRequest{Action: "dispute"}
	cmd := &cobra.Command{
		Use:   "dispute CLAIM OTHER",
		Short: "Say that two claims cannot both be right",
		Long: `Say that two claims cannot both be right.

This opens a conflict between them, whoever wrote them and whatever their keys.
To withdraw your dispute, resolve it and keep both claims.`,
		Example: `  fleetline dispute 482193710 730518264 --reason "we cannot both freeze and ship on Fridays"`,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, idErr := parseID("the claim's id", args[0])
			to, toErr := parseID("the other claim's id", args[1])
			if err := cmp.Or(idErr, toErr); err != nil {
				return err
			}
			request.ID, request.To = id, to
			return remember(cmd, request)
		},
	}
	addReasonFlag(cmd, &request)
	return command.Writes(cmd)
}
