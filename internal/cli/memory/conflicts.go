package memory

import (
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
)

func conflictsCommand() *cobra.Command {
	request := client.RecallRequest{Action: "conflicts"}
	cmd := &cobra.Command{
		Use:     "conflicts",
		Short:   "List where the project's agents disagree",
		Example: "  fleetline conflicts\n  fleetline conflicts --subject api --include-resolved",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return recall(cmd, request) },
	}
	addListFlags(cmd, &request, 10)
	cmd.Flags().BoolVar(&request.IncludeResolved, "include-resolved", false, "also conflicts that are closed")
	cmd.AddCommand(reconcileCommand())
	return cmd
}
