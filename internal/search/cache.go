package search

import (
	"context"
	"slices"
	"sync"

	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/segment"
)

// maxCachedEntries keeps the cache near 65 MB. One project that is larger still is kept alone.
const maxCachedEntries = 500_000

type projectKey struct{ tenant, project string }

// corpusCache keeps projects' segment tables. Other processes change them too, so every search
// reads the segments' revisions from the database, and uses only the tables that match.
type corpusCache struct {
	mu      sync.Mutex
	corpora map[projectKey]*rank.Corpus
}

// corpus returns the corpus made of exactly these segments, reading the tables that it lacks.
func (c *corpusCache) corpus(ctx context.Context, reader Reader, key projectKey, segments []segment.Info) (*rank.Corpus, error) {
	if len(segments) == 0 {
		return rank.NewCorpus(nil), nil
	}
	held := map[segment.Info]segment.Table{}
	if cached := c.get(key); cached != nil {
		if slices.EqualFunc(cached.Tables(), segments, func(t segment.Table, i segment.Info) bool { return t.Info == i }) {
			return cached, nil
		}
		for _, table := range cached.Tables() {
			held[table.Info] = table
		}
	}

	missing := slices.DeleteFunc(slices.Clone(segments), func(i segment.Info) bool { return held[i].Entries != nil })
	fresh, err := reader.Tables(ctx, missing)
	if err != nil {
		return nil, err
	}
	for _, table := range fresh {
		held[table.Info] = table
	}
	tables := make([]segment.Table, len(segments))
	for i, info := range segments {
		tables[i] = held[info]
	}
	corpus := rank.NewCorpus(tables)
	c.put(key, corpus)
	return corpus, nil
}

func (c *corpusCache) get(key projectKey) *rank.Corpus {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.corpora[key]
}

// put makes room by dropping other projects at random.
func (c *corpusCache) put(key projectKey, corpus *rank.Corpus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept, entries := map[projectKey]*rank.Corpus{key: corpus}, corpus.Size()
	for otherKey, other := range c.corpora {
		if otherKey != key && entries+other.Size() <= maxCachedEntries {
			kept[otherKey] = other
			entries += other.Size()
		}
	}
	c.corpora = kept
}
