package memory_test

import (
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// fields is a request as a client would write it.
type fields map[string]any

func (f fields) with(more ...fields) fields {
	merged := maps.Clone(f)
	for _, extra := range more {
		maps.Copy(merged, extra)
	}
	return merged
}

var (
	denied  = fields{"polarity": -1}
	private = fields{"scope": fields{"privacy_tier": "t0_private"}}
)

func claimOf(subject, predicate string, value any, more ...fields) fields {
	return write("record", fields{
		"kind": "fact", "text": fmt.Sprintf("The %s %s is %v.", subject, predicate, value),
		"subject": subject, "predicate": predicate, "value": value,
	}).with(more...)
}

func write(action string, arguments fields) fields {
	return fields{"action": action, "idempotency_key": uuid.NewString()}.with(arguments)
}

// agent is a client whose calls fail the test unless they succeed.
type agent struct {
	*testing.T
	api client.Client
}

func join(t *testing.T, instance *apptest.Instance, project, name string, roles ...scope.Role) agent {
	return agent{t, instance.Agent(t, project, name, roles...)}
}

// pair returns a reviewer, and a colleague who can only read and write.
func pair(t *testing.T) (instance *apptest.Instance, ada, ben agent) {
	instance = apptest.Start(t)
	return instance, join(t, instance, "fleet", "agent-a"), join(t, instance, "fleet", "agent-b", scope.Read, scope.Write)
}

func (a agent) remember(request fields) memory.Result {
	a.Helper()
	return apptest.Post[memory.Result](a, a.api, "/v1/remember", request)
}

func (a agent) record(subject, predicate string, value any, more ...fields) memory.ID {
	a.Helper()
	return a.remember(claimOf(subject, predicate, value, more...)).Data.Claim.ID
}

func (a agent) change(action string, id memory.ID) memory.Result {
	a.Helper()
	return a.remember(write(action, fields{"id": id, "reason": "asked to " + action}))
}

func resolution(conflict memory.ID, keep ...memory.ID) fields {
	return write("resolve", fields{"conflict_id": conflict, "keep": keep, "reason": "checked"})
}

func (a agent) refused(status int, request fields) client.Problem {
	a.Helper()
	return apptest.Refused(a, status, a.api, http.MethodPost, "/v1/remember", request)
}

func (a agent) recall(action string, arguments ...fields) memory.Result {
	a.Helper()
	return apptest.Post[memory.Result](a, a.api, "/v1/recall", fields{"action": action}.with(arguments...))
}

func (a agent) claim(id memory.ID, more ...fields) *memory.Claim {
	a.Helper()
	return a.recall("get", fields{"kind": "claim", "id": id}.with(more...)).Data.Claim
}

func (a agent) states(ids ...memory.ID) (states []memory.State) {
	a.Helper()
	for _, id := range ids {
		states = append(states, a.claim(id).State)
	}
	return states
}

func (a agent) conflicts(more ...fields) []memory.Conflict {
	a.Helper()
	return a.recall("conflicts", fields{"limit": 100}.with(more...)).Data.Conflicts
}

// conflict returns the one open conflict that there must be.
func (a agent) conflict() memory.Conflict {
	a.Helper()
	open := a.conflicts()
	if len(open) != 1 {
		a.Fatalf("got %d open conflicts, want 1", len(open))
	}
	return open[0]
}

func (a agent) found(query string, more ...fields) (ids []memory.ID) {
	a.Helper()
	for _, hit := range a.recall("search", fields{"query": query, "kind": "claim"}.with(more...)).Data.Hits {
		ids = append(ids, hit.Claim.ID)
	}
	return ids
}

// ingest stores a chunk, and returns a citation of it.
func (a agent) ingest(sourceID, text string) memory.Citation {
	a.Helper()
	record := chunk.Record{Source: "markdown", SourceID: sourceID, SourceConfigID: chunk.DefaultSourceConfigID, Text: text}
	apptest.Post[fields](a, a.api, "/v1/ingest", record)
	return memory.Citation{SourceConfigID: record.SourceConfigID, Source: record.Source, SourceID: sourceID, ChunkID: record.ID(), ContentSHA256: chunk.HashText(text)}
}

// setRules changes the tenant's memory rules.
func setRules(t *testing.T, instance *apptest.Instance, rules fields) {
	t.Helper()
	apptest.Post[fields](t, instance.Admin, "/v1/rulebook", fields{"memory": rules})
}

func memberIDs(conflict memory.Conflict) []memory.ID { return sorted(claimIDs(conflict.Members)...) }

func claimIDs(claims []memory.Claim) (ids []memory.ID) {
	for _, claim := range claims {
		ids = append(ids, claim.ID)
	}
	return ids
}

func sorted(ids ...memory.ID) []memory.ID { return slices.Sorted(slices.Values(ids)) }

func warnings(result memory.Result) (codes []string) {
	for _, warning := range result.Warnings {
		codes = append(codes, warning.Code)
	}
	return codes
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	encoded, err := wire.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// are compares a list with its wanted elements, whether an empty one is nil or not.
func are[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func together(count int, work func(i int)) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { work(i) })
	}
	group.Wait()
}
