package ingest_test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/search/ingest"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func must[T any](value T, err error) T { return ingest.Must(value, err) }

func storedSourceIDs(t *testing.T, agent client.Client) (ids []string) {
	t.Helper()
	page := apptest.Get[struct {
		Chunks []chunk.Coordinates `json:"chunks"`
	}](t, agent, "/v1/chunks")
	for _, stored := range page.Chunks {
		ids = append(ids, stored.SourceID)
	}
	slices.Sort(ids)
	return ids
}

func TestSyncingAgainRemovesOnlyWhatIsStale(t *testing.T) {
	agent := apptest.Start(t).Agent(t, "fleet", "importer", scope.Ingest)
	folder := ingest.Files(map[string]string{
		"docs/shrinks.md": "# A\none\n# B\ntwo", "docs/goes.md": "text", "docs/leaks.md": "text", "docs-old/stays.md": "text",
	})
	must(ingest.Sync(t.Context(), agent, ingest.Tree{Files: folder, Collection: "files:one"}))
	must(ingest.Sync(t.Context(), agent, ingest.Tree{Files: ingest.Files(map[string]string{"docs/other.md": "text"}), Collection: "files:two"}))

	folder["docs/shrinks.md"].Data = []byte("# A\none")
	folder["docs/leaks.md"].Data = []byte("password = " + strings.Repeat("q7Zp", 4))
	delete(folder, "docs/goes.md")
	delete(folder, "docs-old/stays.md")
	summary := must(ingest.Sync(t.Context(), agent, ingest.Tree{Files: folder, Start: "docs", Collection: "files:one"}))
	if summary.Upserted != 2 || summary.Removed != 2 || summary.Files != 2 || len(summary.SecretsRemoved) != 1 || summary.Project != "fleet" {
		t.Errorf("got %+v", summary)
	}
	if got, want := storedSourceIDs(t, agent), []string{"docs-old/stays.md", "docs/leaks.md", "docs/other.md", "docs/shrinks.md"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	summary = must(ingest.Sync(t.Context(), agent, ingest.Tree{Files: lockedFS{folder}, Start: "docs", Collection: "files:one"}))
	if summary.Unreadable != 1 || summary.Removed != 0 {
		t.Errorf("an unreadable file gave %+v", summary)
	}
}

func TestTheServerKeepsNoSecretUnlessItIsAllowed(t *testing.T) {
	api := apptest.Start(t).Admin
	token := "ghp_" + strings.Repeat("q7Zp", 9)
	line := strings.ReplaceAll(`{"source":"note","source_id":"n","text":"Log in.\nUse ?","links":{"file_path":"?"},"facets":{"a":["?"]},"extra":{"b":["?"]}}`, "?", token)
	for _, allowed := range []bool{true, false} {
		reply := must(api.Ingest(t.Context(), []byte(line), client.IngestOptions{AllowSecrets: allowed}))
		exported := fmt.Sprint(apptest.Get[map[string]any](t, api, "/v1/export"))
		if strings.Contains(exported, token) != allowed || !strings.Contains(exported, "Log in.") {
			t.Errorf("with secrets allowed %v, the project holds %s", allowed, exported)
		}
		if removed := reply.SecretsRemoved; !allowed && (len(removed) != 4 || removed[0].Line != 2) {
			t.Errorf("the reply lists %+v", removed)
		}
	}
	_, err := api.IngestChunks(t.Context(), client.ChunkRecord{Source: "web", SourceID: "https://a/?t=" + token, Text: "text"})
	if err == nil || !strings.Contains(err.Error(), "source_id") || strings.Contains(err.Error(), token) {
		t.Errorf("a secret in a source_id gave %v", err)
	}
}

type lockedFS struct{ fstest.MapFS }

func (l lockedFS) ReadFile(name string) ([]byte, error) {
	if name == "docs/shrinks.md" {
		return nil, fs.ErrPermission
	}
	return l.MapFS.ReadFile(name)
}

func ndjson(count int, extra string) string {
	var lines strings.Builder
	for n := range count {
		fmt.Fprintf(&lines, `{"source":"note","source_id":"n%d","text":"note","extra":{"pad":"%s"}}`+"\r\n\r\n", n, extra)
	}
	return lines.String()
}

func TestBadInputNamesItsTrueLine(t *testing.T) {
	good := ndjson(chunk.MaxRecords+1, "")
	for input, want := range map[string]string{
		good + `{"source":"note","source_id":"x"}`: "line 20003: text",
		ndjson(3, "") + ndjson(1, ""):              "line 7: this is the same chunk as on line 1",
		"\n\n":                                     "no records",
	} {
		pending := must(ingest.New(client.Client{}, ingest.Options{}))
		if err := pending.AddNDJSON(strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
		pending.Close()
	}
}

func TestLargeInputIsBatchedAndOutlastsABusyServer(t *testing.T) {
	fleetline := apptest.Start(t)
	routes, requests := fleetline.Services.Handler(fleetline.Services.Routes), 0
	busyOnce := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests++; requests == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		if r.ContentLength > ingest.MaxBatchBytes {
			t.Errorf("a batch of %d bytes", r.ContentLength)
		}
		routes.ServeHTTP(w, r)
	})
	server := httptest.NewServer(busyOnce)
	defer server.Close()
	pending := must(ingest.New(client.New(server.URL, fleetline.Admin.Key), ingest.Options{}))
	defer pending.Close()
	heavy := strings.ReplaceAll(ndjson(3, strings.Repeat("x", 900_000)), `"note"`, `"heavy"`)
	if err := pending.AddNDJSON(io.MultiReader(strings.NewReader(heavy), strings.NewReader(ndjson(ingest.MaxBatchRecords, "")))); err != nil {
		t.Fatal(err)
	}
	var batches []int
	summary := must(pending.Send(t.Context(), func(n int) { batches = append(batches, n) }))
	if want := []int{2, ingest.MaxBatchRecords, 1}; !slices.Equal(batches, want) || summary.Upserted != ingest.MaxBatchRecords+3 {
		t.Errorf("got the batches %v and %+v, want %v", batches, summary, want)
	}
}
