package searchdb_test

import (
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/search"
)

func TestFiltersApplyBeforeTheLimit(t *testing.T) {
	ann := start(t, thesaurus)
	bob, lastYear := ann.as("bob"), noon.AddDate(-1, 0, 0)
	ann.ingest(notes("car %d", 200)...)
	ann.record(search.Claim{ID: 10, RecordedAt: noon}, "car", 60)
	old := note("old_%/a.md", "there is a red car in this longer text")
	old.Time, old.Facets, old.Extra = &lastYear, map[string][]string{"team": {"air", "ops"}, "lang": {"en"}}, wire.Raw(`{"n":1e999999}`)
	bob.ingest(old)
	bob.record(search.Claim{ID: 1, RecordedAt: lastYear}, "there is a red car in this longer text", 1)

	for _, text := range bothLanes {
		filtered := func(filter search.Filter, want ...string) {
			t.Helper()
			ann.expect(search.Query{Text: text, Filter: filter}, want...)
		}
		filtered(search.Filter{Since: lastYear, Until: noon}, old.SourceID, "claim/1")
		filtered(search.Filter{Agent: "bob"}, old.SourceID, "claim/1")
		filtered(search.Filter{Agent: "bob", Since: lastYear.Add(time.Second)})
		filtered(search.Filter{Facets: map[string][]string{"team": {"ops", "sales"}}}, old.SourceID)
		filtered(search.Filter{Facets: map[string][]string{"team": {"ops"}, "lang": {"de"}}})
		filtered(search.Filter{SourceIDPrefix: "old_%"}, old.SourceID)
		filtered(search.Filter{SourceIDPrefix: "%"})
		filtered(search.Filter{ClaimKind: "decision"})
		ann.expect(search.Query{Text: text, Filter: search.Filter{Agent: "bob"}, ExcludeClaims: []int64{1}}, old.SourceID)
		ann.expect(search.Query{Text: text, AsOf: noon.Add(-time.Microsecond)}, old.SourceID, "claim/1")
	}
	ann.expect(search.Query{Text: "what happened last year?"}, old.SourceID, "claim/1")
}

func TestRerankingWithoutARerankerWarnsAndStillAnswers(t *testing.T) {
	p := start(t, hash)
	p.ingest(notes("car %d", 30)...)
	found := p.search(search.Query{Text: "car", Limit: 3, Rerank: true})
	if len(found.Hits) != 3 || found.Diagnostics.Reranked || len(found.Warnings) != 1 || found.Warnings[0].Code != "rerank_unavailable" {
		t.Errorf("got %+v", found)
	}
}
