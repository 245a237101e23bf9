package memory

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/command"
)

func briefCommand() *cobra.Command {
	var request client.BriefRequest
	cmd := &cobra.Command{
		Use:   "brief",
		Short: "Show what a newcomer to the project should know",
		Long: `Show what a newcomer to the project should know: its open conflicts,
constraints, decisions and recent changes, newest first.`,
		Example: "  fleetline brief\n  fleetline brief --since 2027-01-04 --max-chars 20000",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return command.Call(cmd,
				func(api client.Client) (client.Result, error) { return api.Brief(cmd.Context(), request) },
				func(out io.Writer, result client.Result) { fmt.Fprint(out, result.Data.Brief.Text) })
		},
	}
	cmd.Flags().IntVar(&request.MaxChars, "max-chars", 6000, "the longest that it may be")
	cmd.Flags().Var(timeFlag{&request.Since}, "since", "list the changes since this time or day")
	cmd.Flags().BoolVar(&request.SharedOnly, "shared-only", false, "leave out your own private claims")
	return cmd
}
