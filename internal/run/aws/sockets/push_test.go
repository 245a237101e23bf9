package sockets_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/run/aws/sockets"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/store/ledgerdb"
	"github.com/fleetline/fleetline/internal/store/socketdb"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestEveryEventArrivesOnceInFramesThatFitThoughAPostFails(t *testing.T) {
	instance := apptest.Start(t)
	caller := scope.Caller{Tenant: scope.DefaultTenant, Project: scope.DefaultProject, Agent: "watcher"}
	sizes := []int{20_000, 20_000, 200_000, 10, 20_000}
	check(t, instance.Database.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
		var events []event.Event
		for _, size := range sizes {
			e := event.New(caller, "thing.padded", "1", instance.Now())
			e.Facts = map[string]any{"padding": strings.Repeat("x", size)}
			events = append(events, e)
		}
		return tx.Append(events...)
	}))
	instance.StartFeed(t)
	instance.AwaitFeed(t)

	var posts atomic.Int32
	positions := make(chan int64, 100)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if posts.Add(1) == 2 {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		var page ledger.Page
		if err := json.NewDecoder(r.Body).Decode(&page); err != nil || r.ContentLength > 32<<10 || r.RequestURI != "/@connections/a%3D" {
			t.Errorf("%d bytes to %s: %v", r.ContentLength, r.RequestURI, err)
		}
		for _, e := range page.Events {
			positions <- e.Position
		}
	}))
	defer gateway.Close()

	storage := socketdb.Store{DB: instance.Database.DB}
	check(t, storage.Add(t.Context(), socketdb.Socket{ID: "a=", Caller: caller, ExpiresAt: time.Now().Add(time.Hour)}))
	check(t, storage.Subscribe(t.Context(), "a=", ""))
	feed := instance.Database.As(t, grants.Feed)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for _, consumer := range []string{dbtest.Value[string](t, feed, "SELECT holder FROM feed_lease"), "standby"} {
		pusher := &sockets.Pusher{
			Consumer: consumer, Store: socketdb.Store{DB: feed}, Ledger: &ledger.Log{Store: ledgerdb.Store{DB: feed}}, Log: slog.New(slog.DiscardHandler),
			Connections: sockets.Connections{
				URL: gateway.URL, AWS: aws.Config{Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("id", "secret", "")},
			},
		}
		running.Go(func() { pusher.Run(ctx) })
	}
	for want := int64(1); want <= int64(len(sizes)); want++ {
		select {
		case got := <-positions:
			if got != want {
				t.Fatalf("got position %d, want %d", got, want)
			}
		case <-ctx.Done():
			t.Fatalf("position %d never came", want)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
