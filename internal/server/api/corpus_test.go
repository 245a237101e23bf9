package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func importOf(count int, lastLine string) client.File {
	var content []byte
	for i := range count {
		content = fmt.Appendf(content, `{"source":"note","source_id":"%d","text":"x"}`+"\n", i)
	}
	return client.File{MediaType: "application/x-ndjson", Content: append(content, lastLine...)}
}

func TestIngestListAndRemoveChunks(t *testing.T) {
	agent := apptest.Start(t).Agent(t, "docs", "ann")
	reply := apptest.Post[search.Ingested](t, agent, "/v1/ingest", importOf(3, ""))
	if reply.Upserted != 3 || reply.Project != "docs" || reply.EmbeddingModel == "" {
		t.Errorf("got %+v", reply)
	}
	first := apptest.Get[search.Page[chunk.Coordinates]](t, agent, "/v1/chunks?limit=1")
	removal := search.Removal{ChunkIDs: []string{first.Chunks[0].ChunkID, "absent"}}
	if removed := apptest.Post[search.Removed](t, agent, "/v1/chunks/remove", removal); removed.Removed != 1 {
		t.Errorf("got %+v", removed)
	}
	if rest := apptest.Get[search.Page[chunk.Coordinates]](t, agent, "/v1/chunks"); len(rest.Chunks) != 2 || rest.Cursor != "" {
		t.Errorf("got %+v", rest)
	}
	if step := apptest.Post[search.Reembedding](t, agent, "/v1/reembed", nil); !step.Done {
		t.Errorf("got %+v", step)
	}
	apptest.Refused(t, 422, agent, http.MethodGet, "/v1/chunks?cursor=x", nil)
	apptest.Refused(t, 422, agent, http.MethodPost, "/v1/chunks/remove", search.Removal{ChunkIDs: []string{"claim:1"}})
}

func TestARefusedImportWritesNothing(t *testing.T) {
	agent := apptest.Start(t).Agent(t, "docs", "ann")
	for _, c := range []struct {
		body   client.File
		status int
		cause  string
	}{
		{importOf(0, "\n\n"), 422, "no records"},
		{importOf(1, `{"text":`), 400, "line 2"},
		{importOf(2, `{"source":"s","source_id":"i","text":"t","extra":{"k":"\u0000"}}`), 422, "line 3: extra.k contains a NUL"},
		{importOf(chunk.MaxRecords+1, ""), 413, "10000 records"},
	} {
		if problem := apptest.Refused(t, c.status, agent, http.MethodPost, "/v1/ingest", c.body); !strings.Contains(problem.Detail, c.cause) {
			t.Errorf("got %q, want %q", problem.Detail, c.cause)
		}
	}
	if stored := apptest.Get[search.Page[chunk.Coordinates]](t, agent, "/v1/chunks"); len(stored.Chunks) != 0 {
		t.Errorf("%d chunks were stored", len(stored.Chunks))
	}
}

func TestAnImportOfUnknownSizeIsCutOffAtTheLimit(t *testing.T) {
	agent := apptest.Start(t).Agent(t, "docs", "ann")
	blankLine := strings.Repeat(" ", 1<<16) + "\n"
	var lines []io.Reader
	for range chunk.MaxImportBytes/len(blankLine) + 1 {
		lines = append(lines, strings.NewReader(blankLine))
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, agent.URL+"/v1/ingest", io.MultiReader(lines...))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+agent.Key)
	response, err := agent.HTTP.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("got %s", response.Status)
	}
}
