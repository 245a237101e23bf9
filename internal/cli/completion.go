package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

// completionCommand replaces cobra's own, which has no example and answers an unknown shell with success.
func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a script that completes commands and flags in your shell",
		Example: `  source <(fleetline completion bash)    # in ~/.bashrc; needs bash-completion
  source <(fleetline completion zsh)     # in ~/.zshrc, after compinit
  fleetline completion fish | source     # in ~/.config/fish/config.fish`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			const withDescriptions = true
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(cmd.OutOrStdout(), withDescriptions)
			case "zsh":
				return cmd.Root().GenZshCompletion(cmd.OutOrStdout())
			case "fish":
				return cmd.Root().GenFishCompletion(cmd.OutOrStdout(), withDescriptions)
			default:
				return fmt.Errorf("there is no completion for %q: choose bash, zsh or fish", args[0])
			}
		},
	}
}
