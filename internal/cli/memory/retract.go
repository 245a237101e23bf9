package memory

import (
	"github.com/spf13/cobra"
)

func retractCommand() *cobra.Command {
	return changeCommand("retract", &cobra.Command{
		Use:     "retract CLAIM --reason WHY",
		Short:   "Withdraw a claim, keeping it in the history",
		Example: `  fleetline retract 482193710 --reason "read the wrong config"`,
	})
}
