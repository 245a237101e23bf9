package apptest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/store/grants"
)

// Feed is a running consumer.
type Feed struct {
	*ledger.Consumer
	// Stop drains the consumer and waits for it. The test's end calls it too.
	Stop func()
}

// StartFeed runs a consumer with a folder for its archive. Each tune function may replace parts.
func (i *Instance) StartFeed(t testing.TB, tune ...func(*ledger.Consumer)) Feed {
	t.Helper()
	key, err := signing.KeyFromSecret(signing.NewSecret(), signing.ForCheckpoints)
	if err != nil {
		t.Fatal(err)
	}
	consumer, err := app.NewFeed(t.Context(), app.FeedParts{
		DB: i.Database.As(t, grants.Feed), Key: key, Archive: local.Archive(t.TempDir()),
		Log: i.Parts.Log, Announce: i.Services.Ledger.Announce,
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, adjust := range tune {
		adjust(consumer)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { consumer.Run(ctx) })
	stop := func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return Feed{Consumer: consumer, Stop: stop}
}

// AwaitFeed returns once every committed event is sealed and every receipt archived.
func (i *Instance) AwaitFeed(t testing.TB) {
	t.Helper()
	Eventually(t, "the feed to catch up", func() bool {
		health, err := i.Services.Ledger.Health(t.Context())
		return err == nil && health.Backlog == 0 && health.ArchiveBacklog == 0
	})
}

// Eventually waits for something that another goroutine or process brings about.
func Eventually(t testing.TB, awaited string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", awaited)
		}
	}
}
