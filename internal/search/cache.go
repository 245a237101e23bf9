package search

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/model"
)

const (
	// maxCachedEntries keeps the cached corpora near 80 MB. A project that is larger still is cached alone.
	maxCachedEntries = 500_000
	// maxContentsBytes holds the postings and vectors of about 65,000 paragraphs.
	maxContentsBytes = 48 << 20
	// contentsIdleTime is how long a segment's contents stay cached without being searched.
	contentsIdleTime = 5 * time.Minute
	// searchesBeforeLoading spares a short-lived process, such as a Lambda, the cost of loading contents.
	searchesBeforeLoading = 3
	// maxCachedQueries takes about 2 MB.
	maxCachedQueries = 1000
)

type projectKey struct{ tenant, project string }

// cache keeps in memory what searches would otherwise read again and again.
//
// Other processes change the same projects. So every search reads the list of segments from the
// database, and uses only the cached data that matches it.
type cache struct {
	// projects holds the segment tables, which every search needs in full.
	projects *otter.Cache[projectKey, cachedProject]
	// contents holds postings and vectors, by segment id. Without them a search reads the rows it needs.
	contents *otter.Cache[int64, *segment.Contents]
	// queries holds the vectors of recent queries, which are asked again for each further page of hits.
	queries *otter.Cache[queryKey, []float32]
	// loading lets one search at a time load contents. The others go on without.
	loading sync.Mutex
	// largeImports counts the running imports that need the contents' memory.
	largeImports atomic.Int32
}

// queryKey has the tenant, so that a quick answer does not tell one tenant what another has asked.
type queryKey struct {
	tenant, model string
	text          [sha256.Size]byte
}

type cachedProject struct {
	corpus   *rank.Corpus
	searches *atomic.Int64
}

func newCache() *cache {
	// Evicting on the caller's goroutine frees the memory before the caller takes more.
	inline := func(evict func()) { evict() }
	return &cache{
		queries: otter.Must(&otter.Options[queryKey, []float32]{MaximumSize: maxCachedQueries, Executor: inline}),
		projects: otter.Must(&otter.Options[projectKey, cachedProject]{
			MaximumWeight: maxCachedEntries,
			Weigher:       func(_ projectKey, p cachedProject) uint32 { return uint32(min(1+p.corpus.Size(), maxCachedEntries)) },
			Executor:      inline,
		}),
		contents: otter.Must(&otter.Options[int64, *segment.Contents]{
			MaximumWeight:    maxContentsBytes,
			Weigher:          func(_ int64, c *segment.Contents) uint32 { return uint32(c.Bytes()) },
			ExpiryCalculator: otter.ExpiryAccessing[int64, *segment.Contents](contentsIdleTime),
			Executor:         inline,
		}),
	}
}

// queryVector embeds a query, unless it has lately been embedded. The caller must not change the vector.
func (c *cache) queryVector(tenant string, embedder model.Embedder, text string) []float32 {
	key := queryKey{tenant, embedder.Identity(), sha256.Sum256([]byte(text))}
	embedding, ok := c.queries.GetIfPresent(key)
	if !ok {
		embedding = embedder.EmbedQuery(text)
		c.queries.Set(key, embedding)
	}
	return embedding
}

// project returns what is cached of a project, which may be out of date or empty.
func (c *cache) project(key projectKey) cachedProject {
	if project, ok := c.projects.GetIfPresent(key); ok {
		return project
	}
	return cachedProject{rank.NewCorpus(nil), new(atomic.Int64)}
}

// contentsOf returns the cached contents of a corpus's segments.
func (c *cache) contentsOf(corpus *rank.Corpus) segment.ContentsByID {
	cached := segment.ContentsByID{}
	for _, table := range corpus.Tables() {
		if contents, ok := c.contents.GetIfPresent(table.Info.ID); ok {
			cached[table.Info.ID] = contents
		}
	}
	return cached
}

// refresh returns the project with exactly these segments. It reads only the tables that have changed.
func (c *cache) refresh(ctx context.Context, reader SegmentReader, key projectKey, project cachedProject, segments []segment.Info) (cachedProject, error) {
	old := project.corpus.Tables()
	if slices.EqualFunc(old, segments, func(t segment.Table, i segment.Info) bool { return t.Info == i }) {
		return project, nil
	}
	known := map[segment.Info]segment.Table{}
	for _, table := range old {
		known[table.Info] = table
		if !slices.ContainsFunc(segments, func(i segment.Info) bool { return i.ID == table.Info.ID }) {
			c.contents.Invalidate(table.Info.ID)
		}
	}
	changed, err := reader.Tables(ctx, slices.DeleteFunc(slices.Clone(segments), func(i segment.Info) bool { return known[i].Entries != nil }))
	if err != nil {
		return project, err
	}
	for _, table := range changed {
		known[table.Info] = table
	}
	tables := make([]segment.Table, len(segments))
	for i, info := range segments {
		tables[i] = known[info]
	}
	project.corpus = project.corpus.Update(tables)
	c.projects.Set(key, project)
	return project, nil
}

// loadContents counts a search, and caches the contents of one more of the project's segments.
// Loading one at a time spreads the cost over several searches.
//
// It loads only into free room. If it evicted instead, a project too large for the cache
// would load a segment in every search.
func (c *cache) loadContents(ctx context.Context, reader SegmentReader, project cachedProject, cached segment.ContentsByID) error {
	tables := project.corpus.Tables()
	missing := slices.IndexFunc(tables, func(t segment.Table) bool { return cached.Of(&t.Info) == nil })
	if project.searches.Add(1) <= searchesBeforeLoading || missing < 0 || c.largeImports.Load() > 0 || !c.loading.TryLock() {
		return nil
	}
	defer c.loading.Unlock()
	info := tables[missing].Info
	c.contents.Invalidate(info.ID) // in case an outdated copy takes up the room
	if c.contents.WeightedSize()+uint64(info.ContentsBytes()) > maxContentsBytes {
		return nil
	}
	contents, err := reader.Contents(ctx, info)
	if err == nil {
		c.contents.Set(info.ID, contents)
	}
	return err
}

// suspendContents frees the contents' memory for a large import, until resume is called.
func (c *cache) suspendContents() (resume func()) {
	c.largeImports.Add(1)
	c.contents.InvalidateAll()
	return func() { c.largeImports.Add(-1) }
}
