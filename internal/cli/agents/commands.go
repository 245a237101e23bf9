// Package agents holds the commands that connect agents to an instance.
package agents

import (
	"github.com/spf13/cobra"
)

// Commands returns the package's top-level commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		initCommand(),
		mcpCommand(),
		hookCommand(),
		referenceAgentCommand(),
	}
}
