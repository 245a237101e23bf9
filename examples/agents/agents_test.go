package agents_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func need(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("needs %s; `make examples-test` runs it", program)
	}
	return path
}

func TestPython(t *testing.T) {
	checkExample(t, "8080", need(t, "python3"), "agent.py")
}

func TestTypeScript(t *testing.T) {
	built := t.TempDir()
	if out, err := exec.Command(need(t, "../../web/node_modules/.bin/tsc"), "--outDir", built).CombinedOutput(); err != nil {
		t.Fatalf("tsc: %v\n%s", err, out)
	}
	module := filepath.Join(built, "agent.mjs")
	if err := os.Rename(filepath.Join(built, "agent.js"), module); err != nil {
		t.Fatal(err)
	}
	checkExample(t, "9090", need(t, "node"), module)
}

// checkExample runs an example against a rival's claim, and loses the reply to its first write.
func checkExample(t *testing.T, port, program, script string) {
	instance := apptest.Start(t)
	apptest.Post[any](t, instance.Agent(t, "ops", "rival"), "/v1/remember", map[string]any{
		"action": "record", "idempotency_key": "1", "kind": "decision", "text": "The API moves to 7070.", "subject": "api", "predicate": "port", "value": 7070,
	})
	api := instance.Services.Handler(instance.Services.Routes)
	var writes atomic.Int64
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/remember" && writes.Add(1) == 1 {
			api.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		api.ServeHTTP(w, r)
	}))
	defer lossy.Close()
	run := func(key string) (string, error) {
		cmd := exec.Command(program, script)
		cmd.Env = append(os.Environ(), "FLEETLINE_URL="+lossy.URL, "FLEETLINE_KEY="+key, "no_proxy=*")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	agent := instance.Agent(t, "ops", "example")
	out, err := run(agent.Key)
	brief, rest, _ := strings.Cut(out, "Recorded claim")
	if err != nil || !strings.Contains(brief, "The API moves to 7070.") ||
		!strings.Contains(rest, "In conflict: rival says The API moves to 7070.") || !strings.Contains(rest, "Found: The API listens on "+port) {
		t.Errorf("%v:\n%s", err, out)
	}
	if stored, err := agent.Lookup(t.Context(), client.LookupRequest{}); err != nil || len(stored.Data.Claims) != 2 || writes.Load() != 2 {
		t.Errorf("after %d attempts there are %d claims (error %v), want 2 of each", writes.Load(), len(stored.Data.Claims), err)
	}
	if out, err := run("wrong"); err == nil || !strings.Contains(out, "invalid_key") {
		t.Errorf("with a wrong key: %v\n%s", err, out)
	}
}
