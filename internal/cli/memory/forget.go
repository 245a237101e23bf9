package memory

import (
	"github.com/spf13/cobra"
)

func forgetCommand() *cobra.Command {
	return changeCommand("forget", &cobra.Command{
		Use:   "forget CLAIM --reason WHY",
		Short: "Erase what a claim said, for good",
		Long: `Erase what a claim said, for good.

Its text, value, citations and search entry go, with those of its earlier versions.
A tombstone keeps its subject, predicate, author and times, and the reason
given here without the claim's words.`,
		Example: `  fleetline forget 482193710 --reason "it held a password"`,
	})
}
