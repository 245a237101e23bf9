package searchdb_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

func TestAChunkReadsBackAsItWasGiven(t *testing.T) {
	p := start(t, hash)
	record := note("a'); --", "  It's 100% \"text\";\n{}\\ ")
	record.ChunkIndex = 1<<32 - 1
	record.Metadata = chunk.Metadata{
		Time: &noon, Role: "usage", Links: chunk.Links{FilePath: "docs/a.md"},
		Facets: map[string][]string{"lang": {"en"}}, Extra: wire.Raw(`{"n":12345678901234567890}`),
	}
	p.ingest(record)

	page, err := p.service.List(t.Context(), p.caller, search.Listing{Limit: 1})
	if err != nil || page.Cursor != "" || !reflect.DeepEqual(page.Chunks[0].Record, record) {
		t.Errorf("listed %+v, %v", page, err)
	}
	got, err := p.service.Chunk(t.Context(), p.caller, record.ID())
	p.must(err)
	if got.SHA256 != chunk.HashText(record.Text) || got.Facets["project"][0] != "one" || got.Facets["agent"][0] != "ann" {
		t.Errorf("got %+v", got)
	}
	if hit := p.search(search.Query{Text: "text"}).Hits[0]; hit.Links.FilePath != "docs/a.md" || string(hit.Extra) != string(record.Extra) {
		t.Errorf("the hit is %+v", hit)
	}
}

func TestATextWithNoKnownTokenIsKeptBetweenItsNeighbours(t *testing.T) {
	p := start(t, hash)
	records := []chunk.Record{note("a", "alpha"), note("b", "🦀🦀"), note("c", "beta"), note("d", "?!")}
	p.ingest(records...)
	for _, record := range records {
		if got, err := p.service.Chunk(t.Context(), p.caller, record.ID()); err != nil || got.Text != record.Text {
			t.Errorf("%q reads back as %+v, %v", record.Text, got, err)
		}
	}
	p.expect(search.Query{Text: "🦀"}, "b")
	p.expect(search.Query{Text: "beta"}, "c")
}

func TestMetadataCannotMoveAChunkToAnotherProject(t *testing.T) {
	p := start(t, hash)
	record := note("a", "kumquat")
	record.Extra = wire.Raw(`{"project":"two","tenant":"other"}`)
	p.ingest(record)
	p.expect(search.Query{Text: "kumquat"}, "a")

	otherTenant := p
	otherTenant.caller.Tenant = "other"
	for _, stranger := range []process{p.in("two"), otherTenant} {
		stranger.expect(search.Query{Text: "kumquat"})
		got, err := p.service.Chunk(t.Context(), stranger.caller, record.ID())
		p.must(err)
		removed, err := p.service.Remove(t.Context(), stranger.caller, search.Removal{ChunkIDs: []string{record.ID()}})
		if err != nil || got != nil || removed.Removed != 0 {
			t.Errorf("%+v read %v and removed %d: %v", stranger.caller, got, removed.Removed, err)
		}
	}
}

func TestRepeatingAnImportWritesNothing(t *testing.T) {
	p := start(t, hash)
	records := notes("note %d", 3)
	p.ingest(records...)
	if again := p.ingest(records...); again.Upserted != 3 || again.Unchanged != 3 || p.count("outbox") != 1 {
		t.Errorf("got %+v and %d events", again, p.count("outbox"))
	}
	records[0].Role = "usage"
	if changed := p.ingest(records...); changed.Unchanged != 2 || p.count("outbox") != 2 || p.count("chunks") != 3 {
		t.Errorf("after a change of metadata: %+v", changed)
	}
}

func TestTwoProcessesAlwaysFindExactlyWhatIsStored(t *testing.T) {
	first := start(t, hash)
	processes := []process{first, first.another(hash)}
	random := rand.New(rand.NewPCG(5, 6))
	fruits := []string{"apple", "banana", "cherry"}
	stored := map[string]string{}
	for range 40 {
		writer, removing := processes[random.IntN(2)], random.IntN(3) == 0
		var records []chunk.Record
		var removal search.Removal
		for range 1 + random.IntN(12) {
			record := note(fmt.Sprint(random.IntN(30)), fruits[random.IntN(len(fruits))])
			records, removal.ChunkIDs = append(records, record), append(removal.ChunkIDs, record.ID())
			if stored[record.SourceID] = record.Text; removing {
				delete(stored, record.SourceID)
			}
		}
		if removing {
			_, err := writer.service.Remove(t.Context(), writer.caller, removal)
			writer.must(err)
		} else {
			writer.ingest(records...)
		}

		fruit := fruits[random.IntN(len(fruits))]
		var want []string
		for sourceID, text := range stored {
			if text == fruit {
				want = append(want, sourceID)
			}
		}
		for _, reader := range processes {
			reader.expect(search.Query{Text: fruit, Limit: search.MaxLimit}, want...)
		}
	}
	if segments, blocks := first.count("search_segments"), first.count("search_blocks"); segments > 5 || blocks > segments {
		t.Errorf("%d segments and %d blocks are left", segments, blocks)
	}
}

func TestConcurrentImportsAllLand(t *testing.T) {
	p := start(t, hash)
	var want []string
	var imports errgroup.Group
	for i := range 12 {
		own := note(fmt.Sprint(i), "plum")
		want = append(want, own.SourceID)
		imports.Go(func() error {
			_, err := p.another(hash).service.Ingest(t.Context(), p.caller, []chunk.Record{own, note("shared", fmt.Sprint("plum ", i))}, search.ImportOptions{})
			return err
		})
	}
	p.must(imports.Wait())
	p.expect(search.Query{Text: "plum", Limit: search.MaxLimit}, append(want, "shared")...)
}

func TestListingPagesThroughOneCollection(t *testing.T) {
	p := start(t, hash)
	records := notes("note %d", 9)
	var want, got []string
	for i := 0; i < len(records); i += 2 {
		records[i].SourceConfigID = "folder"
		want = append(want, records[i].ID())
	}
	p.ingest(records...)
	listing := search.Listing{SourceConfigID: "folder", Limit: 2}
	for more := true; more; more = listing.After != "" {
		page, err := p.service.ListCoordinates(t.Context(), p.caller, listing)
		p.must(err)
		for _, at := range page.Chunks {
			got = append(got, at.ChunkID)
		}
		listing.After = page.Cursor
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

func TestABadQueryIsRefusedByField(t *testing.T) {
	p := start(t, hash)
	for detail, query := range map[string]search.Query{
		"query is required, and must not be blank":                   {Text: " ", Limit: 1},
		"query contains a NUL character":                             {Text: "a\x00", Limit: 1},
		"limit must be from 1 to 100":                                {Text: "a", Limit: 101},
		"lane must be lexical or dense; leave it out to use both":    {Text: "a", Limit: 1, Lane: "sparse"},
		"max_per_source_id must not be negative; 0 is no cap":        {Text: "a", Limit: 1, MaxPerSourceID: -1},
		"min_score must not be negative; scores lie between 0 and 1": {Text: "a", Limit: 1, MinScore: -1},
	} {
		if _, err := p.service.Search(t.Context(), p.caller, query); !fault.Is(err, "invalid_input") || err.Error() != detail {
			t.Errorf("%+v: got %v", query, err)
		}
	}
}
