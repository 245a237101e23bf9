// Package search keeps a project's searchable corpus: ingested chunks, and claims as chunks.
//
// The two are indexed differently, because they arrive differently. Chunks come by the thousand,
// so they are packed into segments under a per-project lock. Claims come one at a time from
// concurrent transactions, so each has rows of its own and shares none. Ranking treats them alike.
package search

import (
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fleetline/fleetline/model"
)

// Service searches and maintains the corpora of all projects. It is safe for concurrent use.
// Its callers check roles.
type Service struct {
	store    Store
	embedder model.Embedder
	now      func() time.Time

	cache *cache
	// editors bounds the postings that imports hold in memory, however many arrive at once.
	editors *semaphore.Weighted
}

// New returns a service. With a nil embedder it can only read and remove chunks.
func New(store Store, embedder model.Embedder, now func() time.Time) *Service {
	return &Service{
		store: store, embedder: embedder, now: now,
		cache:   newCache(),
		editors: semaphore.NewWeighted(maxEditors),
	}
}
