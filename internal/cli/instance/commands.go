// Package instance holds the commands that run, check and back up an instance.
package instance

import (
	"github.com/spf13/cobra"
)

// Commands returns the package's top-level commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		upCommand(),
		signInCommand(),
		demoCommand(),
		downCommand(),
		healthCommand(),
		migrateCommand(),
		backupCommand(),
		restoreCommand(),
		smokeCommand(),
		doctorCommand(),
		modelCommand(),
		modelDigestCommand(),
	}
}
