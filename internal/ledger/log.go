// Package ledger seals the outbox into a Merkle log for each tenant, serves that
// log's events and proofs, and copies receipts and checkpoints to an archive.
package ledger

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/seal"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

// The sizes of a page.
const (
	DefaultPageSize = 100
	MaxPageSize     = 1000
)

// Readers says who may see an entry, within its tenant. An empty field admits anyone.
type Readers struct{ Project, Agent string }

// ReadersOf returns an entry's readers.
func ReadersOf(entry seal.Entry) Readers {
	switch entry.Audience {
	case event.ForTenant:
		return Readers{}
	case event.ForProject:
		return Readers{Project: entry.Project}
	default:
		return Readers{Project: entry.Project, Agent: entry.Agent}
	}
}

// admit is what LogStore.EntriesFor selects by.
func (r Readers) admit(caller scope.Caller) bool {
	if r.Agent != "" {
		return r == Readers{Project: caller.Project, Agent: caller.Agent}
	}
	return r.Project == "" || r.Project == caller.Project || caller.Has(scope.Audit)
}

// Reader is a caller who reads the log.
type Reader struct {
	scope.Caller
	// NameFreedAt is the position up to which the caller's project's name was a deleted project's.
	NameFreedAt int64
}

func (l *Log) reader(ctx context.Context, caller scope.Caller) (Reader, error) {
	freedAt, err := l.Store.NameFreedAt(ctx, caller.Tenant, caller.Project)
	return Reader{caller, freedAt}, err
}

// owns reports whether an entry is of the reader's project.
func (r Reader) owns(entry seal.Entry) bool {
	return entry.Project == r.Project && entry.Position > r.NameFreedAt
}

// Sealed is an entry as it is stored.
type Sealed struct {
	seal.Entry
	Readers Readers
	// Hashes holds the leaf, and then each subtree that the leaf completes.
	Hashes []tlog.Hash
}

// Lost reports whether the entry's event is gone from the outbox, which only tampering does.
func (s Sealed) Lost() bool { return s.Type == "" }

// Span is up to Limit entries of a tenant, after one position and up to another.
type Span struct {
	Tenant      string
	After, UpTo int64
	Limit       int

	plainCursors int64
}

// LogStore reads what has been sealed.
type LogStore interface {
	// Size is 0 for a tenant with nothing sealed.
	Size(ctx context.Context, tenant string) (int64, error)
	// PlainCursors counts the entries that the first release sealed, whose cursors are their positions.
	PlainCursors(ctx context.Context, tenant string) (int64, error)
	// Entries returns a span's entries, oldest first.
	Entries(ctx context.Context, span Span) ([]Sealed, error)
	// EntriesFor is Entries, narrowed to the reader's audiences. An auditor is in
	// every project's audience, though not in that of another agent's private events.
	EntriesFor(ctx context.Context, span Span, reader Reader) ([]Sealed, error)
	// NameFreedAt returns the position of the last deletion that freed a project's name, or 0. One that is not yet sealed comes after all.
	NameFreedAt(ctx context.Context, tenant, project string) (int64, error)
	// ReadersIn lists who may read any of a span's entries, whatever its limit.
	ReadersIn(ctx context.Context, span Span) ([]Readers, error)
	// Hashes returns the stored hashes of each position.
	Hashes(ctx context.Context, tenant string, positions []int64) (map[int64][]tlog.Hash, error)
	// NewestCheckpoint has size 0 for a tenant with nothing sealed.
	NewestCheckpoint(ctx context.Context, tenant string) (Checkpoint, error)
	// ReceiptStatus says what the feed has done with the event that issued a receipt.
	ReceiptStatus(ctx context.Context, tenant string, eventID uuid.UUID, receiptID string) (seal.Status, error)
	Metrics(ctx context.Context) (Metrics, error)
}

// Log reads the ledger. It never writes, and works in any process.
type Log struct {
	Store   LogStore
	watches watches
	// plainCursors holds each tenant's LogStore.PlainCursors.
	plainCursors sync.Map
}

// Event is an entry as a reader sees it. It holds ids, states and hashes, never users' text.
type Event struct {
	Cursor    string    `json:"cursor" doc:"Pass it as since to read on from this event."`
	Position  int64     `json:"position"`
	ID        uuid.UUID `json:"id"`
	Type      string    `json:"type"`
	SubjectID string    `json:"subject_id"`
	// Project and Agent are withheld from another project's tenant-wide event, except to an auditor.
	Project     string    `json:"project,omitempty"`
	Agent       string    `json:"agent,omitempty"`
	OccurredAt  time.Time `json:"occurred_at"`
	CommittedAt time.Time `json:"committed_at"`
	Facts       wire.Raw  `json:"facts"`
}

// Page is a run of events, oldest first.
type Page struct {
	Events []Event `json:"events"`
	Cursor string  `json:"cursor" doc:"Pass it as since to read on. It also moves past events that are not the caller's to see."`
}

// Events returns what the caller may see after the cursor since, which is empty for the beginning.
func (l *Log) Events(ctx context.Context, caller scope.Caller, since string, limit int) (Page, error) {
	span, err := l.span(ctx, caller.Tenant, since, limit)
	if err != nil {
		return Page{}, err
	}
	page, _, err := l.page(ctx, caller, span)
	return page, err
}

// span fixes the log's end before anything is read. All positions up to it have
// committed, so a cursor can move there without passing an event that comes later.
func (l *Log) span(ctx context.Context, tenant, since string, limit int) (Span, error) {
	size, err := l.Store.Size(ctx, tenant)
	if err != nil {
		return Span{}, err
	}
	plain, err := l.countPlainCursors(ctx, tenant)
	if err != nil {
		return Span{}, err
	}
	after, err := l.positionOf(ctx, tenant, since, size)
	return Span{Tenant: tenant, After: after, UpTo: size, Limit: limit, plainCursors: plain}, err
}

func (l *Log) page(ctx context.Context, caller scope.Caller, span Span) (page Page, reached int64, err error) {
	var entries []Sealed
	var reader Reader
	if span.After < span.UpTo {
		if reader, err = l.reader(ctx, caller); err != nil {
			return Page{}, 0, err
		}
		if entries, err = l.Store.EntriesFor(ctx, span, reader); err != nil {
			return Page{}, 0, err
		}
	}
	for _, entry := range entries {
		if !entry.Lost() {
			page.Events = append(page.Events, span.eventFor(reader, entry))
		}
	}
	page.Cursor, err = l.cursorAfter(ctx, span, entries)
	return page, span.reached(entries), err
}

func (s Span) reached(entries []Sealed) int64 {
	if len(entries) < s.Limit {
		return s.UpTo
	}
	return entries[len(entries)-1].Position
}

func (s Span) eventFor(reader Reader, entry Sealed) Event {
	seen := Event{
		Cursor: s.cursorAt(entry.Position, entry.Hashes), Position: entry.Position,
		ID: entry.ID, Type: entry.Type, SubjectID: entry.SubjectID,
		OccurredAt: entry.OccurredAt, CommittedAt: entry.CommittedAt, Facts: entry.Facts,
	}
	if reader.owns(entry.Entry) || reader.Has(scope.Audit) {
		seen.Project, seen.Agent = entry.Project, entry.Agent
	}
	return seen
}
