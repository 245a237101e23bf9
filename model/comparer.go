package model

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
)

// ComparerFolder is where, inside a model's folder, its comparer is looked for.
const ComparerFolder = "comparer"

// withComparer is a model that was trained to match questions with passages, together with one that was
// trained to match sentences with each other.
type withComparer struct {
	Embedder
	comparer Embedder
}

// ComparerOf returns the model that helps an embedder to find similar claims, or nil.
func ComparerOf(embedder Embedder) Embedder {
	paired, _ := embedder.(withComparer)
	return paired.comparer
}

// FetchComparer returns the comparer of an embedding model, and downloads it first if need be.
// For a model that has none, the bundle is empty.
func FetchComparer(ctx context.Context, options Options, embedder Bundle) (Bundle, error) {
	c := options.cache()
	pinned, _ := c.pins.withDigest(embedder.Digest)
	inside := filepath.Join(embedder.Dir, ComparerFolder)
	switch {
	case pinned.comparer == "":
		return Bundle{}, nil
	case !exists(inside):
		return c.fetchNamed(ctx, pinned.comparer)
	}
	// Its vectors are stored without an identity, so no other model may stand in.
	bundle, err := c.identify(inside)
	if err == nil && bundle.Name != pinned.comparer {
		return Bundle{}, fmt.Errorf("%s does not hold %s", inside, pinned.comparer)
	}
	return bundle, err
}

// openEmbedder opens a model with its comparer, or alone if that cannot be downloaded.
func (o Options) openEmbedder(ctx context.Context, bundle Bundle) (Embedder, error) {
	embedder, err := o.cache().openEmbedder(ctx, bundle)
	if err != nil {
		return nil, err
	}
	// Whoever names a folder expects no download.
	o.Hub.Offline = o.Hub.Offline || o.Dir != ""
	second, err := FetchComparer(ctx, o, bundle)
	if errors.Is(err, ErrUnavailable) || err == nil && second.Dir == "" {
		return embedder, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	comparer, err := o.cache().openEmbedder(ctx, second)
	return withComparer{embedder, comparer}, err
}
