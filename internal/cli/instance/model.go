package instance

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fleetline/fleetline/internal/cli/output"
	"github.com/fleetline/fleetline/model"
)

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "model",
		Short:   "Manage the embedding model",
		Example: "  fleetline model fetch",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "fetch",
		Short: "Download the pinned model into the user's cache",
		Long: `Download the pinned model into the user's cache, and check its digest.
If the hub refuses it, the second choice is fetched instead.`,
		Example: "  fleetline model fetch\n  HF_ENDPOINT=https://mirror.example.com fleetline model fetch --json",
		Args:    cobra.NoArgs,
		RunE:    fetchModel,
	})
	return cmd
}

func fetchModel(cmd *cobra.Command, _ []string) error {
	options := model.OptionsFromEnvironment(os.Getenv)
	options.Progress = cmd.ErrOrStderr()
	bundle, err := model.Fetch(cmd.Context(), options)
	if err != nil {
		return fmt.Errorf("%w; check the network, HF_ENDPOINT and HF_TOKEN, or copy a model here and set FLEETLINE_MODEL_DIR", err)
	}
	return output.Value(cmd, bundle, func(w io.Writer, bundle model.Bundle) {
		if bundle.Name != model.PinnedName {
			fmt.Fprintf(w, "The hub did not serve %s, so this is the second choice.\n", model.PinnedName)
		}
		fmt.Fprintf(w, "%s\nis in %s\n", bundle.Identity(), bundle.Dir)
		fmt.Fprintln(w, "Fleetline loads it when it starts. Projects made with another model then need `fleetline reembed`.")
	})
}
