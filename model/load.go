package model

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Options say where the model comes from. The zero value downloads the pinned one, silently.
type Options struct {
	// Dir is a folder with a bundle to use in place of a download.
	Dir string
	// SHA256 is the digest that the bundle must have, wherever it comes from.
	SHA256 string
	// AllowHash lets Load fall back to the feature-hash embedder when no model can be downloaded.
	// It never hides a fault in Dir or SHA256.
	AllowHash bool
	// HashOnly chooses the feature-hash embedder, where AllowHash permits it, even if there is a model.
	HashOnly bool
	// CacheDir holds downloads. The default is fleetline/models in the user's cache folder.
	CacheDir string
	Hub      Hub
	// Progress, if set, is shown downloads.
	Progress io.Writer
}

// OptionsFromEnvironment reads the FLEETLINE_MODEL_ settings and the hub's variables.
func OptionsFromEnvironment(getenv func(string) string) Options {
	return Options{
		Dir:      getenv("FLEETLINE_MODEL_DIR"),
		SHA256:   getenv("FLEETLINE_MODEL_SHA256"),
		HashOnly: getenv("FLEETLINE_MODEL_HASH_ONLY") == "1",
		Hub:      hubFromEnvironment(getenv),
	}
}

// Loaded is an embedder that is ready for use.
type Loaded struct {
	Embedder
	// Notice, unless empty, tells the user why a stand-in serves in place of the pinned model.
	Notice string
	// Library opens other models under the same options.
	Library *Library
}

// Load opens the bundle in Options.Dir, else one downloaded earlier, else downloads one.
// It never trades a downloaded model for a better one, because projects are bound to theirs.
func Load(ctx context.Context, options Options) (Loaded, error) {
	loaded, err := options.cache(manifest).load(ctx, options)
	loaded.Library = NewLibrary(options)
	return loaded, err
}

// Fetch downloads the best model that the hub has, unless it is already there.
// Of several processes that call it at once, one downloads.
func Fetch(ctx context.Context, options Options) (Bundle, error) {
	return options.cache(manifest).fetch(ctx)
}

func (o Options) cache(models []pin) cache {
	c := cache{dir: o.CacheDir, models: models, hub: o.Hub, progress: o.Progress}
	if userDir, err := os.UserCacheDir(); err == nil && c.dir == "" {
		c.dir = filepath.Join(userDir, "fleetline", "models")
	}
	if c.dir != "" {
		c.hashes = hashCache{dir: filepath.Join(c.dir, "hashes"), now: time.Now}
	}
	if c.progress == nil {
		c.progress = io.Discard
	}
	return c
}

func (c cache) load(ctx context.Context, options Options) (Loaded, error) {
	if options.HashOnly && options.AllowHash {
		notice := "Using the feature-hash embedder, which matches words but not meanings, because FLEETLINE_MODEL_HASH_ONLY is set."
		return Loaded{Embedder: NewHashEmbedder(), Notice: notice}, nil
	}
	bundle, err := c.locate(ctx, options.Dir)
	if err != nil {
		userChoseModel := options.Dir != "" || options.SHA256 != ""
		if !options.AllowHash || userChoseModel || ctx.Err() != nil {
			return Loaded{}, fmt.Errorf("load the embedding model: %w", err)
		}
		notice := fmt.Sprintf("Using the feature-hash embedder, which matches words but not meanings: %v. "+
			"Run `fleetline model fetch`, or set FLEETLINE_MODEL_DIR to a folder with a model.", err)
		return Loaded{Embedder: NewHashEmbedder(), Notice: notice}, nil
	}
	if wanted := strings.TrimSpace(options.SHA256); wanted != "" && !strings.EqualFold(wanted, bundle.Digest) {
		return Loaded{}, fmt.Errorf("the model in %s has the digest %s, but FLEETLINE_MODEL_SHA256 is %s; "+
			"restore its files or correct the setting", bundle.Dir, bundle.Digest, wanted)
	}
	embedder, err := openStatic(bundle.Dir, bundle.Identity())
	if err != nil {
		return Loaded{}, fmt.Errorf("load the embedding model: %w", err)
	}
	loaded := Loaded{Embedder: embedder}
	if best := c.models[0].name; options.Dir == "" && bundle.Name != best {
		loaded.Notice = fmt.Sprintf("Using %s, because the hub did not serve %s. "+
			"`fleetline model fetch` asks for it again.", bundle.Name, best)
	}
	return loaded, nil
}

func (c cache) locate(ctx context.Context, dir string) (Bundle, error) {
	if dir != "" {
		bundle, err := c.identify(dir)
		if err != nil {
			return Bundle{}, fmt.Errorf("FLEETLINE_MODEL_DIR: %w", err)
		}
		return bundle, nil
	}
	if bundle, found := c.find(); found {
		return bundle, nil
	}
	return c.fetch(ctx)
}
