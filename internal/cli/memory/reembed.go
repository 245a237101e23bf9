package memory

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli/connect"
	"github.com/fleetline/fleetline/internal/cli/output"
)

func reembedCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reembed",
		Short: "Move the project to the server's embedding model",
		Long: `Move the project to the server's embedding model.

The project stays searchable and writable meanwhile. If the command is
interrupted, run it again: it carries on where it stopped.`,
		Example: "  fleetline model fetch\n  fleetline down\n  fleetline reembed",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			api, err := connect.Client(cmd)
			if err != nil {
				return err
			}
			total, err := reembed(cmd, api)
			if err != nil {
				return err
			}
			return output.Value(cmd, total, func(w io.Writer, total client.Reembedding) {
				fmt.Fprintf(w, "Converted %d chunks and claims. The project is on %s.\n", total.Reembedded, total.EmbeddingModel)
			})
		},
	}
}

// reembed asks for steps until none is left, and returns the last with the count of all.
func reembed(cmd *cobra.Command, api client.Client) (client.Reembedding, error) {
	converted := 0
	for {
		step, err := api.Reembed(cmd.Context())
		if err != nil && converted > 0 {
			return step, fmt.Errorf("%w; what was converted is kept, so run `fleetline reembed` again to finish", err)
		}
		converted += step.Reembedded
		if step.Reembedded = converted; err != nil || step.Done {
			return step, err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "%d of %d\n", converted, converted+step.Pending)
	}
}
