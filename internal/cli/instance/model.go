package instance

import (
	"context"
	"errors"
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
		Short:   "Manage the embedding model and the reranker",
		Example: "  fleetline model fetch",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(fetchModelCommand(), exportModelCommand())
	return cmd
}

func fetchModelCommand() *cobra.Command {
	var reranker bool
	cmd := &cobra.Command{
		Use:   "fetch [NAME]",
		Short: "Download a model into the user's cache",
		Long: `Download a model into the user's cache, check it, and get it ready to start.

NAME is a model on Hugging Face. The default is FLEETLINE_MODEL, or else ` + model.PinnedName + `.`,
		Example: `  fleetline model fetch
  fleetline model fetch --reranker
  fleetline model fetch sentence-transformers/all-MiniLM-L6-v2
  HF_ENDPOINT=https://mirror.example.com fleetline model fetch --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, arguments []string) error {
			settings := model.OptionsFromEnvironment(os.Getenv)
			options := model.Options{Name: settings.Name, Hub: settings.Hub, Progress: cmd.ErrOrStderr()}
			switch {
			case reranker && len(arguments) > 0:
				return errors.New("--reranker takes no name; FLEETLINE_RERANKER_DIR chooses another reranker")
			case reranker:
				return fetchReranker(cmd, options)
			case len(arguments) > 0:
				options.Name = arguments[0]
			}
			return fetchEmbedder(cmd, options)
		},
	}
	cmd.Flags().BoolVar(&reranker, "reranker", false, "fetch the cross-encoder, which is otherwise fetched on first use")
	return cmd
}

func fetchEmbedder(cmd *cobra.Command, options model.Options) error {
	bundle, err := model.Fetch(cmd.Context(), options)
	if err == nil {
		_, err = model.FetchComparer(cmd.Context(), options, bundle)
	}
	var loaded model.Loaded
	if err == nil {
		loaded, err = model.Load(cmd.Context(), options)
	}
	use := "Fleetline loads it when it starts"
	if err == nil && loaded.IsSlow() {
		use = "It runs here on the " + model.Kernels() + " kernels.\n" + use
	}
	if bundle.Name != model.PinnedName {
		use += " with FLEETLINE_MODEL=" + bundle.Name
	}
	return showBundle(cmd, bundle, err, use+". `fleetline reembed` then moves a project to it.")
}

func fetchReranker(cmd *cobra.Command, options model.Options) error {
	bundle, err := model.FetchReranker(cmd.Context(), options)
	if err == nil {
		_, err = model.NewLibrary(options).Reranker(cmd.Context())
	}
	return showBundle(cmd, bundle, err, "Searches that ask for reranking use it.")
}

func exportModelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export DIR",
		Short: "Write the models to a new folder, for a machine with no network",
		Long: `Write the embedding model that the settings choose to a new folder, with the
reranker and, for the default model, the one that compares claims.

They are quantized and ready to start, on any kind of processor. Copy the folder
to the other machine, and set FLEETLINE_MODEL_DIR to it.`,
		Example: "  fleetline model export fleetline-model",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, arguments []string) error {
			options := model.OptionsFromEnvironment(os.Getenv)
			options.Progress = cmd.ErrOrStderr()
			bundle, err := exportModels(cmd.Context(), options, arguments[0])
			return showBundle(cmd, bundle, err, "Set FLEETLINE_MODEL_DIR to that folder, wherever you copy it.")
		},
	}
}

func exportModels(ctx context.Context, options model.Options, dir string) (model.Bundle, error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return model.Bundle{}, fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	embedder, err := model.Fetch(ctx, options)
	if err != nil {
		return model.Bundle{}, err
	}
	comparer, err := model.FetchComparer(ctx, options, embedder)
	if err != nil {
		return model.Bundle{}, err
	}
	reranker, err := model.FetchReranker(ctx, options)
	if err != nil {
		return model.Bundle{}, err
	}
	set := model.Set{EmbedderDir: embedder.Dir, ComparerDir: comparer.Dir, RerankerDir: reranker.Dir}
	embedder.Dir = dir
	return embedder, set.Export(dir)
}

func showBundle(cmd *cobra.Command, bundle model.Bundle, err error, nextStep string) error {
	if errors.Is(err, model.ErrUnavailable) {
		return fmt.Errorf("%w; check the network, HF_ENDPOINT and HF_TOKEN, or copy a model here and set FLEETLINE_MODEL_DIR", err)
	}
	if err != nil {
		return err
	}
	return output.Value(cmd, bundle, func(w io.Writer, bundle model.Bundle) {
		fmt.Fprintf(w, "%s\nis in %s\n%s\n", bundle.Identity(), bundle.Dir, nextStep)
	})
}
