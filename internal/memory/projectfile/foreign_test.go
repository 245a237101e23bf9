package projectfile_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory/projectfile"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func sample(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func importing(t *testing.T, api client.Client, file string, want projectfile.Counts, options ...projectfile.ImportOptions) {
	t.Helper()
	if got, err := projectfile.Import(t.Context(), api, strings.NewReader(file), append(options, projectfile.ImportOptions{})[0]); err != nil || got != want {
		t.Fatalf("got %+v (error %v), want %+v", got, err, want)
	}
}

// claims returns the project's claims by text, once it has seen that they are those wanted.
func claims(t *testing.T, api client.Client, want ...string) map[string]client.Claim {
	t.Helper()
	result, err := api.Lookup(t.Context(), client.LookupRequest{IncludeHistory: true, Limit: 100})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	byText := map[string]client.Claim{}
	for _, claim := range result.Data.Claims {
		got, byText[claim.Text] = append(got, fmt.Sprintf("%s, %s: %s", claim.Actor, claim.State, claim.Text)), claim
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("the claims are %q, want %q", got, want)
	}
	return byText
}

func TestTheMCPMemoryServersFileBecomesClaims(t *testing.T) {
	api, file := apptest.Start(t).Admin, sample(t, "memory.jsonl")
	importing(t, api, file, projectfile.Counts{Claims: 6})
	byText := claims(t, api,
		"mcp-memory, active: Billing_API (service)", "mcp-memory, active: Billing_API writes to Ledger", "mcp-memory, active: Billing_API writes to Queue",
		"mcp-memory, active: Billing_API: Listens on 8080", "mcp-memory, active: Billing_API: Runs in Zürich", "mcp-memory, active: Ledger (database)")
	if kept := byText["Ledger (database)"].Support[0].Excerpt; kept != `{"createdAt":"2026-01-05"}` {
		t.Errorf("of the entity's other members, %q is kept", kept)
	}

	forgotten := byText["Billing_API: Runs in Zürich"].ID
	apptest.Post[any](t, api, "/v1/remember", map[string]any{"action": "forget", "idempotency_key": "f", "id": forgotten, "reason": "no"})
	fromWindows, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(file, "\n", "\r\n\r\n"))
	importing(t, api, fromWindows, projectfile.Counts{Present: 6})
	importing(t, api, `{"entities": [{"name": "Ledger", "entityType": "database", "observations": ["Cut \ud83d", "Cut \ud83d", " "]}], "relations": []}`,
		projectfile.Counts{Claims: 1, Present: 1})
}

func TestMem0sMemoriesStayWithTheirUsers(t *testing.T) {
	instance := apptest.Start(t)
	third := `{"results": [{"id": "c", "memory": "Is left-handed", "user_id": "user-3"}], "relations": [{"source": "rex", "relationship": "is", "target": "dog"}]}`
	file := sample(t, "mem0.json") + third + `{"id": "d", "memory": "Builds take a minute", "agent_id": "ci"}`
	importing(t, instance.Admin, file, projectfile.Counts{Claims: 6, Personal: 5})
	importing(t, instance.Admin, file, projectfile.Counts{Present: 6, Personal: 5})
	const forAll = "mem0, active: ci: Builds take a minute"
	claims(t, instance.Admin, forAll)
	claims(t, instance.Agent(t, "default", "user-1"), forAll, "user-1, active: user-1 works on billing", "user-1, active: user-1: Prefers café meetings")
	claims(t, instance.Agent(t, "default", "user-3"), forAll, "user-3, active: rex is dog", "user-3, active: user-3: Is left-handed")
}

func TestMem0sMemoriesBecomeClaims(t *testing.T) {
	instance, shared := apptest.Start(t), projectfile.ImportOptions{Share: true}
	api := instance.Admin
	importing(t, api, sample(t, "mem0.json"), projectfile.Counts{Claims: 3}, shared)
	importing(t, api, sample(t, "mem0.json"), projectfile.Counts{Present: 3}, shared)
	first := claims(t, api, "mem0, active: user-1 works on billing", "mem0, active: user-1: Prefers café meetings",
		"mem0, expired: user-2: Is on call")["user-1: Prefers café meetings"]
	if !first.CreatedAt.Equal(time.Date(2026, 3, 1, 17, 0, 0, 123456000, time.UTC)) || !strings.Contains(first.Support[0].Excerpt, `{"ticket":12345678901234567890}`) {
		t.Errorf("the memory's time or metadata is lost: %+v", first)
	}
	importing(t, api, `[{"id": "a", "memory": "From a list", "metadata": {"long": "`+strings.Repeat("é", 9000)+`"}}]`, projectfile.Counts{Claims: 1})
	importing(t, api, `{"count": 2, "next": "page 2", "results": [{"id": "b", "memory": "From a page", "created_at": "2026-03-01 09:00:00-0800"}]}`, projectfile.Counts{Claims: 1, MorePages: true})

	api = instance.Agent(t, "openmemory", "admin", scope.AllRoles()...)
	importing(t, api, `{"user": {"id": "u", "user_id": "user-1"}, "apps": [{"id": "p", "name": "editor"}], "categories": [{"id": "c", "name": "work"}],
		"export_meta": {"version": "1"}, "memories": [
		{"id": "1", "user_id": "u", "app_id": "p", "content": "Uses tabs", "state": "active", "category_ids": ["c"]},
		{"id": "2", "user_id": "u", "content": "Used spaces", "state": "archived"},
		{"id": "3", "user_id": "u", "content": "Regretted", "state": "deleted"}]}`, projectfile.Counts{Claims: 2, Deleted: 1}, shared)
	kept := claims(t, api, "mem0, active: user-1: Uses tabs", "mem0, retracted: user-1: Used spaces")["user-1: Uses tabs"].Support[0].Excerpt
	if !strings.Contains(kept, `"app":"editor"`) || !strings.Contains(kept, `"categories":["work"]`) {
		t.Errorf("of the memory's app and categories, %s is kept", kept)
	}
}

func TestAnotherProgramsFileIsCheckedBeforeAnyOfItIsWritten(t *testing.T) {
	api, good := apptest.Start(t).Admin, sample(t, "memory.jsonl")
	for want, file := range map[string]string{
		"line 5 is not valid JSON":                good + `{"type":"entity","name":"Cut`,
		"line 5: to is missing":                   good + `{"type":"relation","from":"a","relationType":"b"}`,
		"line 5: observations must be a list":     good + `{"type":"entity","name":"a","observations":"b"}`,
		"line 5: an export starts with":           good + `{"type":"mystery"}`,
		"line 5: observation 1: as a claim":       good + `{"type":"entity","name":"a","observations":["` + strings.Repeat("long ", 30000) + `"]}`,
		"line 1 is not UTF-8":                     strings.Replace(good, "ü", "\xfc", 1),
		`results 2: updated_at is "02/03/2026"`:   strings.Replace(sample(t, "mem0.json"), "2026-03-02T10:00:00Z", "02/03/2026", 1),
		"entry 1: memory must be text":            `[{"memory": 5}]`,
		"unpack it, and import the memories.json": "PK\x03\x04",
		"results 1: it is neither a memory":       `{"results": [{"id": "a"}]}`,
		"nothing shows which user's":              strings.Replace(sample(t, "mem0.json"), `"source": "user-1"`, `"source": "rex"`, 1),
		"its subject holds what looks like":       good + `{"type":"entity","name":"ghp_` + strings.Repeat("q7Zp", 9) + `","entityType":"token"}`,
		"the file is empty":                       "\n",
	} {
		if _, err := projectfile.Import(t.Context(), api, strings.NewReader(file), projectfile.ImportOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	claims(t, api)
}
