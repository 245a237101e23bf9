package memory

import (
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
)

func historyCommand() *cobra.Command {
	request := client.RecallRequest{Action: "history"}
	cmd := &cobra.Command{
		Use:     "history [CLAIM]",
		Short:   "Show how a claim, or all the claims on a subject, changed",
		Example: "  fleetline history --subject api --predicate port\n  fleetline history 482193710",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				request.ID = args[0]
			}
			return recall(cmd, request)
		},
	}
	addListFlags(cmd, &request, 100)
	return cmd
}
