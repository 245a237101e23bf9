// Package command holds what commands of every subject share.
package command

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Parent returns a command that only gathers others, with their first examples as its own.
func Parent(use, short string, children ...*cobra.Command) *cobra.Command {
	var examples []string
	for _, child := range children {
		lines := strings.Split(child.Example, "\n")
		// Skip the lines of an example that only set things up for it.
		own := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, use+" "+child.Name()) })
		examples = append(examples, lines[max(own, 0)])
	}
	cmd := &cobra.Command{
		Use: use, Short: short, Example: strings.Join(examples, "\n"),
		// Without these two, a mistyped verb would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: ShowHelp,
	}
	cmd.AddCommand(children...)
	return cmd
}

// ShowHelp is what a command that only gathers others does.
func ShowHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
