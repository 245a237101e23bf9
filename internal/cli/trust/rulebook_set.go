package trust

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
	"github.com/fleetline/fleetline/internal/cli/input"
)

func rulebookSetCommand() *cobra.Command {
	return command.Writes(&cobra.Command{
		Use:   "set CHANGES",
		Short: "Change the rules with an admin key, until the rulebook is bootstrapped",
		Long: `Change the rules with an admin key, until the rulebook is bootstrapped.

CHANGES is a JSON file, or - for standard input. It need hold only what changes.`,
		Example: "  fleetline rulebook inspect --rules > rules.json\n  fleetline rulebook set rules.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			patch, err := input.JSON[client.RulebookRules](cmd, args[0])
			if err != nil {
				return err
			}
			return command.Call(cmd, func(api client.Client) (client.RulebookChange, error) {
				return api.ChangeRulebook(cmd.Context(), patch)
			}, func(out io.Writer, change client.RulebookChange) {
				if change.Repeat {
					fmt.Fprint(out, "Nothing changed. ")
				}
				fmt.Fprintf(out, "Rulebook version %d is in force.\n", change.Version)
			})
		},
	})
}
