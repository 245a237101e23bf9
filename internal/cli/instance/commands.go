// Package instance holds the commands that run, check and back up an instance.
package instance

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/connect"
)

// Commands returns the package's top-level commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		wholeInstance(upCommand()),
		signInCommand(),
		demoCommand(),
		wholeInstance(downCommand()),
		healthCommand(),
		wholeInstance(migrateCommand()),
		wholeInstance(backupCommand()),
		wholeInstance(restoreCommand()),
		wholeInstance(repeatWithdrawalsCommand()),
		smokeCommand(),
		doctorCommand(),
		modelCommand(),
		modelDigestCommand(),
	}
}

// wholeInstance refuses --project, which would suggest that the command leaves other projects alone.
func wholeInstance(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed(connect.ProjectFlag) {
			return fmt.Errorf("%s works on every project, so it takes no --project; `fleetline export` and `import` move one", cmd.Name())
		}
		return run(cmd, args)
	}
	return cmd
}
