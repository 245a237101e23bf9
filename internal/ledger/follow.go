package ledger

import (
	"context"
	"sync"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

const (
	// recheckInterval is how soon followers notice what another process has sealed.
	recheckInterval = 200 * time.Millisecond
	// keepAliveInterval is the longest that a follower goes without a page.
	keepAliveInterval = 20 * time.Second
)

// Follow sends the caller's events after since, then each new one as it is
// sealed, until ctx ends or send fails. The first page is sent even if it is
// empty, and so is one every 20 s. Each follower reads the database at its own
// pace, so a slow one holds up nobody and nothing queues for it.
func (l *Log) Follow(ctx context.Context, caller scope.Caller, since string, send func(Page) error) error {
	span, err := l.span(ctx, caller.Tenant, since, DefaultPageSize)
	if err != nil {
		return err
	}
	var keepAliveAt time.Time
	for {
		page, reached, err := l.page(ctx, caller, span)
		if err != nil {
			return err
		}
		if len(page.Events) > 0 || time.Now().After(keepAliveAt) {
			if err := send(page); err != nil {
				return err
			}
			keepAliveAt = time.Now().Add(keepAliveInterval)
		}
		for span.After = reached; span.UpTo == reached && time.Now().Before(keepAliveAt); {
			if span.UpTo, err = l.sizes.await(ctx, l.Store, caller.Tenant, reached); err != nil {
				return err
			}
		}
	}
}

// Announce wakes this process's followers, who would otherwise find out a moment later.
func (l *Log) Announce(tenant string, size int64) {
	l.sizes.of(tenant).raise(size)
}

// sizeWatch lets all of a tenant's followers share one query for its log's size.
type sizeWatch struct{ tenants sync.Map }

type watchedSize struct {
	mu        sync.Mutex
	size      int64
	checkedAt time.Time
	grew      chan struct{}
}

func (w *sizeWatch) of(tenant string) *watchedSize {
	watched, _ := w.tenants.LoadOrStore(tenant, &watchedSize{grew: make(chan struct{})})
	return watched.(*watchedSize)
}

// await returns the log's size once it is beyond known, or known after a short wait.
func (w *sizeWatch) await(ctx context.Context, store LogStore, tenant string, known int64) (int64, error) {
	watched := w.of(tenant)
	if watched.takeTurnToCheck() {
		remembered, _ := watched.current()
		size, err := store.Size(ctx, tenant)
		if err != nil {
			return 0, err
		}
		if size < remembered {
			watched.reset()
		}
		if size < known {
			return 0, cursorAhead(known, size)
		}
		watched.raise(size)
	}
	if size, grew := watched.current(); size <= known {
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-grew:
		case <-time.After(recheckInterval):
		}
	}
	size, _ := watched.current()
	return max(size, known), nil
}

// takeTurnToCheck reports whether this follower should ask the database, which one does in each interval.
func (w *watchedSize) takeTurnToCheck() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	due := time.Since(w.checkedAt) >= recheckInterval
	if due {
		w.checkedAt = time.Now()
	}
	return due
}

func (w *watchedSize) current() (int64, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.size, w.grew
}

// reset is for a database that has been restored under this process. The size from
// before would move followers' cursors past entries that are yet to be sealed.
func (w *watchedSize) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.size = 0
}

func (w *watchedSize) raise(size int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if size > w.size {
		close(w.grew)
		w.size, w.grew = size, make(chan struct{})
	}
}
