package memory

import (
	"github.com/spf13/cobra"
)

func supersedeCommand() *cobra.Command {
	var flags draftFlags
	cmd := &cobra.Command{
		Use:   "supersede CLAIM [TEXT]",
		Short: "Replace a claim with a newer one",
		Long: `Replace a claim with a newer one.

The new claim keeps the old one's kind, subject, predicate and value unless they
are given. To leave it with no value, give --value null.`,
		Example: `  fleetline supersede 482193710 "The API moved to 8443." --value 8443`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			earlier, err := fetch(cmd, "claim", args[0])
			if err != nil {
				return err
			}
			flags.request.Action, flags.request.ID = "supersede", earlier.Claim.ID
			return flags.send(cmd, args[1:], *earlier.Claim)
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&flags.request.Reason, "reason", "", "why, for the history")
	return cmd
}
