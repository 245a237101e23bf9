package assets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fleetline/fleetline/model"
)

// ModelDir is where a function with the layer finds the model.
const ModelDir = "/opt/" + modelFolder

const modelFolder = "model"

// Model is what the layer holds: the models, and the digest that the embedding model must have.
type Model struct {
	model.Set
	SHA256 string
}

// FindModel returns the pinned models, downloading them if need be. The options may
// name a copy, or another embedding model if they pin its digest too.
// Unlike a local instance, a deployment never falls back on another model.
func FindModel(ctx context.Context, options model.Options) (*Model, error) {
	bundle, err := model.Fetch(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("a deployment needs its embedding model: %w; FLEETLINE_MODEL_DIR takes a copy of it", err)
	}
	if options.SHA256 == "" && !model.IsPinned(bundle) {
		return nil, fmt.Errorf("the model in %s has the digest %s, not the pinned %s; "+
			"get the pinned model, or set FLEETLINE_MODEL_SHA256 to deploy this one on purpose", bundle.Dir, bundle.Digest, model.PinnedDigest)
	}
	// A model that cannot run should stop the build, and not each function.
	if _, err := model.Load(ctx, model.Options{Dir: bundle.Dir, CacheDir: options.CacheDir}); err != nil {
		return nil, err
	}
	comparer, comparerErr := model.FetchComparer(ctx, options, bundle)
	reranker, rerankerErr := model.FetchReranker(ctx, options)
	for name, err := range map[string]error{"comparer": comparerErr, "reranker": rerankerErr} {
		if errors.Is(err, model.ErrUnavailable) {
			fmt.Fprintf(cmp.Or(options.Progress, io.Discard),
				"The layer will hold no %s: %v. FLEETLINE_MODEL_DIR takes a folder from `fleetline model export`.\n", name, err)
		} else if err != nil {
			return nil, fmt.Errorf("the %s: %w", name, err)
		}
	}
	return &Model{model.Set{EmbedderDir: bundle.Dir, ComparerDir: comparer.Dir, RerankerDir: reranker.Dir}, bundle.Digest}, nil
}

// writeLayer returns the digest that functions must find in the layer.
func writeLayer(layer string, source *Model) (digest string, err error) {
	dir := filepath.Join(layer, modelFolder)
	if err := emptyDir(dir); err != nil {
		return "", err
	}
	if source == nil {
		return model.PinnedDigest, writeReadable(filepath.Join(dir, "PLACEHOLDER"), []byte("This layer holds no model.\n"))
	}
	if err := source.Export(dir); err != nil {
		return "", fmt.Errorf("prepare the models: %w", err)
	}
	// It is the copy that is checked, since that is what ships.
	if digest, err = model.Digest(dir); err != nil {
		return "", err
	}
	if digest != source.SHA256 {
		return "", fmt.Errorf("the model in %s changed while the layer was built", source.EmbedderDir)
	}
	return digest, filepath.WalkDir(dir, makeReadable)
}

// makeReadable opens a file or folder to every user. Lambda keeps modes, and runs functions as a user of its own.
func makeReadable(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	if entry.IsDir() {
		return os.Chmod(path, 0o755)
	}
	return os.Chmod(path, 0o644)
}
