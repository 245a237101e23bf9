package model

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"

	"github.com/fleetline/fleetline/model/internal/bert"
)

func (c cache) openEmbedder(ctx context.Context, bundle Bundle) (Embedder, error) {
	t, err := c.openTransformer(ctx, bundle)
	switch {
	case err != nil:
		return nil, err
	case t == nil:
		model, err := openStatic(bundle.Dir, bundle.Identity())
		if err != nil {
			return nil, err
		}
		return model, nil
	case t.network.IsClassifier():
		return nil, fmt.Errorf("%s holds a cross-encoder, which can rerank but not embed", bundle.Dir)
	}
	return encoder{transformer: t, identity: bundle.Identity()}, nil
}

func (c cache) openReranker(ctx context.Context, bundle Bundle) (Reranker, error) {
	t, err := c.openTransformer(ctx, bundle)
	if err != nil {
		return nil, err
	}
	if t == nil || !t.network.IsClassifier() {
		return nil, fmt.Errorf("%s holds no cross-encoder; a reranker's architecture is BertForSequenceClassification", bundle.Dir)
	}
	return crossEncoder{t}, nil
}

// openTransformer returns nil for a Model2Vec bundle.
func (c cache) openTransformer(ctx context.Context, bundle Bundle) (t *transformer, err error) {
	if isExported(bundle.Dir) {
		return openPrepared(filepath.Join(bundle.Dir, exportedName), bundle.Digest)
	}
	config, err := readConfig(bundle.Dir)
	if err == nil && config != nil {
		t, err = c.prepareOnce(ctx, bundle, *config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", bundle.Dir, err)
	}
	return t, nil
}

// prepareOnce keeps the prepared file in the cache. Where it cannot, the model is prepared at every start.
func (c cache) prepareOnce(ctx context.Context, bundle Bundle, config bert.Config) (*transformer, error) {
	if c.dir == "" {
		t, _, err := prepare(bundle, config)
		return t, err
	}
	path := filepath.Join(c.dir, "prepared", bundle.Digest+preparedSuffix)
	if t, err := openPrepared(path, bundle.Digest); err == nil {
		return t, nil
	}
	lock, lockErr := c.lock(ctx, path)
	if lockErr == nil {
		defer lock.Close()
		// Another process may have held the lock to do the same.
		if t, err := openPrepared(path, bundle.Digest); err == nil {
			return t, nil
		}
	}
	t, header, err := prepare(bundle, config)
	if err != nil || lockErr != nil || writePrepared(path, header, t.network) != nil {
		return t, err
	}
	defer debug.FreeOSMemory() // The mapped file replaces the copy on the heap.
	return openPrepared(path, bundle.Digest)
}
