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

// Store reaches the projects' corpora. The callbacks of View and Edit may run more than once.
type Store interface {
	// View runs read on one snapshot, in which other agents' private claims do not appear.
	View(ctx context.Context, caller scope.Caller, read func(Reader) error) error
	// Edit runs work in a transaction that holds the project's lock.
	Edit(ctx context.Context, caller scope.Caller, work func(Editor, State) error) error
	Models(ctx context.Context, caller scope.Caller) (Models, error)
	// Lease gives a project's backlog to holder for a time, unless another holder's time is still running.
	Lease(ctx context.Context, caller scope.Caller, holder string, duration time.Duration) (granted bool, err error)
	// Projects lists the projects of every tenant.
	Projects(ctx context.Context) ([]Project, error)
}

// Reader reads one project.
type Reader interface {
	IndexReader
	SegmentReader
	ClaimReader
	RowReader
	BacklogReader
}

// Editor changes one project. Its methods that return no error are queued, and fail with the transaction.
type Editor interface {
	event.Outbox
	SegmentReader
	ClaimReader
	SegmentWriter
	ChunkWriter
	VectorWriter
	// EachChunk visits a segment's chunks in order.
	EachChunk(ctx context.Context, of segment.Info, visit func(Row) error) error
	// MarkPacked forgets exactly these changes.
	MarkPacked(claims []UnpackedClaim)
}

// IndexReader finds the candidates of a search.
type IndexReader interface {
	// Lookup reads the project's state and the postings of some terms, in one round trip.
	Lookup(ctx context.Context, lookup Lookup) (LookupResult, error)
	// MatchingChunks lists in order a segment's chunks that pass a filter's agent, facets and prefix.
	MatchingChunks(ctx context.Context, of segment.Info, filter Filter) ([]int64, error)
	Vectors(ctx context.Context, refs []rank.Ref) (map[rank.Ref]vector.Packed, error)
}

// ClaimReader reads every agent's claims, to index them. It leaves out those that are erased.
type ClaimReader interface {
	// EachClaim gives a claim everything but its Document.
	EachClaim(ctx context.Context, ids []int64, visit func(segment.AnalysedClaim, ClaimText)) error
	// ComparedVectors gives the vectors of those of the claims that were embedded with model.
	ComparedVectors(ctx context.Context, ids []int64, model string) (map[int64]rank.ComparedVectors, error)
	// UnpackedClaims lists the claims that have changed since they were packed, erased ones first.
	UnpackedClaims(ctx context.Context) ([]UnpackedClaim, error)
}

// UnpackedClaim is a claim with the changes that packing has yet to take in.
type UnpackedClaim struct {
	ClaimID int64
	Changes []int64
	Erased  bool
}

// SegmentReader reads the parts of segments.
type SegmentReader interface {
	Tables(ctx context.Context, segments []segment.Info) ([]segment.Table, error)
	Blocks(ctx context.Context, of segment.Info) ([]segment.Block, error)
	Contents(ctx context.Context, of segment.Table) (*segment.Contents, error)
	// ChunkVectors returns the vectors in a range of chunk numbers. Pending chunks are left out.
	ChunkVectors(ctx context.Context, firstDoc, lastDoc int64) (map[int64]vector.Packed, error)
}

// RowReader reads chunks and claims.
type RowReader interface {
	// Excerpts returns rows whose text may be cut to maxRunes. It ends the view, so call it last.
	Excerpts(ctx context.Context, refs []rank.Ref, maxRunes int) (map[rank.Ref]Row, error)
	// Chunk and Claim return nil for what is absent.
	Chunk(ctx context.Context, id string) (*Row, error)
	Claim(ctx context.Context, id int64) (*Row, error)
	// Page returns chunks numbered above after, in order. So does ListedPage, without their text.
	Page(ctx context.Context, sourceConfigID string, after int64, limit int) ([]Row, error)
	ListedPage(ctx context.Context, sourceConfigID string, after int64, limit int) ([]ListedRow, error)
	Collections(ctx context.Context) ([]Collection, error)
	// LastEdit numbers the project's last edit, from 1.
	LastEdit(ctx context.Context) (int64, error)
}

// SegmentWriter changes a project's segments.
type SegmentWriter interface {
	InsertSegment(segment.Segment)
	UpdateTable(segment.Table)
	DeleteSegment(segment.Info)
}

// ChunkWriter changes a project's chunks.
type ChunkWriter interface {
	// Versions returns the Version, SourceConfigID, SHA256 and ChangedAt of those chunks that exist.
	Versions(ctx context.Context, chunkIDs []string) (map[string]Row, error)
	InsertChunks(rows []Row)
	DeleteChunks(docs []int64, at time.Time)
	// MarkChanged records this edit as the last change to some collections.
	MarkChanged(collections []string, basis Basis)
	// ChangedCollections returns those whose last change came after an edit, and was not made on the given basis.
	ChangedCollections(ctx context.Context, collections []string, afterEdit int64, except Basis) ([]string, error)
}

// BacklogReader finds the work that writes have left for later.
type BacklogReader interface {
	State(ctx context.Context) (State, error)
	// PendingClaims and PendingChunks return up to limit texts that have no vector from model, cut to maxRunes.
	// They see every agent's claims.
	PendingClaims(ctx context.Context, model string, limit, maxRunes int) ([]PendingClaim, error)
	PendingChunks(ctx context.Context, of segment.Info, model string, limit, maxRunes int) ([]Text, error)
	// KnownVectors returns the vectors from model that the project's chunks have for some texts, by their hash.
	KnownVectors(ctx context.Context, sha256s []string, model string) (map[string]vector.Packed, error)
}

// VectorWriter stores vectors, and the model that a project is on.
type VectorWriter interface {
	// SetFirstModel records the model of a project that has none yet.
	SetFirstModel(model string)
	SetModels(Models)
	ClearChunkVectors(of segment.Info)
	// SetChunkVectors gives a segment's pending chunks the vectors of their texts, which are listed by hash.
	SetChunkVectors(of segment.Info, vectors map[string]vector.Packed)
	// SetClaimVectors does not bring back a claim that has been erased.
	SetClaimVectors(id int64, model string, vectors ClaimVectors)
}

// Project is a project that has been written to.
type Project struct {
	Tenant, Name string
	Models
	// Unfinished says that some text has no vector from the current model, or has an outdated index.
	Unfinished bool
	// Unpacked says that it is time to pack its claims.
	Unpacked bool
}

// State is a project's model and segments, as a transaction found them.
type State struct {
	Models   Models
	Segments []segment.Info // of chunks, in order of FirstDoc
	// ClaimSegments include those of every agent's private claims.
	ClaimSegments []segment.Info
}

// Lookup is the first thing that a search asks of storage.
type Lookup struct {
	Terms                  []analysis.Term
	WithChunks, WithClaims bool
	// Model is the one that the project is thought to be on.
	Model string
	// CachedSegments are the ids of the segments whose blocks the caller already has.
	CachedSegments []int64
}

// LookupResult answers a Lookup.
type LookupResult struct {
	State
	Index rank.Index
	// Changes are in order of claim.
	Changes []ClaimChange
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
	// ChangedAt is when an ingested chunk's text last changed.
	ChangedAt time.Time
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
