package search

import (
	"context"
	"testing"

	"github.com/fleetline/fleetline/internal/search/segment"
	"github.com/fleetline/fleetline/model"
)

// blankSegments gives each segment one entry, and contents of its stated size. It counts the loads.
type blankSegments struct {
	SegmentReader
	loads int
}

func (*blankSegments) Tables(_ context.Context, infos []segment.Info) (tables []segment.Table, _ error) {
	for _, info := range infos {
		tables = append(tables, segment.Table{Info: info, Entries: make([]segment.Entry, 1)})
	}
	return tables, nil
}

func (b *blankSegments) Contents(_ context.Context, of segment.Info) (*segment.Contents, error) {
	b.loads++
	return segment.NewContents(of, nil), nil
}

func TestCachedContentsKeepToTheirBudgetAndAreLoadedOnce(t *testing.T) {
	c, reader := newCache(), new(blankSegments)
	segments := map[string][]segment.Info{}
	for id := range int64(6) {
		quarter := segment.Info{ID: id, Live: maxContentsBytes / 4 / model.Dimensions}
		segments["first"] = append(segments["first"], quarter)
		quarter.ID += 10
		segments["second"] = append(segments["second"], quarter)
	}
	expectCached := func(name string, searches, want int) {
		t.Helper()
		key := projectKey{project: name}
		for range searches {
			project, err := c.refresh(t.Context(), reader, key, c.project(key), segments[name])
			if err != nil || c.loadContents(t.Context(), reader, project, c.contentsOf(project.corpus)) != nil {
				t.Fatal("a search failed")
			}
		}
		if got := len(c.contentsOf(c.project(key).corpus)); got != want {
			t.Errorf("%s has %d segments cached, want %d", name, got, want)
		}
	}

	expectCached("first", searchesBeforeLoading, 0)
	expectCached("first", 1, 1)
	expectCached("first", 10, 4)
	expectCached("second", 10, 0)
	if reader.loads != 4 {
		t.Errorf("4 segments took %d loads", reader.loads)
	}
	segments["first"] = segments["first"][:1]
	expectCached("first", 1, 1)
	expectCached("second", 10, 3)
	resume := c.suspendContents()
	expectCached("second", 10, 0)
	resume()
	expectCached("second", 10, 4)
}
