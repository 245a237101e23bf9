package ledger_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

var errDead = errors.New("this consumer is dead")

// fuse kills a consumer at one step: from then on, nothing that it does has any effect.
type fuse struct {
	step  string
	blown atomic.Bool
}

// around runs act, unless the consumer is dead, and may kill it just before or just after.
func (f *fuse) around(name string, counts bool, act func() error) error {
	if counts && f.step == "before "+name {
		f.blown.Store(true)
	}
	if f.blown.Load() {
		return errDead
	}
	err := act()
	if counts && f.step == "after "+name {
		f.blown.Store(true)
		return errDead
	}
	return err
}

func (f *fuse) fit(consumer *ledger.Consumer) {
	consumer.Store = fusedStore{consumer.Store, f}
	consumer.Source = fusedSource{consumer.Source, f}
	consumer.Archiver.Archive = fusedArchive{consumer.Archiver.Archive, f}
	consumer.Archiver.Store = fusedQueue{consumer.Archiver.Store, f}
}

type fusedStore struct {
	ledger.FeedStore
	*fuse
}

func (s fusedStore) Save(ctx context.Context, lease ledger.Lease, batch ledger.Batch) error {
	return s.around("saving", len(batch.Entries) > 0, func() error { return s.FeedStore.Save(ctx, lease, batch) })
}

func (s fusedStore) Release(context.Context, ledger.Lease) error { return errDead }

type fusedSource struct {
	ledger.Source
	*fuse
}

func (s fusedSource) Open(ctx context.Context, cursor string) (ledger.Stream, error) {
	var stream ledger.Stream
	err := s.around("opening the stream", true, func() (err error) {
		stream, err = s.Source.Open(ctx, cursor)
		return err
	})
	if err != nil && stream != nil {
		stream.Close()
	}
	return &fusedStream{Stream: stream, fuse: s.fuse}, err
}

type fusedStream struct {
	ledger.Stream
	*fuse
	received bool
}

func (s *fusedStream) Next(ctx context.Context, wait time.Duration, limit int) ([]ledger.Commit, error) {
	commits, err := s.Stream.Next(ctx, wait, limit)
	s.received = len(commits) > 0
	return commits, s.around("receiving", s.received, func() error { return err })
}

func (s *fusedStream) Acknowledge(ctx context.Context) error {
	return s.around("acknowledging", s.received, func() error { return s.Stream.Acknowledge(ctx) })
}

type fusedArchive struct {
	ledger.Archive
	*fuse
}

func (a fusedArchive) Put(ctx context.Context, objects []ledger.Object) []error {
	err := a.around("archiving", true, func() error { return errors.Join(a.Archive.Put(ctx, objects)...) })
	return slices.Repeat([]error{err}, len(objects))
}

type fusedQueue struct {
	ledger.ArchiveStore
	*fuse
}

func (q fusedQueue) ReceiptsArchived(ctx context.Context, receipts []ledger.ReceiptRef, objects []ledger.Object) error {
	return q.around("recording the archive", len(receipts) > 0, func() error { return q.ArchiveStore.ReceiptsArchived(ctx, receipts, objects) })
}

func TestAConsumerKilledAtEachStepLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	operator := instance.Agent(t, "ops", "ann")
	archive := local.Archive(t.TempDir())
	restart := func(consumer *ledger.Consumer) { consumer.Name, consumer.Archiver.Archive = "the only one", archive }
	listener := follow(t, operator, "")

	booked := []string{apptest.Book(t, operator).RouteID}
	for _, step := range []string{
		"after opening the stream", "before saving", "after saving", "after receiving", "before saving", "after saving",
		"before acknowledging", "after acknowledging", "before archiving", "after archiving",
		"before recording the archive", "after recording the archive",
	} {
		doom := &fuse{step: step}
		feed := instance.StartFeed(t, restart, doom.fit)
		apptest.Eventually(t, "the consumer to die "+step, func() bool {
			booked = append(booked, apptest.Book(t, operator).RouteID)
			return doom.blown.Load()
		})
		feed.Stop()
	}
	instance.StartFeed(t, restart)
	note(t, instance.Database.DB, "last")
	instance.AwaitFeed(t)

	for how, events := range map[string][]ledger.Event{"paged": apptest.Events(t, operator), "streamed": listener.until(t, "last")} {
		var committed []string
		for _, event := range events {
			if event.Type == "route.committed" {
				committed = append(committed, event.SubjectID)
			}
		}
		if !slices.Equal(committed, booked) {
			t.Errorf("%s: got commits %v, want %v", how, committed, booked)
		}
	}
	wantWhole(t, instance.Database.Admin(t), archive)
}
