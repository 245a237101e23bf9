package agents

import (
	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/internal/cli/repository"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook CLIENT",
		Short: "Print the brief as a client's session-start hook should",
		Long: `Print the brief as a client's session-start hook should. "fleetline init" sets
clients up to run it. Some run each other's hooks, so it holds no private claim.`,
		Example:   "  fleetline hook claude-code",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: repository.Clients(),
		RunE: func(cmd *cobra.Command, args []string) error {
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			result, err := api.Brief(cmd.Context(), client.BriefRequest{SharedOnly: true})
			if err != nil {
				return err
			}
			reply, err := wire.Marshal(hookReply(args[0], result.Data.Brief.Text))
			if err != nil {
				return err
			}
			return output.JSON(cmd, reply)
		},
	}
	addRepositoryProjectFlag(cmd)
	return cmd
}

func hookReply(clientName, brief string) any {
	if clientName == "cursor" {
		return map[string]string{"additional_context": brief}
	}
	return map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": "SessionStart", "additionalContext": brief}}
}
