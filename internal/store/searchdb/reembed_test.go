package searchdb_test

import (
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/store"
)

func (p process) reembed() search.Reembedding {
	p.t.Helper()
	step, err := p.service.Reembed(p.t.Context(), p.caller)
	p.must(err)
	return step
}

func (p process) expectMismatch() {
	p.t.Helper()
	_, searching := p.service.Search(p.t.Context(), p.caller, search.Query{Text: "car", Limit: 1})
	_, ingesting := p.service.Ingest(p.t.Context(), p.caller, []chunk.Record{note("late", "car")})
	recording := p.transact(func(tx *store.Tx) error { return p.put(tx, search.Claim{ID: 99}, "car") })
	for _, err := range []error{searching, ingesting, recording} {
		if !fault.Is(err, "model_mismatch") || !strings.Contains(err.Error(), "fleetline reembed") {
			p.t.Errorf("got %v, want a mismatch with its remedy", err)
		}
	}
}

func TestAnotherModelFailsClosed(t *testing.T) {
	p := start(t, hash)
	p.in("chunks").ingest(note("a", "car"))
	p.in("claims").record(search.Claim{ID: 1}, "car", 1)
	other := p.another(thesaurus)
	other.in("chunks").expectMismatch()
	other.in("claims").expectMismatch()
	other.in("new").ingest(note("a", "car"))
}

func TestReembeddingResumesAndStaysSearchable(t *testing.T) {
	old := start(t, hash)
	old.ingest(note("a", "car"))
	old.record(search.Claim{ID: 1}, "car", 1)

	current := old.another(thesaurus)
	if step := current.reembed(); step.Reembedded != 1 || step.Pending != 1 || step.Done {
		t.Fatalf("the first step is %+v", step)
	}
	current.ingest(note("c", "car"))
	for _, server := range []process{old, current} {
		server.expect(search.Query{Text: "car"}, "a", "c", "claim/1")
	}
	// Each server compares only the vectors of its own model.
	old.expect(search.Query{Text: "car", Lane: rank.Dense}, "claim/1")
	current.expect(search.Query{Text: "automobile"}, "a", "c")
	if warnings := current.search(search.Query{Text: "car"}).Warnings; len(warnings) != 1 {
		t.Errorf("the warnings are %v", warnings)
	}

	restarted := old.another(thesaurus)
	if step := restarted.reembed(); step.Reembedded != 1 || step.Pending != 0 || !restarted.reembed().Done {
		t.Fatalf("the second step is %+v", step)
	}
	current.expect(search.Query{Text: "automobile"}, "a", "c", "claim/1")
	old.expectMismatch()

	events := old.count("outbox")
	if !current.reembed().Done || old.count("outbox") != events || current.search(search.Query{Text: "car"}).Warnings != nil {
		t.Error("a finished move did not stay finished")
	}
}
