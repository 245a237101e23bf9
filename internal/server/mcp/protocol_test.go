package mcp_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/server/inprocess"
	"github.com/fleetline/fleetline/internal/server/mcp"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

const note = `{"action":"record","idempotency_key":"k1","kind":"note","text":"a note"}`

// answering stands in for an instance that fails in a way that a real one cannot be made to.
func answering(status int, body string) client.Client {
	return inprocess.Client(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}), "key")
}

func TestBadFramesAreAnsweredAndTheSessionGoesOn(t *testing.T) {
	fleetline := apptest.Start(t)
	padded := func(size int) string {
		const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"`
		return ping + strings.Repeat(" ", size-len(ping)-1) + "}"
	}
	onBothTransports(t, func(t *testing.T, _ string, open func(client.Client) session) {
		send := open(fleetline.Admin)
		send(`{"jsonrpc":`).wantError(t, -32700, "not JSON")
		send(`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`).wantError(t, -32600, "batches")
		send(`42`).wantError(t, -32600, "not a JSON-RPC request")
		send(`{"jsonrpc":"2.0","id":1}`).wantError(t, -32600, "not a JSON-RPC request")
		send(padded(mcp.MaxFrameBytes+1)).wantError(t, -32600, "over the limit")
		send(padded(mcp.MaxFrameBytes+5000)).wantError(t, -32600, "over the limit")
		send(`{"id":[`+strings.Repeat("{},", 40_000)+"{}]}").wantError(t, -32600, "40000 objects")
		if refused := send(`{"jsonrpc":"1.0","id":"seven","method":"ping"}`); refused.ID != "seven" {
			t.Errorf("the refusal lost its id: %s", refused.raw)
		}
		send.request("no/such", "{}").wantError(t, -32601, "")
		send.call("no_such_tool", "{}").wantError(t, -32602, "unknown tool")
		send.call("recall", "[]").wantError(t, -32602, "")
		if pong := send(padded(mcp.MaxFrameBytes)); !strings.Contains(pong.raw, `"result":{}`) {
			t.Errorf("a ping of the largest size got %s", pong.raw)
		}
	})
}

func TestStdioAnswersEveryCallBeforeItEndsAndRunsNoNotification(t *testing.T) {
	var calls atomic.Int32
	api := inprocess.Client(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		fmt.Fprint(w, "{}")
	}), "key")
	const call = `"jsonrpc":"2.0","method":"tools/call","params":{"name":"remember","arguments":` + note + `}`
	frames := []string{"\uFEFF" + initialize(contractRevision), "", "{" + call + "}"}
	for id := range 100 {
		frames = append(frames, fmt.Sprintf(`{"id":"call-%d",%s}`, id, call))
	}
	var out bytes.Buffer
	if err := mcp.ServeStdio(t.Context(), always(api), strings.NewReader(strings.Join(frames, "\r\n")), &out); err != nil {
		t.Fatal(err)
	}
	if results := strings.Count(out.String(), `"structuredContent"`); results != 100 || calls.Load() != 100 {
		t.Errorf("100 calls gave %d results and %d requests", results, calls.Load())
	}
}

func TestBackendFailuresAreRedactedAndAWritesOutcomeIsUnknown(t *testing.T) {
	for _, api := range []client.Client{
		answering(500, `{"code":"internal","detail":"dial db.internal:5432"}`),
		answering(502, "<html>db.internal</html>"),
		answering(200, "<html>db.internal</html>"),
	} {
		send := overStdio(t, always(api), contractRevision)
		read, write := send.call("recall", `{"action":"status"}`), send.call("remember", note)
		if !read.Result.IsError || !write.Result.IsError || strings.Contains(read.raw+write.raw, "db.internal") {
			t.Errorf("got %s and %s", read.raw, write.raw)
		}
		read.want(t, "data.outcome", "")
		write.want(t, "data.outcome", `"unknown"`)
		write.want(t, "data.receipt", `{"committed":null,"idempotency_key":"k1"}`)
		write.want(t, "warnings.0.code", `"mutation_outcome_unknown"`)
		write.wantText(t, "same idempotency_key")
	}
}

func TestACallHasADeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung := inprocess.Client(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), "key")
		overStdio(t, always(hung), contractRevision).call("remember", note).wantError(t, -32603, "same idempotency_key")
	})
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var refusals atomic.Int32
		limited := inprocess.Client(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if refusals.Add(1) > 3 {
				fmt.Fprint(w, `{"data":{"status":"ready"}}`)
				return
			}
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprint(w, `{"code":"rate_limited"}`)
		}), "key")
		limited.MaxAttempts = client.DefaultMaxAttempts
		overStdio(t, always(limited), contractRevision).call("recall", `{"action":"status"}`).want(t, "data.status", `"ready"`)
	})
}

func TestASessionOutlivesItsInstance(t *testing.T) {
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	attempts := 0
	send := overStdio(t, func(string) (client.Client, error) {
		switch attempts++; attempts {
		case 1:
			return client.Client{}, errors.New("open /private/path: permission denied")
		case 2:
			return client.New(gone.URL, "key"), nil
		default:
			return answering(200, `{"data":{"status":"ready"}}`), nil
		}
	}, contractRevision)

	unsent := send.call("remember", note)
	unsent.wantText(t, "nothing was done")
	unsent.want(t, "data.outcome", "")
	if strings.Contains(unsent.raw, "/private/path") {
		t.Errorf("the cause reached the model: %s", unsent.raw)
	}
	send.call("recall", `{"action":"status"}`).want(t, "data.status", `"ready"`)
}

func TestAnOversizedResultIsCutButKeepsItsReceipt(t *testing.T) {
	long := strings.Repeat("<数>", 20_000)
	member := fmt.Sprintf(`{"id":9007199254740991,"text":%q,"value":[%q]}`, long, long)
	reply := fmt.Sprintf(`{"tool":"remember","action":"record","data":{"claim":%s,"receipt":{"committed":true}},`+
		`"conflicts":[{"members":[%s]}],"conflict_coverage":{"complete":true},"warnings":[]}`, member, strings.Repeat(member+",", 3)+member)
	got := overStdio(t, always(answering(200, reply)), contractRevision).call("remember", note)
	if len(got.raw) > 768<<10 || got.Result.IsError {
		t.Errorf("the result has %d bytes, and isError is %t", len(got.raw), got.Result.IsError)
	}
	got.want(t, "data.receipt.committed", "true")
	got.want(t, "data.claim.id", "9007199254740991")
	got.want(t, "data.claim.value_elided", "true")
	got.want(t, "conflict_coverage.status", `"partial"`)
	got.wantText(t, "output_projection_truncated")
}

func TestACutPageLosesItsCursor(t *testing.T) {
	hit := fmt.Sprintf(`{"snippet":%q}`, strings.Repeat("x", 1000))
	reply := fmt.Sprintf(`{"tool":"recall","action":"search","data":{"hits":[%s],"cursor":"next"}}`, strings.Repeat(hit+",", 500)+hit)
	got := overStdio(t, always(answering(200, reply)), contractRevision).call("recall", "{}")
	got.want(t, "data.hits.0", hit)
	got.want(t, "data.hits.500", "")
	got.want(t, "data.cursor", "")
	got.want(t, "warnings.0.code", `"output_projection_truncated"`)
}
