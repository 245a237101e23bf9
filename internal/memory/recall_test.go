package memory_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestTheEnvelope(t *testing.T) {
	instance, ada, _ := pair(t)
	ada.record("api", "port", 8080)
	data := func(request fields) string {
		return string(apptest.Post[map[string]wire.Raw](t, ada.api, "/v1/recall", request)["data"])
	}
	equal(t, "an absent chunk", data(fields{"action": "get", "id": "missing"}), `{"chunk":null}`)
	equal(t, "an absent claim", data(fields{"action": "get", "kind": "assertion", "id": "5"}), `{"claim":null}`)
	equal(t, "no hits", data(fields{"action": "search", "query": "zzyzx"}), `{"hits":[]}`)
	equal(t, "no conflicts", data(fields{"action": "conflicts"}), `{"conflicts":[]}`)

	for want, result := range map[string]memory.Result{
		"partial":       ada.recall("search", fields{"query": "api"}),
		"complete":      ada.recall("search", fields{"query": "api", "kind": "claim"}),
		"not_evaluated": ada.recall("status"),
	} {
		equal(t, "coverage", []any{result.Coverage.Status, result.Coverage.Complete}, []any{want, want == "complete"})
		equal(t, "the model named", result.Diagnostics.EmbeddingModel, instance.Parts.Embedder.Identity())
	}

	for _, detector := range []memory.Detector{memory.DetectorV1, memory.DetectorV2} {
		setRules(t, instance, fields{"detector": detector})
		equal(t, "a search's detector", ada.recall("search", fields{"query": "api"}).Coverage.Detector, detector)
	}

	status := ada.recall("status").Data.Status
	equal(t, "counts", status.Counts, memory.Counts{CurrentClaims: 1})
	if strings.Contains(asJSON(t, status.Database), "false") {
		t.Errorf("status reports something missing: %+v", status.Database)
	}
	dbtest.Exec(t, instance.Database.Admin(t), `DROP INDEX conflict_members_by_claim`)
	equal(t, "a dropped index", ada.recall("status").Data.Database.ConflictMembershipIndex, false)
}

func TestBadReadsNameTheField(t *testing.T) {
	_, ada, _ := pair(t)
	for field, request := range map[string]fields{
		"action":  {"action": "surface"},
		"query":   {"action": "search", "query": " "},
		"limit":   {"action": "conflicts", "limit": 0},
		"kind":    {"action": "search", "query": "a", "kind": "conflict"},
		"intent":  {"action": "search", "query": "a", "intent": "other"},
		"source":  {"action": "search", "query": "a", "kind": "claim", "source": "code"},
		"subject": {"action": "search", "query": "a", "subject": "api"},
		"id":      {"action": "get", "kind": "claim", "id": 1.5},
		"cursor":  {"action": "lookup", "cursor": "nonsense"},
		"tenant":  {"action": "status", "tenant": "other"},
	} {
		problem := apptest.Refused(t, http.StatusUnprocessableEntity, ada.api, http.MethodPost, "/v1/recall", request)
		if !strings.HasPrefix(problem.Detail, field+" ") {
			t.Errorf("got %q, want an error about %s", problem.Detail, field)
		}
	}
}

func TestAConflictAttachesThroughSupportUntilTheChunkChanges(t *testing.T) {
	instance, ada, ben := pair(t)
	citation := ada.ingest("network.md", "Traffic enters through the gateway.")
	citing := ada.record("api", "port", 8080, fields{"support": []memory.Citation{citation}})
	ben.record("api", "port", 9090)
	search := fields{"query": "gateway traffic", "source": "markdown"}

	retrieval := ben.recall("search", search).Diagnostics.Retrieval
	are(t, "supporting chunks", retrieval.SupportingChunkIDs, citation.ChunkID)
	equal(t, "matches", retrieval.ConflictMatches, []memory.ConflictMatch{{
		ConflictID: ada.conflict().ID, BestFusedHitRank: 1, DirectClaimIDs: []memory.ID{},
		SourceSupport: []memory.SourceSupport{{ClaimID: citing, ChunkID: citation.ChunkID, FusedHitRank: 1}},
	}})
	equal(t, "support", ada.claim(citing).Support[0].State, memory.SupportCurrent)

	before := instance.Now()
	ada.ingest("network.md", "Traffic no longer enters through the gateway.")
	if at := ada.claim(citing).Support[0].InvalidatedAt; at == nil || at.Before(before) || at.After(instance.Now()) {
		t.Errorf("invalidated_at is %v, want the time of the change", at)
	}
	equal(t, "support before the change", ada.claim(citing, fields{"as_of": before}).Support[0].State, memory.SupportCurrent)
	after := ben.recall("search", search)
	equal(t, "hits and conflicts after the change", []int{len(after.Data.Hits), len(after.Conflicts)}, []int{1, 0})
	equal(t, "support after the change", ada.claim(citing).Support[0].State, memory.SupportStale)
	are(t, "warnings", warnings(ben.recall("search", fields{"query": "8080", "kind": "claim"})), "stale_support")
}

func TestNamesAreTrimmed(t *testing.T) {
	_, ada, _ := pair(t)
	padded := fields{"scope": fields{"privacy_tier": " t1_project "}}
	id := ada.record("api", "port", 8080, padded, fields{"kind": " fact ", "origin": " operator_asserted "})
	result := ada.recall(" search ", padded, fields{"query": "api", "kind": " claim ", "intent": " general ", "lane": " lexical "})
	equal(t, "the action", result.Action, "search")
	equal(t, "the claim", result.Data.Hits[0].Claim.ID, id)
}

// pages follows a list's cursor to its end, and names what each page held.
func (a agent) pages(action string, request fields) (names []string, count int) {
	a.Helper()
	for cursor := ""; count == 0 || cursor != ""; count++ {
		data := a.recall(action, request, fields{"cursor": cursor}).Data
		for _, hit := range data.Hits {
			names = append(names, hit.ChunkID)
		}
		for _, claim := range data.Claims {
			names = append(names, claim.ID.String())
		}
		for _, conflict := range data.Conflicts {
			names = append(names, conflict.ID.String())
		}
		for _, event := range data.Events {
			names = append(names, event.EventID.String())
		}
		cursor = data.Cursor
	}
	return names, count
}

func TestEveryListHasACursor(t *testing.T) {
	_, ada, _ := pair(t)
	for i := range 14 {
		ada.record("api", fmt.Sprint("setting ", i/2), i)
	}
	for action, request := range map[string]fields{
		"search": {"query": "api setting"}, "lookup": {"subject": "api"}, "conflicts": {}, "history": {"subject": "api"},
	} {
		whole, _ := ada.pages(action, request.with(fields{"limit": 100}))
		paged, pages := ada.pages(action, request.with(fields{"limit": 3}))
		if action == "search" {
			slices.Sort(whole)
			slices.Sort(paged)
		}
		are(t, action, paged, whole...)
		equal(t, action+" has several pages", pages >= 3, true)
	}
}

func TestAPageThatWouldBeTooLargeComesInParts(t *testing.T) {
	_, ada, _ := pair(t)
	for i := range 10 {
		ada.record("blob", fmt.Sprint("part ", i), strings.Repeat("v ", 45_000), fields{"text": "A large value."})
	}
	names, pages := ada.pages("lookup", fields{"subject": "blob"})
	equal(t, "claims and pages", []int{len(names), pages}, []int{10, 2})
}
