// Package lifecycle tests the built program: starts, kills, races and restores.
package lifecycle

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/testkit/binarytest"
	"github.com/fleetline/fleetline/internal/trust"
	"github.com/fleetline/fleetline/model/modeltest"
)

// machine is a user's shell: a data directory and an environment of its own.
type machine struct {
	t      *testing.T
	binary string
	dir    local.Dir
	env    []string
}

func newMachine(t *testing.T, env ...string) *machine {
	m := &machine{t: t, binary: binarytest.Path(t), dir: local.Dir(filepath.Join(t.TempDir(), "my fleet"))}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "FLEETLINE_") {
			m.env = append(m.env, variable)
		}
	}
	m.env = append(m.env, "FLEETLINE_DATA_DIR="+string(m.dir), "FLEETLINE_LISTEN=127.0.0.1:0", "HF_HUB_OFFLINE=1", "FLEETLINE_MODEL_DIR="+modeltest.Dir(t))
	m.env = append(m.env, env...)
	t.Cleanup(func() { m.ok("down") })
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(m.binary, args...)
	cmd.Env, cmd.Dir = m.env, filepath.Dir(string(m.dir))
	return cmd
}

type outcome struct{ stdout, stderr string }

// ok runs a command that must succeed. It may be called from any goroutine.
func (m *machine) ok(args ...string) outcome {
	m.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := m.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		m.t.Errorf("fleetline %v: %v\n%s", args, err, &stderr)
	}
	return outcome{stdout.String(), stderr.String()}
}

func (m *machine) refused(words string, args ...string) {
	m.t.Helper()
	output, err := m.command(args...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), words) {
		m.t.Errorf("fleetline %v: got %v and %q, want a failure that says %q", args, err, output, words)
	}
}

// together runs a command several times at once.
func (m *machine) together(times int, args ...string) []outcome {
	outcomes := make([]outcome, times)
	var all sync.WaitGroup
	for i := range outcomes {
		all.Go(func() { outcomes[i] = m.ok(args...) })
	}
	all.Wait()
	return outcomes
}

// ensure does what a client command does first, and returns its progress.
func (m *machine) ensure() (string, error) {
	var progress strings.Builder
	_, err := m.dir.Ensure(m.t.Context(), m.command("up", "--background", "--no-demo"), &progress)
	return progress.String(), err
}

// foreground is a running `fleetline up`.
type foreground struct {
	local.Connection
	process *os.Process
	ended   chan error
}

func (m *machine) up() foreground {
	m.t.Helper()
	cmd := m.command("up", "--no-demo")
	cmd.Stderr = m.t.Output()
	must(m.t, cmd.Start())
	instance := foreground{process: cmd.Process, ended: make(chan error, 1)}
	go func() {
		instance.ended <- cmd.Wait()
		close(instance.ended)
	}()
	m.t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if err := <-instance.ended; err != nil {
			m.t.Log("up ended with", err)
		}
	})
	eventually(m.t, "up to be ready", func() bool {
		if len(instance.ended) > 0 {
			m.t.Fatalf("up ended: %v", <-instance.ended)
		}
		instance.Connection, _, _ = m.dir.Running()
		return instance.PID == cmd.Process.Pid
	})
	return instance
}

// postgresPID is 0 while there is no PostgreSQL.
func (m *machine) postgresPID() int {
	status, _ := os.ReadFile(m.dir.Path("postgres", "data", "postmaster.pid"))
	first, _, _ := strings.Cut(string(status), "\n")
	pid, _ := strconv.Atoi(first)
	return pid
}

// issueKey is a write whose survival keyWorks can tell.
func issueKey(t *testing.T, at local.Connection) string {
	t.Helper()
	issued, err := client.Post[trust.IssuedKey](t.Context(), client.New(at.URL, at.Key), "/v1/keys", keyRequest)
	must(t, err)
	return issued.Key
}

func keyWorks(t *testing.T, url, key string) bool {
	_, err := client.New(url, key).Send(t.Context(), http.MethodPost, "/v1/keys", keyRequest)
	return err == nil
}

var keyRequest = map[string]any{"project": "ops", "agent": "tester", "roles": []string{"admin"}}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	// The first start may have to install PostgreSQL.
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
