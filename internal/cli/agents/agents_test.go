package agents_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/cli"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 5 && os.Args[1] == "hold":
		hold(local.Dir(os.Args[2]), local.Connection{URL: os.Args[3], Key: os.Args[4]})
	case len(os.Args) > 1 && os.Args[1] == "up":
		log.Fatal("a command found no instance, and started the tests as one")
	default:
		dbtest.Main(m)
	}
}

// hold makes the test's instance a data directory's, until standard input ends. Only another process's lock can be seen.
func hold(dir local.Dir, connection local.Connection) {
	lock, err := dir.Acquire()
	if err == nil {
		defer lock.Release()
		err = lock.WriteConnection(connection)
	}
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// machine has a running local instance, and no key in its environment.
type machine struct {
	*apptest.Instance
	t *testing.T
}

func startMachine(t *testing.T) machine {
	m, dir := machine{apptest.Start(t), t}, local.Dir(t.TempDir())
	_ = os.Mkdir(dir.SecretPath(""), 0o700) // as a real instance does
	holder := exec.Command(os.Args[0], "hold", string(dir), m.URL, m.Admin.Key)
	stdin, _ := holder.StdinPipe()
	stdout, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = stdin.Close(), holder.Wait() })
	if failure, _ := bufio.NewReader(stdout).ReadString('\n'); failure != "<nil>\n" {
		t.Fatalf("hold the data directory: %s", failure)
	}
	t.Setenv("FLEETLINE_DATA_DIR", string(dir))
	t.Setenv("FLEETLINE_URL", "")
	t.Setenv("FLEETLINE_KEY", "")
	t.Chdir(t.TempDir())
	return m
}

// run returns all that a command printed, and its error.
func (m machine) run(stdin string, words ...string) string {
	var out, notes strings.Builder
	root := cli.Root()
	root.SetArgs(words)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&notes)
	if err := cli.Execute(m.t.Context(), root); err != nil {
		return out.String() + notes.String() + "FAILED: " + err.Error()
	}
	return out.String() + notes.String()
}

// call makes one tool call as a client of that name.
func (m machine) call(clientName, tool, arguments string, flags ...string) string {
	return m.run(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":%q,"version":"1"}}}
		{"jsonrpc":"2.0","method":"notifications/initialized"}
		{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, clientName, tool, arguments), append([]string{"mcp"}, flags...)...)
}

func (m machine) has(got string, wanted ...string) {
	m.t.Helper()
	for _, want := range wanted {
		if absent, negated := strings.CutPrefix(want, "!"); strings.Contains(got, absent) == negated {
			m.t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func (m machine) keys() (keys []string) {
	for key, err := range m.Admin.AllKeys(m.t.Context(), client.ListKeysOptions{}) {
		if err != nil {
			m.t.Fatal(err)
		}
		keys = append(keys, fmt.Sprint(key.Project, " ", key.Agent, " ", key.Roles))
	}
	return keys[1:] // after the instance's own
}

const (
	privateRule = `{"action":"record","kind":"constraint","text":"Never feed the quokka.","scope":{"privacy_tier":"t0_private"}}`
	lookup      = `{"action":"lookup"}`
)

func TestEachClientIsAnAgentOfItsOwn(t *testing.T) {
	m := startMachine(t)
	var sessions sync.WaitGroup
	for range 4 {
		sessions.Go(func() { m.has(m.call("Visual Studio Code", "remember", privateRule), `"actor":"visual-studio-code"`) })
	}
	sessions.Wait()
	m.has(m.run("", "remember", "The wombat is mine.", "--private"), "!FAILED")
	m.has(m.call(" Admin", "recall", lookup), `"claims":[]`)
	m.has(m.call("", "recall", lookup), `"claims":[]`)
	m.has(m.run(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"recall","arguments":`+lookup+`,"_meta":{`+
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},`+
		`"io.modelcontextprotocol/clientInfo":{"name":"visual studio code","version":"2"}}}}`, "mcp"), "quokka", "!wombat")
	m.has(m.call("any", "remember", privateRule, "--agent", "pilot", "--roles", "fly,read", "--project", "ops"), "missing_role")
	want := []string{
		"default visual-studio-code [read write ingest]", "default admin-client [read write ingest]",
		"default unnamed-client [read write ingest]", "ops pilot [read fly]",
	}
	if got := m.keys(); !slices.Equal(got, want) {
		t.Errorf("the keys are %q, want %q", got, want)
	}

	m.has(m.run("", "mcp", "--roles", "boss"), "FAILED", "boss")
	m.has(m.run("", "mcp", "config", "codex", "--agent", "pilot", "--roles", "read,fly"), `["mcp","--agent","pilot","--roles","read,fly","--data-dir"`)
	for line := range strings.Lines(m.run("", "keys", "list")) {
		if strings.Contains(line, "visual-studio-code") {
			m.run("", "keys", "revoke", strings.Fields(line)[0])
		}
	}
	m.has(m.call("Visual Studio Code", "recall", lookup), "revoked_key", "to let it back in")
	t.Setenv("FLEETLINE_KEY", m.Admin.Key)
	m.has(m.call("any", "recall", lookup), "wombat")
	m.has(m.run("", "mcp", "--agent", "pilot"), "FAILED: a key has its own agent")
}

// enterRepository makes a Git repository called api, and changes to its subfolder.
func (m machine) enterRepository(readme string) {
	root := filepath.Join(m.t.TempDir(), "api")
	if err := exec.Command("git", "init", "-q", root).Run(); err != nil {
		m.t.Fatal(err)
	}
	_ = os.Mkdir(filepath.Join(root, "src"), 0o755)
	_ = os.WriteFile(filepath.Join(root, "README.md"), []byte(readme), 0o600)
	m.t.Chdir(filepath.Join(root, "src"))
}

func TestInitGivesARepositoryItsOwnProject(t *testing.T) {
	m := startMachine(t)
	m.enterRepository("The billing service.")
	m.has(m.run("", "init"), "Create .mcp.json", "FAILED: nothing was changed")
	if entries, _ := os.ReadDir(".."); len(entries) != 3 {
		t.Fatalf("without a yes, the repository has %v", entries)
	}
	m.has(m.run("y\n", "init"), "Ready")
	m.has(m.run("", "init", "--yes"), "Keep .mcp.json", "!Create", "!Add to", "Ready")
	m.has(m.run("", "recall", "billing"), "The billing service.")
	m.run("", "remember", "Invoices are final.", "--kind", "decision")
	m.run("", "remember", "The wombat is mine.", "--kind", "decision", "--private")
	m.has(m.call("claude-code", "remember", privateRule), "quokka")

	var settings struct {
		McpServers map[string]struct{ Args []string }
	}
	text, _ := os.ReadFile("../.mcp.json")
	if err := json.Unmarshal(text, &settings); err != nil {
		t.Fatal(err)
	}
	flag := settings.McpServers["fleetline"].Args[1]

	m.enterRepository("The storefront.")
	m.has(m.run("", "init", "--yes", "--client", "codex"), "Ready", "!.mcp.json")
	m.has(m.run("", "recall", "billing service invoices"), "!The billing service.", "!Invoices", "!FAILED")
	m.has(m.call("codex", "recall", lookup, flag), "Invoices are final.", "!quokka")
	m.has(m.run("", "hook", "claude-code", flag), `"additionalContext"`, "Invoices are final.", "!quokka", "!wombat")
	m.has(m.run("", "hook", "cursor", "--repository-project=default"), "FAILED")

	t.Setenv("FLEETLINE_KEY", m.Agent(t, "ops", "scout").Key)
	m.has(m.call("codex", "recall", lookup, flag), `"claims":[]`)
}

func TestAFreshCloneWorksWithoutInit(t *testing.T) {
	m := startMachine(t)
	_ = os.WriteFile(".fleetline.json", []byte(`{"project": "api-0123456789ab"}`), 0o600)
	m.has(m.run("", "remember", "Invoices are final.", "--json"), `"project":"api-0123456789ab"`)
	m.has(m.run("", "recall", "invoices", "--project", "default"), "!Invoices", "!FAILED")
	m.has(m.run("", "restore", "backup.tar", "--project", "ops"), "FAILED: restore works on every project")

	_, code, _ := strings.Cut(strings.TrimSpace(m.run("", "sign-in")), "code=")
	keyring, err := m.Admin.SignIn(t.Context(), client.SignInCode{Code: code})
	if err != nil {
		t.Fatal(err)
	}
	if page := apptest.Get[client.Caller](t, m.Admin.WithKey(keyring.Keys[0]), "/v1/me"); page.Project != "api-0123456789ab" {
		t.Errorf("the control room opens on %s", page.Project)
	}
}
