// Package airspace holds the commands that plan and book flights, and manage what constrains them.
package airspace

import (
	"github.com/spf13/cobra"
)

// Commands returns the package's top-level commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		planCommand(),
		routeCommand(),
		linkCommand(),
		vehiclesCommand(),
		receiptCommand(),
		worldCommand(),
		zonesCommand(),
		terrainCommand(),
		corridorsCommand(),
		sitesCommand(),
		episodesCommand(),
		tracksCommand(),
	}
}
