// Package memory holds the commands that read and change claims, conflicts and ingested text.
package memory

import (
	"github.com/spf13/cobra"
)

// Commands returns the package's top-level commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		recallCommand(),
		rememberCommand(),
		briefCommand(),
		conflictsCommand(),
		disputeCommand(),
		resolveCommand(),
		supersedeCommand(),
		retractCommand(),
		forgetCommand(),
		relateCommand(),
		historyCommand(),
		exportCommand(),
		importCommand(),
		ingestCommand(),
		sourcesCommand(),
		reembedCommand(),
	}
}
