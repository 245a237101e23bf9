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

// Store reaches the corpus of a caller's project. Either function may run more than once.
type Store interface {
	// View runs read on one snapshot, in which other agents' private claims do not appear.
	View(ctx context.Context, caller scope.Caller, read func(Reader) error) error
	// Edit runs work in a transaction that holds the project's lock.
	Edit(ctx context.Context, caller scope.Caller, work func(Editor, Head) error) error
}

// Reader reads one project.
type Reader interface {
	Survey(ctx context.Context, lookup Lookup) (Survey, error)
	Tables(ctx context.Context, segments []segment.Info) ([]segment.Table, error)
	Contents(ctx context.Context, of segment.Info) (*segment.Contents, error)
	// NearestClaims returns up to depth of a project's claims, of which there are about total.
	NearestClaims(ctx context.Context, to vector.Packed, model string, view ClaimView, depth, total int) ([]int64, error)
	// Vectors leaves out the claims whose vector is from another model.
	Vectors(ctx context.Context, refs []rank.Ref, model string) (map[rank.Ref]vector.Packed, error)
	// Excerpts returns rows whose text may be cut to maxRunes. It ends the view, so it comes last.
	Excerpts(ctx context.Context, refs []rank.Ref, maxRunes int) (map[rank.Ref]Row, error)
	// Chunk and Claim return nil for what is absent.
	Chunk(ctx context.Context, id string) (*Row, error)
	Claim(ctx context.Context, id int64) (*Row, error)
	// Page returns chunks numbered above after, in order. Without content, rows have no text or metadata.
	Page(ctx context.Context, sourceConfigID string, after int64, limit int, withContent bool) ([]Row, error)
	Census(ctx context.Context) (Census, error)
}

// Editor changes one project's chunks, and its model.
type Editor interface {
	event.Outbox
	// StartOn records the model of a project that has none yet.
	StartOn(model string)
	SetModels(Models)

	// Versions returns the stored versions of those chunks that exist.
	Versions(ctx context.Context, chunkIDs []string) (map[string]Version, error)
	InsertChunks(rows []Row)
	DeleteChunks(docs []int64, at time.Time)

	Tables(ctx context.Context, segments []segment.Info) ([]segment.Table, error)
	Blocks(ctx context.Context, of segment.Info) ([]segment.Block, error)
	InsertSegment(segment.Segment)
	UpdateTable(segment.Table)
	DeleteSegment(segment.Info)

	// ReembedChunks replaces the vector of each chunk of a segment with what embed returns.
	ReembedChunks(ctx context.Context, of segment.Info, embed func(doc int64, text string) vector.Packed) error
	// ReembedClaims does so for up to limit claims that are not yet on model, and counts them.
	ReembedClaims(ctx context.Context, model string, limit int, embed func(text string) vector.Packed) (int, error)
}

// Head is the state of a project's corpus at the start of an edit.
type Head struct {
	Models   Models
	Segments []segment.Info // in order of FirstDoc
}

// Lookup is what a search asks of storage first.
type Lookup struct {
	Terms                  []analysis.Term
	WithChunks, WithClaims bool
	Claims                 ClaimView
	// HeldSegments are the ids of segments whose blocks are not needed.
	HeldSegments []int64
}

// ClaimView says which claims a search can find.
type ClaimView struct {
	// AsOf ignores later records and hidings. Zero takes in all of them, whatever their writers' clocks said.
	AsOf time.Time
	// ValidAt leaves out claims that had expired by then.
	ValidAt time.Time
	// IncludeHistory lets hidden and expired claims in.
	IncludeHistory bool
}

// Survey answers a Lookup.
type Survey struct {
	Head
	Evidence rank.Evidence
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

// Census counts a project's corpus.
type Census struct {
	Head
	ClaimsByModel map[string]int
}
