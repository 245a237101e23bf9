package search

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/analysis"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/internal/search/vector"
)

// Store opens transactions on the caller's project. Either callback may run more than once.
type Store interface {
	// View runs read on one snapshot, in which other agents' private claims do not appear.
	View(ctx context.Context, caller scope.Caller, read func(Reader) error) error
	// Edit runs work in a transaction that holds the project's lock.
	Edit(ctx context.Context, caller scope.Caller, work func(Editor, State) error) error
}

// Reader reads one project.
type Reader interface {
	IndexReader
	SegmentReader
	RowReader
}

// Editor changes one project. Its methods that return no error are queued, and fail with the transaction.
type Editor interface {
	event.Outbox
	SegmentReader
	SegmentWriter
	ChunkWriter
	ModelWriter
}

// IndexReader finds the candidates of a search.
type IndexReader interface {
	// Lookup reads the project's state and the postings of some terms, in one round trip.
	Lookup(ctx context.Context, lookup Lookup) (LookupResult, error)
	// NearestClaims returns up to depth of a project's claims, of which there are about total.
	NearestClaims(ctx context.Context, to vector.Packed, model string, filter ClaimFilter, depth, total int) ([]int64, error)
	// Vectors leaves out the claims whose vector is from another model.
	Vectors(ctx context.Context, refs []rank.Ref, model string) (map[rank.Ref]vector.Packed, error)
}

// SegmentReader reads the parts of segments.
type SegmentReader interface {
	Tables(ctx context.Context, segments []segment.Info) ([]segment.Table, error)
	Blocks(ctx context.Context, of segment.Info) ([]segment.Block, error)
	Contents(ctx context.Context, of segment.Info) (*segment.Contents, error)
}

// RowReader reads chunks and claims.
type RowReader interface {
	// Excerpts returns rows whose text may be cut to maxRunes. It ends the view, so call it last.
	Excerpts(ctx context.Context, refs []rank.Ref, maxRunes int) (map[rank.Ref]Row, error)
	// Chunk and Claim return nil for what is absent.
	Chunk(ctx context.Context, id string) (*Row, error)
	Claim(ctx context.Context, id int64) (*Row, error)
	// Page returns chunks numbered above after, in order. Without content, rows have no text or metadata.
	Page(ctx context.Context, sourceConfigID string, after int64, limit int, withContent bool) ([]Row, error)
	Counts(ctx context.Context) (Counts, error)
}

// SegmentWriter changes a project's segments.
type SegmentWriter interface {
	InsertSegment(segment.Segment)
	UpdateTable(segment.Table)
	DeleteSegment(segment.Info)
}

// ChunkWriter changes a project's chunks.
type ChunkWriter interface {
	// Versions returns the stored versions of those chunks that exist.
	Versions(ctx context.Context, chunkIDs []string) (map[string]Version, error)
	InsertChunks(rows []Row)
	DeleteChunks(docs []int64, at time.Time)
}

// ModelWriter moves a project from one embedding model to another.
type ModelWriter interface {
	// SetFirstModel records the model of a project that has none yet.
	SetFirstModel(model string)
	SetModels(Models)
	// ReembedChunks replaces the vector of each chunk of a segment with what embed returns.
	ReembedChunks(ctx context.Context, of segment.Info, embed func(doc int64, text string) vector.Packed) error
	// ReembedClaims does so for up to limit claims that are not yet on model, and counts them.
	ReembedClaims(ctx context.Context, model string, limit int, embed func(text string) vector.Packed) (int, error)
}

// State is a project's model and segments, as a transaction found them.
type State struct {
	Models   Models
	Segments []segment.Info // in order of FirstDoc
}

// Lookup is the first thing that a search asks of storage.
type Lookup struct {
	Terms                  []analysis.Term
	WithChunks, WithClaims bool
	Claims                 ClaimFilter
	// CachedSegments are the ids of the segments whose blocks the caller already has.
	CachedSegments []int64
}

// ClaimFilter says which claims a search can find.
type ClaimFilter struct {
	// AsOf, if set, ignores claims that were recorded or hidden later.
	AsOf time.Time
	// ValidAt leaves out claims that had expired by then.
	ValidAt time.Time
	// IncludeHistory lets hidden and expired claims in.
	IncludeHistory bool
}

// LookupResult answers a Lookup.
type LookupResult struct {
	State
	Index rank.Index
	// Detector is the conflict detector that the tenant's rulebook names.
	Detector string
}

// Row is a chunk or a claim as it is stored.
type Row struct {
	chunk.Coordinates
	Version
	Index    uint32
	Text     string
	Metadata []byte // the JSON of a chunk.Metadata
	Agent    string
	Vector   vector.Packed
	// RetiredAt is when a claim was hidden or expires, whichever is first.
	RetiredAt *time.Time
	// Cited is set on the excerpt of a chunk that some claim cites.
	Cited bool
	// Abridged is set on an excerpt whose links or extra were left out.
	Abridged bool
}

// Version identifies one state of a chunk. Any change gives it a new number and fingerprint.
type Version struct {
	Doc         int64
	Fingerprint []byte
}

// Counts says how much a project holds.
type Counts struct {
	State
	ClaimsByModel map[string]int
}
