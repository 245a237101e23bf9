package ledger_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/ledger"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

// ailingArchive refuses its first write, and hangs on the next until it is mended.
type ailingArchive struct {
	ledger.Archive
	attempts atomic.Int64
	mended   chan struct{}
}

func (a *ailingArchive) Put(ctx context.Context, objects []ledger.Object) []error {
	if a.attempts.Add(1) == 1 {
		return slices.Repeat([]error{errors.New("the archive is down")}, len(objects))
	}
	select {
	case <-a.mended:
	case <-ctx.Done():
	}
	return a.Archive.Put(ctx, objects)
}

func receiptOf(t *testing.T, operator client.Client, booking apptest.Booking) receipt.Reply {
	t.Helper()
	return apptest.Get[receipt.Reply](t, operator, "/v1/receipts/"+booking.ReceiptID)
}

func TestAnArchiveOutageDelaysOnlyTheArchive(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	operator := instance.Agent(t, "ops", "ann")
	first := apptest.Book(t, operator)
	if reply := receiptOf(t, operator, first); reply.Confirmed || reply.Archived || reply.Position != nil {
		t.Errorf("before any feed, the status is %+v", reply.Status)
	}
	archive := &ailingArchive{mended: make(chan struct{})}
	instance.StartFeed(t, func(c *ledger.Consumer) { archive.Archive, c.Archiver.Archive = c.Archiver.Archive, archive })
	apptest.Eventually(t, "the archive to fail and then hang", func() bool { return archive.attempts.Load() > 1 })

	second := apptest.Book(t, operator)
	apptest.Eventually(t, "confirmation", func() bool { return receiptOf(t, operator, second).Confirmed })
	if health := healthOf(t, instance.Database.DB); health.State != ledger.Live || health.ArchiveBacklog != 2 || receiptOf(t, operator, first).Archived {
		t.Errorf("during the outage: %+v", health)
	}

	close(archive.mended)
	instance.AwaitFeed(t)
	for _, booking := range []apptest.Booking{first, second} {
		reply := receiptOf(t, operator, booking)
		object, err := archive.Get(t.Context(), "receipts/"+booking.ReceiptID+".json")
		if err != nil || !reply.Archived || reply.ArchiveSHA256 != signing.SHA256(object.Content) {
			t.Fatalf("after the outage the status is %+v (%v)", reply.Status, err)
		}
		var archived receipt.Signed
		if err := wire.Unmarshal(object.Content, &archived); err != nil || archived.Token != reply.Token || signing.SHA256(archived.Receipt) != reply.ContentHash {
			t.Errorf("the object is not the receipt: %s (%v)", object.Content, err)
		}
	}
}

func TestAnObjectInTheWayHoldsUpNoOtherReceipt(t *testing.T) {
	t.Parallel()
	instance := apptest.Start(t)
	operator := instance.Agent(t, "ops", "ann")
	blocked, free := apptest.Book(t, operator), apptest.Book(t, operator)
	squatter := ledger.Object{Name: ledger.ReceiptObjectName(blocked.ReceiptID), Content: []byte("{}")}
	feed := instance.StartFeed(t, func(c *ledger.Consumer) { c.Archiver.Archive.Put(t.Context(), []ledger.Object{squatter}) })

	apptest.Eventually(t, "the other receipt", func() bool { return receiptOf(t, operator, free).Archived })
	kept, err := feed.Archiver.Archive.Get(t.Context(), squatter.Name)
	if err != nil || string(kept.Content) != "{}" || receiptOf(t, operator, blocked).Archived {
		t.Errorf("the object was replaced, or counted as the receipt: %s (%v)", kept.Content, err)
	}
}
