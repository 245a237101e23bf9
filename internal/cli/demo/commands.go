// Package demo holds the commands that drive the demo tenant's scenario.
package demo

import (
	"github.com/spf13/cobra"
)

// Commands returns the package's top-level commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		scenarioCommand(),
		regionsCommand(),
	}
}
