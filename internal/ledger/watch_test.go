package ledger_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// countedReads counts the pages that are read for the project "idle".
type countedReads struct {
	ledger.LogStore
	pages atomic.Int64
}

func (c *countedReads) EntriesFor(ctx context.Context, span ledger.Span, reader ledger.Reader) ([]ledger.Sealed, error) {
	if reader.Project == "idle" {
		c.pages.Add(1)
	}
	return c.LogStore.EntriesFor(ctx, span, reader)
}

func TestFollowersReadOnlyWhenThereIsNewsForThem(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	reads := &countedReads{LogStore: instance.Services.Ledger.Store}
	log := &ledger.Log{Store: reads}
	instance.StartFeed(t, func(consumer *ledger.Consumer) { consumer.Announce = log.Announce })
	ctx, stop := context.WithCancel(t.Context())
	var following sync.WaitGroup
	defer following.Wait()
	defer stop()
	start := func(caller scope.Caller, heard *atomic.Int64) {
		following.Go(func() {
			_ = log.Follow(ctx, caller, "", func(page ledger.Page) error {
				for _, e := range page.Events {
					if e.Type == "thing.noted" {
						heard.Add(1)
					}
				}
				return nil
			})
		})
	}
	const followers, rounds = 40, 5
	var byIdle, byAnn, byAuditor atomic.Int64
	for n := range followers {
		start(scope.Caller{Tenant: ann.Tenant, Project: "idle", Agent: fmt.Sprint(n)}, &byIdle)
	}
	start(ann, &byAnn)
	start(scope.Caller{Tenant: ann.Tenant, Project: "audit", Agent: "auditor", Roles: []scope.Role{scope.Audit}}, &byAuditor)
	write := func(audience event.Audience, heard *atomic.Int64, more int64) {
		want := heard.Load() + more
		commit(t, instance.Database.DB, newEvent(ann, "news", audience))
		apptest.Eventually(t, "the event to be heard", func() bool { return heard.Load() == want })
	}

	write(event.ForTenant, &byIdle, followers)
	apptest.Eventually(t, "the first event", func() bool { return byAnn.Load() == 1 && byAuditor.Load() == 1 })
	before := reads.pages.Load()
	for range rounds {
		write(event.ForAgent, &byAnn, 1)
		write(event.ForProject, &byAuditor, 1)
		apptest.Eventually(t, "both to have heard", func() bool { return byAnn.Load()%2 == 1 })
	}
	// On a slow machine, each may have read once to keep its stream alive.
	if pages := reads.pages.Load() - before; pages > followers {
		t.Errorf("%d followers read %d pages for %d events of another project", followers, pages, 2*rounds)
	}
	write(event.ForTenant, &byIdle, followers)
}
