package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/server/mcp"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// contractRevision is the protocol revision that Fleet Recall's clients speak.
const contractRevision = "2025-06-18"

// answer is a JSON-RPC response, read without the SDK so that the tests pin the wire.
type answer struct {
	raw   string
	ID    any
	Error struct {
		Code    int
		Message string
	}
	Result struct {
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
		IsError           bool
		CacheScope        string
		Tools             []struct {
			Name, Description string
			InputSchema       map[string]json.RawMessage
			Annotations       struct{ ReadOnlyHint bool }
		}
	}
}

func parse(t *testing.T, frame []byte) answer {
	parsed := answer{raw: string(frame)}
	if err := json.Unmarshal(frame, &parsed); err != nil {
		t.Errorf("the answer %.200q: %v", frame, err)
	}
	return parsed
}

func (a answer) text() string {
	if len(a.Result.Content) == 0 {
		return ""
	}
	return a.Result.Content[0].Text
}

// at returns the JSON at a dotted path in the structured half, or "" if there is none.
func (a answer) at(path string) string {
	value := a.Result.StructuredContent
	for step := range strings.SplitSeq(path, ".") {
		members := map[string]json.RawMessage{}
		var items []json.RawMessage
		if json.Unmarshal(value, &members) != nil && json.Unmarshal(value, &items) == nil {
			for i, item := range items {
				members[fmt.Sprint(i)] = item
			}
		}
		value = members[step]
	}
	return string(value)
}

func (a answer) want(t *testing.T, path, want string) {
	t.Helper()
	if got := a.at(path); got != want {
		t.Errorf("%s is %.200s, want %.200s, in %.600s", path, got, want, a.raw)
	}
}

func (a answer) wantText(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(a.text(), part) {
			t.Errorf("the text lacks %q: %.2000s", part, a.raw)
		}
	}
}

func (a answer) wantError(t *testing.T, code int, part string) {
	t.Helper()
	if a.Error.Code != code || !strings.Contains(a.Error.Message, part) {
		t.Errorf("got %.400s, want the error %d with %q", a.raw, code, part)
	}
}

// A session sends a frame and returns its answer.
type session func(frame string) answer

func (s session) request(method, params string) answer {
	return s(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))
}

func (s session) call(tool, arguments string, values ...any) answer {
	arguments = strings.NewReplacer("\n", "", "\t", "").Replace(fmt.Sprintf(arguments, values...))
	return s.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func initialize(revision string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+
		`{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`, revision)
}

func always(api client.Client) mcp.Connector {
	return func(string) (client.Client, error) { return api, nil }
}

func overStdio(t *testing.T, connect mcp.Connector, revision string) session {
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		stdout.CloseWithError(mcp.ServeStdio(t.Context(), connect, stdin, stdout))
	}()
	t.Cleanup(func() {
		toServer.Close()
		<-ended
	})
	answers := bufio.NewReader(fromServer)
	var send session = func(frame string) answer {
		fmt.Fprintln(toServer, frame)
		line, _ := answers.ReadBytes('\n')
		return parse(t, line)
	}
	send(initialize(revision))
	return send
}

func overHTTP(t *testing.T, api client.Client) session {
	return func(frame string) answer {
		reply, err := api.Send(t.Context(), http.MethodPost, "/mcp", client.File{MediaType: "application/json", Content: []byte(frame)})
		if err != nil {
			reply = client.ProblemOf(err).Body
		}
		return parse(t, reply)
	}
}

// onBothTransports gives test a way to open sessions, and the transport's name to use as a project.
func onBothTransports(t *testing.T, test func(t *testing.T, project string, open func(client.Client) session)) {
	t.Run("stdio", func(t *testing.T) {
		test(t, "stdio", func(api client.Client) session { return overStdio(t, always(api), contractRevision) })
	})
	t.Run("http", func(t *testing.T) {
		test(t, "http", func(api client.Client) session { return overHTTP(t, api) })
	})
}
