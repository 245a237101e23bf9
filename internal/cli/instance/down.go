package instance

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
)

func downCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "down",
		Short:   "Stop this machine's Fleetline and its database",
		Long:    "Stop this machine's Fleetline and its database, and wait until they have ended. The data stays.",
		Example: "  fleetline down\n  fleetline down --data-dir ./fleet",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := connect.DataDir(cmd)
			if err != nil {
				return err
			}
			stopped, err := dir.Down(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if stopped {
				fmt.Fprintf(cmd.OutOrStdout(), "Stopped Fleetline in %s\n", dir)
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "Fleetline is not running in %s\n", dir)
			}
			return nil
		},
	}
}
