package memory

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// Store reaches the claims of a caller's project. A function given to it may run more than once.
type Store interface {
	once.Log
	// Read runs read on one snapshot.
	Read(ctx context.Context, caller scope.Caller, view View, read func(Reader) error) error
	// Glance returns a reader whose calls stand alone, which saves a transaction's round trips.
	Glance(caller scope.Caller, view View) Reader
	// Write runs work in a serializable transaction. Writers that contend for one thing give it the same name.
	Write(ctx context.Context, caller scope.Caller, contendsFor string, work func(Tx) error) error
	Describe(ctx context.Context) (Database, error)
}

// View says what a reader sees.
type View struct {
	// AsOf, if set, hides all later changes.
	AsOf time.Time
	// LapsedBy, if set, shows as closed the conflicts that expiry had ended by then, which only the next write records.
	LapsedBy time.Time
	// Everyone shows other agents' private claims and conflicts too.
	Everyone bool
}

// Mark is a place in a list that is ordered by time and then by id.
type Mark struct {
	At time.Time `json:"at"`
	ID ID        `json:"id"`
}

// ClaimFilter selects claims, newest first. Each field that is set narrows it.
type ClaimFilter struct {
	IDs        []ID
	Subject    string
	Predicates []string
	// CurrentAt leaves out the claims that are not current, or had expired by then.
	CurrentAt time.Time
	After     *Mark
	Limit     int
	// Abridge cuts texts to BriefTextRunes and leaves out support, and values over BriefValueBytes.
	Abridge bool
}

// ConflictFilter selects conflicts, latest change first. Each field that is set narrows it.
type ConflictFilter struct {
	IDs        []ID
	Subject    string
	Predicates []string
	OpenOnly   bool
	// WithReplaced includes the conflicts that have a successor.
	WithReplaced bool
	After        *Mark
	Limit        int
	// Members is how many of each conflict's claims to name.
	Members int
}

// EventFilter selects claims' events, oldest first.
type EventFilter struct {
	ClaimIDs   []ID
	Subject    string
	Predicates []string
	After      *EventMark
	Limit      int
}

// Attachment ties an open conflict to one of its claims and, if set, to a chunk that the claim cites.
type Attachment struct {
	ConflictID, ClaimID ID
	ChunkID, SHA256     string
}

// Reader reads the part of a project that its view shows.
type Reader interface {
	Rules(ctx context.Context) (Rulebook, error)
	// Claims leaves it to its caller to work out expiry, stale support and flags.
	Claims(ctx context.Context, filter ClaimFilter) ([]Claim, error)
	// Conflicts sets only the id of each member.
	Conflicts(ctx context.Context, filter ConflictFilter) ([]Conflict, error)
	ClaimEvents(ctx context.Context, filter EventFilter) ([]ClaimEvent, error)
	ConflictEvents(ctx context.Context, conflictIDs []ID) ([]ConflictEvent, error)
	// Attachments finds the open conflicts that hold one of the claims, or a claim citing one of the chunks.
	Attachments(ctx context.Context, claimIDs []ID, chunkIDs []string) ([]Attachment, error)
	Chunks(ctx context.Context, chunkIDs []string) (map[string]chunk.Coordinates, error)
	// Retirements says when each chunk that the claim cites last ceased to be as cited, where that is known.
	Retirements(ctx context.Context, id ID) (map[string]time.Time, error)
	Counts(ctx context.Context, now time.Time) (Counts, error)

	// Neighbours returns the keys whose spellings sort next to key's, whoever wrote them.
	Neighbours(ctx context.Context, key Key) ([]Key, error)
	// KeysInUse returns those of keys that have a current claim.
	KeysInUse(ctx context.Context, keys []Key) ([]string, error)
	// Keys pages through the project's keys, whoever wrote them.
	Keys(ctx context.Context, after Key, unjudgedOnly bool, limit int) ([]Key, error)
}

// Case is a live conflict as the judge of its key sees it.
type Case struct {
	Lineage
	State     ConflictState
	Revision  int64
	UpdatedAt time.Time
	LapsesAt  *time.Time
	Members   []ID // in order
}

// Subject is a claim or a conflict, with the only agent who may see it, if there is one.
type Subject struct {
	ID        ID
	PrivateTo string
}

// Tx changes one project. Its reads see its own writes.
type Tx interface {
	Reader
	event.Outbox
	once.Saver
	// Everyone returns a reader of this transaction that also sees what is private.
	Everyone() Reader

	// LockKeys makes this transaction and any other writer to the keys take turns.
	// It reports whether every writer so far has given the same non-nil opinion.
	LockKeys(ctx context.Context, keys []Key, opinion []byte) (unanimous bool, err error)
	// SetUnjudged marks a key that an import has yet to judge, or clears the mark.
	SetUnjudged(key Key, unjudged bool)
	// Docket returns the comparable current claims and the live conflicts of the keys, whoever may see them.
	Docket(ctx context.Context, keys []Key) ([]Position, []Case, error)

	// AddClaim stores a statement. The caller follows it with the claim's first event.
	AddClaim(statement Statement, erased bool, eventID uuid.UUID) error
	ChangeClaim(key string, change ClaimEvent) error
	// EraseClaim deletes all that a claim said, and its entry in the search index.
	EraseClaim(id ID)
	// EraseReasons deletes the reasons that may quote a claim, and returns what they were given for.
	EraseReasons(ctx context.Context, id ID) ([]Subject, error)
	IndexClaim(ctx context.Context, statement Statement, prepared search.PreparedClaim) error
	HideClaim(id ID, at time.Time)

	// AddConflict stores a lineage. The caller follows it with the conflict's first event.
	AddConflict(lineage Lineage, eventID uuid.UUID) error
	ChangeConflict(change ConflictEvent) error
}
