package model

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
)

// retryInterval is how long a model that failed to open is reported as failed, before it is tried again.
const retryInterval = time.Minute

// Library opens models when they are first asked for, and keeps them open. It is safe for concurrent use.
// A download goes on when the caller who began it stops waiting, so that a later call finds the model.
type Library struct {
	options Options
	now     func() time.Time

	mutex     sync.Mutex
	embedders map[string]*attempt[Embedder]
	reranker  *attempt[Reranker]
}

// NewLibrary returns a library that has opened nothing yet.
func NewLibrary(options Options) *Library {
	l := &Library{options: options, now: time.Now, embedders: map[string]*attempt[Embedder]{}}
	l.add(NewHashEmbedder())
	return l
}

func (l *Library) add(embedder Embedder) {
	opened := &attempt[Embedder]{done: make(chan struct{}), model: embedder}
	close(opened.done)
	l.embedders[embedder.Identity()] = opened
}

// Embedder returns the model with the given identity: from Options.Dir, a folder that was used before,
// the cache or the hub. If none has it, the error is ErrUnavailable.
func (l *Library) Embedder(ctx context.Context, identity string) (Embedder, error) {
	l.mutex.Lock()
	current := l.embedders[identity].renew(ctx, l.now, func(ctx context.Context) (Embedder, error) {
		bundle, err := l.find(ctx, identity)
		if err != nil {
			return nil, err
		}
		return l.options.openEmbedder(ctx, bundle)
	})
	l.embedders[identity] = current
	l.mutex.Unlock()
	return current.wait(ctx)
}

// Reranker returns the cross-encoder. If it has to be downloaded and cannot be, the error is ErrUnavailable.
func (l *Library) Reranker(ctx context.Context) (Reranker, error) {
	l.mutex.Lock()
	current := l.reranker.renew(ctx, l.now, func(ctx context.Context) (Reranker, error) {
		bundle, err := FetchReranker(ctx, l.options)
		if err != nil {
			return nil, err
		}
		return l.options.cache().openReranker(ctx, bundle)
	})
	l.reranker = current
	l.mutex.Unlock()
	return current.wait(ctx)
}

// find goes by the digest. The same bytes may have been given another name, when they came from a folder.
func (l *Library) find(ctx context.Context, identity string) (Bundle, error) {
	c := l.options.cache()
	name, digest, _ := strings.Cut(identity, identitySeparator)
	bundle, found := c.findDigest(digest)
	if !found && l.options.Dir != "" {
		bundle, _ = c.identify(l.options.Dir)
	}
	if bundle.Digest != digest && hubName.MatchString(name) {
		var err error
		if bundle, err = c.fetchNamed(ctx, name); err != nil {
			return Bundle{}, err
		}
	}
	if digest == "" || bundle.Digest != digest {
		return Bundle{}, fmt.Errorf("%w: no known folder holds %s; start once with FLEETLINE_MODEL_DIR set to one", ErrUnavailable, identity)
	}
	bundle.Name = name
	return bundle, nil
}

// An attempt is one try at opening a model. Its other fields may be read once done is closed.
type attempt[T any] struct {
	done  chan struct{}
	model T
	err   error
	ended time.Time
}

// renew returns a, or a new attempt if a is nil or failed a while ago.
func (a *attempt[T]) renew(ctx context.Context, now func() time.Time, open func(context.Context) (T, error)) *attempt[T] {
	if a != nil && (!a.isDone() || a.err == nil || now().Sub(a.ended) < retryInterval) {
		return a
	}
	next := &attempt[T]{done: make(chan struct{})}
	go func() {
		defer close(next.done)
		next.model, next.err = open(context.WithoutCancel(ctx))
		next.ended = now()
	}()
	return next
}

func (a *attempt[T]) isDone() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

func (a *attempt[T]) wait(ctx context.Context) (model T, err error) {
	select {
	case <-a.done:
	case <-ctx.Done():
	}
	if !a.isDone() {
		return model, ctx.Err()
	}
	return a.model, a.err
}
