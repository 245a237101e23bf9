package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fleetline/fleetline/model/internal/simd"
)

// RerankerFolder is where, inside Options.Dir, a reranker is looked for.
const RerankerFolder = "reranker"

// Options say where the models come from. The zero value downloads the pinned ones, silently.
type Options struct {
	// Name is a model on the hub to use in place of the default.
	Name string
	// Dir is a folder with a bundle to use in place of a download. It outranks Name.
	Dir string
	// SHA256 is the digest that the bundle must have, wherever it comes from.
	SHA256 string
	// RerankerDir is a folder with a cross-encoder to use in place of a download.
	RerankerDir string
	// AllowHash lets Load fall back, when the default model cannot be downloaded, to a static model that
	// was downloaded before or to the feature-hash embedder. It never hides a fault in Name, Dir or SHA256.
	AllowHash bool
	// HashOnly chooses the feature-hash embedder, where AllowHash permits it, even if there is a model.
	HashOnly bool
	// CacheDir holds downloads. The default is fleetline/models in the user's cache folder.
	CacheDir string
	Hub      Hub
	// Progress, if set, is shown downloads.
	Progress io.Writer

	pins pinList // replaces the real ones in tests
}

// OptionsFromEnvironment reads Fleetline's model settings and the hub's variables.
func OptionsFromEnvironment(getenv func(string) string) Options {
	return Options{
		Name:        strings.TrimSpace(getenv("FLEETLINE_MODEL")),
		Dir:         getenv("FLEETLINE_MODEL_DIR"),
		SHA256:      getenv("FLEETLINE_MODEL_SHA256"),
		RerankerDir: getenv("FLEETLINE_RERANKER_DIR"),
		HashOnly:    getenv("FLEETLINE_MODEL_HASH_ONLY") == "1",
		Hub:         hubFromEnvironment(getenv),
	}
}

// Loaded is an embedder that is ready for use.
type Loaded struct {
	Embedder
	// Notice, unless empty, tells the user why the model will serve them worse than they expect.
	Notice string
	// Library opens other models under the same options.
	Library *Library
}

// Load opens the model that the options choose, and downloads it first if need be.
func Load(ctx context.Context, options Options) (Loaded, error) {
	const usingHash = "Using the feature-hash embedder, which matches words but not meanings"
	loaded := Loaded{Embedder: NewHashEmbedder(), Library: NewLibrary(options)}
	if options.HashOnly && options.AllowHash {
		loaded.Notice = usingHash + ", because FLEETLINE_MODEL_HASH_ONLY is set."
		return loaded, nil
	}
	bundle, err := Fetch(ctx, options)
	userChoseModel := options.Name != "" || options.Dir != "" || options.SHA256 != ""
	if err != nil && options.AllowHash && !userChoseModel && ctx.Err() == nil {
		reason := fmt.Sprintf(": %v. Run `fleetline model fetch`, or set FLEETLINE_MODEL_DIR to a folder with a model.", err)
		var found bool
		if bundle, found = options.cache().findStatic(); !found {
			loaded.Notice = usingHash + reason
			return loaded, nil
		}
		loaded.Notice, err = "Using "+bundle.Name+", which was downloaded before"+reason, nil
	}
	if err == nil {
		loaded.Embedder, err = options.openEmbedder(ctx, bundle)
	}
	if err != nil {
		return Loaded{}, fmt.Errorf("load the embedding model: %w", err)
	}
	if pinned, _ := options.cache().pins.withDigest(bundle.Digest); pinned.comparer != "" && ComparerOf(loaded.Embedder) == nil {
		loaded.Notice = "Writes will miss more similar claims without " + pinned.comparer +
			". Run `fleetline model fetch`, or use a folder from `fleetline model export`."
	}
	if loaded.IsSlow() && simd.Best() == simd.Plain {
		loaded.Notice = "This processor has none of the vector instructions that the encoder uses, so it will be slow. " +
			"FLEETLINE_MODEL=minishlab/potion-retrieval-32M chooses a model that needs none."
	}
	loaded.Library.add(loaded.Embedder)
	return loaded, nil
}

// Fetch returns the bundle of the embedding model that the options choose, and downloads it first if need be.
func Fetch(ctx context.Context, options Options) (Bundle, error) {
	wanted := strings.ToLower(strings.TrimSpace(options.SHA256))
	bundle, err := options.cache().choose(ctx, options.Dir, options.Name, wanted)
	if err == nil && wanted != "" && wanted != bundle.Digest {
		return Bundle{}, fmt.Errorf("the model in %s has the digest %s, but FLEETLINE_MODEL_SHA256 is %s; "+
			"restore its files or correct the setting", bundle.Dir, bundle.Digest, wanted)
	}
	return bundle, err
}

// FetchReranker is Fetch for the cross-encoder.
func FetchReranker(ctx context.Context, options Options) (Bundle, error) {
	c, dir := options.cache(), options.RerankerDir
	if inside := filepath.Join(options.Dir, RerankerFolder); dir == "" && options.Dir != "" && exists(inside) {
		dir = inside
	}
	if dir == "" {
		return c.fetchNamed(ctx, RerankerName)
	}
	return c.identify(dir)
}

func (c cache) choose(ctx context.Context, dir, name, digest string) (Bundle, error) {
	if dir != "" {
		bundle, err := c.identify(dir)
		if err != nil {
			return Bundle{}, fmt.Errorf("FLEETLINE_MODEL_DIR: %w", err)
		}
		c.rememberFolder(bundle)
		return bundle, nil
	}
	// A digest alone chooses its model, so that the setting holds when the default moves.
	if name == "" && digest != "" {
		if bundle, found := c.findDigest(digest); found {
			return bundle, nil
		}
		pinned, _ := c.pins.withDigest(digest)
		name = pinned.name
	}
	return c.fetchNamed(ctx, cmp.Or(name, c.pins[0].name))
}

func (c cache) fetchNamed(ctx context.Context, name string) (Bundle, error) {
	model, err := c.pins.named(name)
	if err != nil {
		return Bundle{}, err
	}
	return c.fetch(ctx, model)
}

// findStatic returns the best pinned Model2Vec model that has been downloaded.
func (c cache) findStatic() (Bundle, bool) {
	for _, model := range c.pins {
		if bundle, found := c.find(model); found && !isBERT(bundle.Dir) {
			return bundle, true
		}
	}
	return Bundle{}, false
}

func (o Options) cache() cache {
	c := cache{dir: o.CacheDir, pins: o.pins, hub: o.Hub, progress: cmp.Or(o.Progress, io.Discard)}
	if c.pins == nil {
		c.pins = pins
	}
	if userDir, err := os.UserCacheDir(); err == nil && c.dir == "" {
		c.dir = filepath.Join(userDir, "fleetline", "models")
	}
	if c.dir != "" {
		c.hashes = hashCache{dir: filepath.Join(c.dir, "hashes"), now: time.Now}
	}
	return c
}

// ErrUnavailable means that a model is neither on this machine nor to be had from the hub.
var ErrUnavailable = errors.New("the model is not available")
