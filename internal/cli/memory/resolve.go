package memory

import (
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func resolveCommand() *cobra.Command {
	request := client.RememberRequest{Action: "resolve"}
	var keep []int64
	cmd := &cobra.Command{
		Use:     "resolve CONFLICT --keep CLAIM --reason WHY",
		Short:   "End a conflict by keeping one side and retracting the rest",
		Example: `  fleetline resolve 615027493 --keep 482193710 --reason "checked the config"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.ConflictID, err = parseID("the conflict's id", args[0]); err != nil {
				return err
			}
			for _, id := range keep {
				request.Keep = append(request.Keep, client.ID(id))
			}
			return remember(cmd, request)
		},
	}
	cmd.Flags().Int64SliceVar(&keep, "keep", nil, "the `CLAIMS` that are right (required)")
	_ = cmd.MarkFlagRequired("keep") // the flag exists
	cmd.Flags().Int64Var(&request.ExpectedRevision, "expected-revision", 0, "refuse if the conflict has changed since this `REVISION`")
	addReasonFlag(cmd, &request)
	return command.Writes(cmd)
}
