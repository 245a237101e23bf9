// Package ledger holds the commands that follow and audit the ledger, and replace its signing keys.
package ledger

import (
	"github.com/spf13/cobra"
)

// Commands returns the package's top-level commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		watchCommand(),
		auditCommand(),
		rotateCommand(),
	}
}
