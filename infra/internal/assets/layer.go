package assets

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fleetline/fleetline/model"
)

// ModelDir is where a function with the layer finds the model.
const ModelDir = "/opt/" + modelFolder

const modelFolder = "model"

// Model is a bundle and the digest that it must have.
type Model struct{ Dir, SHA256 string }

// FindModel returns the pinned model, downloading it if need be. The options may
// name a folder with a copy, or with another model if they pin its digest too.
// Unlike a local instance, a deployment never settles for a stand-in.
func FindModel(ctx context.Context, options model.Options) (*Model, error) {
	found := &Model{Dir: options.Dir, SHA256: cmp.Or(strings.ToLower(strings.TrimSpace(options.SHA256)), model.PinnedDigest)}
	if found.Dir == "" {
		bundle, err := model.Fetch(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("a deployment needs the model %s: %w; set FLEETLINE_MODEL_DIR to a copy of it", model.PinnedName, err)
		}
		found.Dir = bundle.Dir
	}
	return found, nil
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
	for _, name := range model.BundleFiles() {
		content, err := os.ReadFile(filepath.Join(source.Dir, name))
		if err != nil {
			return "", fmt.Errorf("read the model: %w", err)
		}
		if err := writeReadable(filepath.Join(dir, name), content); err != nil {
			return "", err
		}
	}
	// It is the copy that is checked, since that is what ships.
	if digest, err = model.Digest(dir); err == nil && digest != source.SHA256 {
		err = fmt.Errorf("the model in %s has the digest %s, not the pinned %s; "+
			"get the pinned model, or set FLEETLINE_MODEL_SHA256 to deploy this one on purpose", source.Dir, digest, source.SHA256)
	}
	return digest, err
}
