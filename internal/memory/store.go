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
	// Snapshot runs read in a read-only transaction, so that its calls see the same data.
	Snapshot(ctx context.Context, caller scope.Caller, view View, read func(Reader) error) error
	// Reader returns a reader outside any transaction, which saves round trips.
	Reader(caller scope.Caller, view View) Reader
	// Write runs work in a serializable transaction. Writes with the same queueName, unless it is empty, take turns.
	Write(ctx context.Context, caller scope.Caller, queueName string, work func(Tx) error) error
	Describe(ctx context.Context) (Database, error)
}

// View says what a reader sees.
type View struct {
	// AsOf, if set, hides all later changes.
	AsOf time.Time
	// LapsedBy, if set, shows as closed the conflicts that had lapsed by then.
	LapsedBy time.Time
	// Everyone shows other agents' private claims and conflicts too.
	Everyone bool
	// SharedOnly hides the caller's own private claims and conflicts too.
	SharedOnly bool
}

// ListPosition is a place in a list that is ordered by time and then by id.
type ListPosition struct {
	At time.Time `json:"at"`
	ID ID        `json:"id"`
}

// ClaimFilter selects claims, newest first: those with the IDs, or else those that its other fields let through.
// A subject and predicates match in any spelling.
type ClaimFilter struct {
	IDs        []ID
	Subject    string
	Predicates []string
	Agent      string
	Kinds      []Kind
	// Since and Until bound the time of recording. Until is not included.
	Since, Until time.Time
	// CurrentAt leaves out the claims that are not current then.
	CurrentAt time.Time
	// Upcoming, with CurrentAt, selects the claims that will begin later instead.
	Upcoming bool
	After    *ListPosition
	Limit    int
	// Abridge cuts texts to AbridgedTextRunes and leaves out support, and values over AbridgedValueBytes.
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
	After        *ListPosition
	Limit        int
	// Members is how many of each conflict's claims to name.
	Members int
}

// EventFilter selects claims' events, oldest first.
type EventFilter struct {
	ClaimIDs   []ID
	Subject    string
	Predicates []string
	After      *EventPosition
	Limit      int
}

// ConflictLink ties an open conflict to one of its claims and, if set, to a chunk that the claim cites.
type ConflictLink struct {
	ConflictID, ClaimID ID
	ChunkID, SHA256     string
}

// Reader reads the part of a project that its view shows.
type Reader interface {
	ClaimReader
	ConflictReader
	KeyReader
	Rules(ctx context.Context) (Rulebook, error)
	Counts(ctx context.Context, now time.Time) (Counts, error)
}

// ClaimReader reads claims, and the chunks that they cite.
type ClaimReader interface {
	// Claims leaves it to its caller to work out expiry, stale support and flags.
	Claims(ctx context.Context, filter ClaimFilter) ([]Claim, error)
	ClaimEvents(ctx context.Context, filter EventFilter) ([]ClaimEvent, error)
	// RecentlyChanged returns the claims that changed last, and not before since, latest first.
	RecentlyChanged(ctx context.Context, since time.Time, limit int) ([]ID, error)
	// PossibleRepeats returns other current claims with the key or the text of one of these.
	PossibleRepeats(ctx context.Context, ids []ID) ([]ID, error)
	// DisputedRepeats returns the claims in open disputes that have this key or this text, whoever may see them.
	DisputedRepeats(ctx context.Context, key Key, text string) ([]ID, error)
	// Rulings returns the latest rulings against claims with the key or the text of this one, or among others.
	Rulings(ctx context.Context, id ID, others []ID) ([]Ruling, error)
	Chunks(ctx context.Context, chunkIDs []string) (map[string]chunk.Coordinates, error)
	// MovedText returns the chunk that a cited text has moved to, or nil.
	MovedText(ctx context.Context, cited Support) (*chunk.Coordinates, error)
	// StaleTimes says when each chunk that the claim cites changed or went, where that is known.
	StaleTimes(ctx context.Context, id ID) (map[string]time.Time, error)
}

// ConflictReader reads conflicts.
type ConflictReader interface {
	// Conflicts sets only the id of each member.
	Conflicts(ctx context.Context, filter ConflictFilter) ([]Conflict, error)
	ConflictEvents(ctx context.Context, conflictIDs []ID) ([]ConflictEvent, error)
	// ConflictLinks finds the open conflicts that hold one of the claims, or a claim citing one of the texts.
	ConflictLinks(ctx context.Context, claimIDs []ID, textHashes []string) ([]ConflictLink, error)
}

// KeyReader reads the keys that claims have used.
type KeyReader interface {
	// Neighbours returns the keys whose spellings sort next to key's, whoever wrote them.
	Neighbours(ctx context.Context, key Key) ([]Key, error)
	// KeysInUse returns those of keys that have a current claim.
	KeysInUse(ctx context.Context, keys []Key) ([]string, error)
	// Keys pages through the project's keys, whoever wrote them.
	Keys(ctx context.Context, after Key, unjudgedOnly bool, limit int) ([]Key, error)
}

// LiveConflict is a conflict that no other has replaced, with what is needed to append its next revision.
type LiveConflict struct {
	Lineage
	State     ConflictState
	Revision  int64
	UpdatedAt time.Time
	LapsesAt  *time.Time
	Members   []ID // sorted
}

// Entity is a claim or a conflict, with the only agent who may see it, if there is one.
type Entity struct {
	ID        ID
	PrivateTo string
}

// Tx changes one project. Its reads see its own writes.
type Tx interface {
	Reader
	KeyWriter
	ClaimWriter
	ConflictWriter
	event.Outbox
	once.Saver
	// Everyone returns a reader of this transaction that also sees what is private.
	Everyone() Reader
}

// KeyWriter gives a transaction sole use of keys.
type KeyWriter interface {
	// LockKeys makes this transaction and any other writer to a spelling of the keys take turns. It reports
	// whether every writer so far has given this same digest. A nil digest matches none.
	LockKeys(ctx context.Context, keys []Key, assertionDigest []byte) (allSame bool, err error)
	// KeyContents returns the compared current claims and the live conflicts, but no disputes,
	// of every spelling of the keys, whoever may see them.
	KeyContents(ctx context.Context, keys []Key) ([]ComparedClaim, []LiveConflict, error)
	// SetUnjudged marks a key that an import has yet to judge, or clears the mark.
	SetUnjudged(key Key, unjudged bool)
}

// ClaimWriter stores claims, and keeps the search index in step.
type ClaimWriter interface {
	// AddClaim stores a statement. The caller follows it with the claim's first event.
	AddClaim(statement Statement, erased bool, eventID uuid.UUID) error
	ChangeClaim(key string, change ClaimEvent) error
	// EarlierVersions returns the claim that this one superseded, the one that that superseded, and so on.
	EarlierVersions(ctx context.Context, id ID) ([]ID, error)
	// EraseClaim deletes all that a claim said, and its entry in the search index.
	EraseClaim(id ID)
	// EraseReasons deletes the reasons that may quote a claim, and returns what they were given for.
	EraseReasons(ctx context.Context, id ID) ([]Entity, error)
	IndexClaim(ctx context.Context, statement Statement, prepared search.PreparedClaim) error
	// HideClaim leaves a claim out of searches that do not ask for history.
	HideClaim(id ID, at time.Time)
}

// ConflictWriter stores conflicts.
type ConflictWriter interface {
	// Disputes returns the open disputes of the claims, whoever may see them.
	Disputes(ctx context.Context, claimIDs []ID) ([]LiveConflict, error)
	// AddConflict stores a lineage. The caller follows it with the conflict's first event.
	AddConflict(lineage Lineage, eventID uuid.UUID) error
	ChangeConflict(change ConflictEvent) error
}
