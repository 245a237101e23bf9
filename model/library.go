package model

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// ErrUnavailable means that a model is neither on this machine nor to be had from the hub.
var ErrUnavailable = errors.New("the model is not available")

// Library opens models on demand, and keeps them open. It is safe for concurrent use.
type Library struct {
	options Options
	cache   cache

	mutex     sync.Mutex
	embedders map[string]Embedder
}

// NewLibrary returns a library that has opened nothing yet.
func NewLibrary(options Options) *Library {
	return &Library{options: options, cache: options.cache(manifest), embedders: map[string]Embedder{HashIdentity: NewHashEmbedder()}}
}

// Embedder returns the model with the given identity.
func (l *Library) Embedder(_ context.Context, identity string) (Embedder, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if embedder := l.embedders[identity]; embedder != nil {
		return embedder, nil
	}
	dirs := []string{l.options.Dir}
	for _, model := range l.cache.models {
		dirs = append(dirs, l.cache.dirOf(model))
	}
	for _, dir := range dirs {
		if bundle, err := l.cache.identify(dir); err == nil && bundle.Identity() == identity {
			embedder, err := openStatic(dir, identity)
			if err != nil {
				return nil, err
			}
			l.embedders[identity] = embedder
			return embedder, nil
		}
	}
	return nil, fmt.Errorf("%w: %s", ErrUnavailable, identity)
}
