package searchdb_test

import (
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/rank"
	"github.com/fleetline/fleetline/internal/search/rank/ranktest"
)

// otherModel would find "car" for "red" if its vectors were ever compared with the thesaurus's.
type otherModel struct{ ranktest.Thesaurus }

func (otherModel) Identity() string { return "other" }

var other = otherModel{ranktest.Thesaurus{"car": "crimson", "lorry": "crimson", "red": "vehicle"}}

func (p process) reembed() search.Reembedding {
	p.t.Helper()
	step, err := p.service.Reembed(p.t.Context(), p.caller)
	p.must(err)
	return step
}

// expectStatus checks what status and a search both say of the project.
func (p process) expectStatus(model string, pending int, warnings ...string) {
	p.t.Helper()
	status, err := p.service.Status(p.t.Context(), p.caller)
	p.must(err)
	found := p.search(search.Query{Text: "car"})
	var codes []string
	for _, warning := range status.Warnings {
		codes = append(codes, warning.Code)
	}
	if status.EmbeddingModel != model || status.Pending != pending || !slices.Equal(codes, warnings) {
		p.t.Errorf("the status is %+v, want %s with %d pending and %v", status, model, pending, warnings)
	}
	if found.Diagnostics.EmbeddingModel != model || found.Diagnostics.PendingVectors != pending || !slices.Equal(found.Warnings, status.Warnings) {
		p.t.Errorf("a search says %+v and %v, and the status %+v", found.Diagnostics, found.Warnings, status)
	}
}

func (p process) health() search.Health {
	p.t.Helper()
	health, err := p.service.Health(p.t.Context())
	p.must(err)
	return health
}

func TestAProjectOnTheHashEmbedderMovesByItself(t *testing.T) {
	old := start(t, hash)
	for _, name := range []string{"one", "idle", "claims"} {
		old.in(name).ingest(note("a", "car"))
		old.in(name).record(search.Claim{ID: 1, PrivateTo: "ann"}, "car", 1)
	}
	current := old.another(newSlow(thesaurus))
	current.expectStatus("thesaurus", 2, "reembed_in_progress")
	current.expect(search.Query{Text: "car", Lane: rank.Dense})
	current.ingest(note("b", "red car"))
	current.in("claims").record(search.Claim{ID: 2}, "car", 1)
	current.expect(search.Query{Text: "car"}, "a", "b", "claim/1")

	// A start with no network in the middle of the move must not turn it back.
	old.catchUp()
	old.expectStatus("thesaurus", 3, "model_unavailable")
	old.in("claims").expectStatus("thesaurus", 2, "model_unavailable")

	if pending := current.health().ProjectsPending; pending != 3 {
		t.Errorf("%d projects are pending", pending)
	}
	current.catchUp()
	current.expectStatus("thesaurus", 0)
	current.expect(search.Query{Text: "automobile"}, "a", "b", "claim/1")
	current.in("idle").expect(search.Query{Text: "automobile"}, "a", "claim/1")
	events := old.count("outbox")
	if !current.reembed().Done || old.count("outbox") != events || current.health().ProjectsPending != 0 {
		t.Error("a finished move did not stay finished")
	}
}

func TestAProjectKeepsARealModelUntilItsOwnerAsks(t *testing.T) {
	old := start(t, thesaurus)
	old.ingest(note("a", "car"))
	old.record(search.Claim{ID: 1}, "car", 1)

	current := old.another(other, thesaurus)
	current.catchUp()
	current.ingest(note("b", "a car"))
	current.record(search.Claim{ID: 2}, "car", 1)
	current.expectStatus("thesaurus", 0)
	current.expect(search.Query{Text: "automobile"}, "a", "b", "claim/1", "claim/2")
	current.in("new").ingest(note("a", "car"))
	current.in("new").expectStatus("other", 0)

	if step := current.reembed(); step.Reembedded != 2 || step.Pending != 2 || step.Done {
		t.Fatalf("the first step is %+v", step)
	}
	current.expectStatus("other", 2, "reembed_in_progress")
	current.expect(search.Query{Text: "lorry"}, "claim/1", "claim/2")
	current.expect(search.Query{Text: "red"})
	old.expect(search.Query{Text: "car"}, "a", "b", "claim/1", "claim/2")

	old.another(other).catchUp()
	current.expectStatus("other", 0)
	current.expect(search.Query{Text: "lorry"}, "a", "b", "claim/1", "claim/2")
}

func TestAServerWithoutAProjectsModelNeitherLocksNorDamagesIt(t *testing.T) {
	online := start(t, thesaurus)
	online.ingest(note("a", "car"))

	offline := online.another(hash)
	offline.ingest(note("b", "red car"))
	offline.record(search.Claim{ID: 1}, "car", 1)
	offline.catchUp()
	offline.expect(search.Query{Text: "car"}, "a", "b", "claim/1")
	offline.expectStatus("thesaurus", 2, "model_unavailable")
	if _, err := offline.service.Reembed(t.Context(), offline.caller); !fault.Is(err, "model_unavailable") {
		t.Errorf("a move to the hash embedder gave %v", err)
	}
	if health := offline.health(); !slices.Equal(health.UnavailableModels, []string{"thesaurus"}) {
		t.Errorf("the health is %+v", health)
	}

	online.expect(search.Query{Text: "automobile"}, "a")
	online.catchUp()
	online.expect(search.Query{Text: "automobile"}, "a", "b", "claim/1")
}
