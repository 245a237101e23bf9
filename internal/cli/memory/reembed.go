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
		Long: `Move the project to the server's embedding model, and wait until every text has its vector.

A project on the hash embedder moves by itself. One on a real model keeps it until
this command is run. The project stays searchable and writable meanwhile, and if
the command is interrupted, the server finishes the move in the background.`,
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
				fmt.Fprintf(w, "Embedded %d chunks and claims. The project is on %s.\n", total.Reembedded, total.EmbeddingModel)
			})
		},
	}
}

// reembed asks for steps until none is left. It returns the last, with the count of all
// that was embedded meanwhile, by these steps or in the background.
func reembed(cmd *cobra.Command, api client.Client) (client.Reembedding, error) {
	step, err := api.Reembed(cmd.Context())
	total := step.Reembedded + step.Pending
	bar := newProgressBar(cmd, "Embedding", total)
	defer func() { _ = bar.Clear() }()
	for err == nil && !step.Done {
		_ = bar.Set(max(0, total-step.Pending))
		if step, err = api.Reembed(cmd.Context()); err != nil {
			return step, fmt.Errorf("%w; what was embedded is kept, and the server goes on in the background", err)
		}
	}
	step.Reembedded = total
	return step, err
}
