// Package trust holds the commands that manage tenants, projects, keys and the rulebook.
package trust

import (
	"github.com/spf13/cobra"
)

// Commands returns the package's top-level commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		keysCommand(),
		projectsCommand(),
		tenantsCommand(),
		rulebookCommand(),
		ceremonyCommand(),
		databaseURLCommand(),
	}
}
