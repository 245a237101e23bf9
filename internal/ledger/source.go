package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// ErrCursorLost says that a stream cannot go on from its cursor without a gap.
var ErrCursorLost = errors.New("the change stream's cursor is lost")

// CannotStream is a Source's failure to open, with a reason that /health may show.
func CannotStream(reason string, cause error) error {
	return fault.New(fault.Unavailable, "cannot_stream", "%s", reason).Because(cause)
}

// Commit says that an event has been committed, and when.
type Commit struct {
	EventID uuid.UUID
	At      time.Time
	// Estimated is set if At is the time of the transaction's last write.
	Estimated bool
}

// Source is the database's change feed.
type Source interface {
	// Open streams what commits after cursor, or with no cursor, from now on.
	// If it fails with a fault, the fault's detail is fit to show in /health.
	Open(ctx context.Context, cursor string) (Stream, error)
}

// Stream delivers commits at least once, in commit order.
type Stream interface {
	// Next returns up to about limit commits, or none after waiting for wait.
	Next(ctx context.Context, wait time.Duration, limit int) ([]Commit, error)
	// Cursor is a place to resume from, once all that Next has returned is sealed.
	Cursor() string
	// Acknowledge lets the database forget what lies before Cursor.
	Acknowledge(ctx context.Context) error
	// Warning describes a risk that streaming brings to this database, if there is one.
	Warning() string
	Close()
}
