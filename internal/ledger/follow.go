package ledger

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// keepAliveInterval is the longest that a follower goes without a page.
const keepAliveInterval = 20 * time.Second

// Follow sends the caller's events after since, then each new one as it is
// sealed, until ctx ends or send fails. The first page is sent even if it is
// empty, and so is one every 20 s. Each follower reads the database at its own
// pace, so a slow one holds up nobody and nothing queues for it.
func (l *Log) Follow(ctx context.Context, caller scope.Caller, since string, send func(Page) error) error {
	// It joins before it reads, so that nothing is sealed unnoticed in between.
	news, leave := l.watches.join(ctx, l.Store, caller)
	defer leave()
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
		if len(page.Events) > 0 || !time.Now().Before(keepAliveAt) {
			if err := send(page); err != nil {
				return err
			}
			keepAliveAt = time.Now().Add(keepAliveInterval)
		}
		if span.After = reached; reached < span.UpTo {
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case span.UpTo = <-news:
		case <-time.After(time.Until(keepAliveAt)):
		}
		// With no later size to go by, it asks. That also finds a database that is down, or has been restored.
		if span.UpTo <= reached {
			if span, err = l.span(ctx, caller.Tenant, page.Cursor, span.Limit); err != nil {
				return err
			}
		}
	}
}

// Announce says that a tenant's log has grown. This process's followers would otherwise find out a moment later.
func (l *Log) Announce(tenant string, _ int64) {
	l.watches.announce(tenant)
}
