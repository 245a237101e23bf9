// Package search keeps a project's searchable corpus: ingested chunks, and claims as chunks.
//
// Both are packed into segments, under a per-project lock. Chunks come by the thousand, and are packed as
// they arrive. Claims come one at a time from concurrent transactions, and are packed later: see claim_pack.go.
//
// A write indexes its words at once. What a slow model has yet to embed is pending, and is filled
// in a step at a time: see backlog.go.
package search

import (
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fleetline/fleetline/model"
)

// Service searches and maintains the corpora of all projects. It is safe for concurrent use.
// Its callers check roles.
type Service struct {
	store Store
	// embedder is the server's model. A project that is on another gets its own from the library.
	embedder model.Embedder
	library  Library
	now      func() time.Time

	cache *cache
	// otherModels holds, by projectKey, the model of each project last seen on another than the server's.
	otherModels sync.Map
	// baselines holds a rank.Baseline for each model's identity.
	baselines sync.Map
	// editors bounds the postings that imports hold in memory, however many arrive at once.
	editors *semaphore.Weighted

	// workerID names this process in the leases that it takes, and stepping lets it take one step at a time.
	workerID string
	stepping *semaphore.Weighted
	// wake tells the background worker that there is something new to embed.
	wake chan struct{}
	// survey is the latest, or nil.
	survey atomic.Pointer[survey]
}

// New returns a service. With a nil embedder it can only read, remove and copy chunks.
// With a nil library it has no other model, and cannot rerank.
func New(store Store, embedder model.Embedder, library Library, now func() time.Time) *Service {
	if library == nil {
		library = emptyLibrary{}
	}
	return &Service{
		store: store, embedder: embedder, library: library, now: now,
		cache: newCache(indexBudgetBytes()), editors: semaphore.NewWeighted(maxEditors),
		workerID: rand.Text(), stepping: semaphore.NewWeighted(1), wake: make(chan struct{}, 1),
	}
}
