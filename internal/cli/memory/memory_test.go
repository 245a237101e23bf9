package memory_test

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/binarytest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestMemoryVerbs(t *testing.T) {
	binary, instance := binarytest.Path(t), apptest.Start(t)
	t.Chdir(t.TempDir())
	t.Setenv("FLEETLINE_URL", instance.Admin.URL)
	t.Setenv("FLEETLINE_KEY", instance.Admin.Key)
	// run returns what the last group of pattern matched in the command's output.
	run := func(wantOK bool, pattern string, words ...string) string {
		t.Helper()
		output, err := exec.CommandContext(t.Context(), binary, words...).CombinedOutput()
		groups := regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(string(output))
		if (err == nil) != wantOK || groups == nil {
			t.Fatalf("%v gave %q (%v), want %q", words, output, err, pattern)
		}
		return groups[len(groups)-1]
	}
	write := func(name string, content []byte) {
		t.Helper()
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}

	write("notes.md", []byte("# Hosts\nThey are in Oslo.\n# Gateway\nTraffic enters here.\n"))
	run(true, `Files read: 1`, "ingest", "notes.md")
	run(true, `^1\. \S*notes\.md:3-4 `, "recall", "traffic")
	write("long.txt", bytes.Repeat([]byte("The quay is long. "), 50))
	run(true, `Files read: 1`, "ingest", "long.txt")
	run(true, `^[^\n]*\n   … [^\n]*quay[^\n]* …\n`, "recall", "quay")
	run(true, `\n   # Gateway Traffic enters here\.\n`, "recall", "traffic")
	chunkID := run(true, `"chunk_id":"(\w+)"`, "recall", "traffic", "--json")

	mine := run(true, `Claim (\d+) is active.*cites \S*notes\.md \(current\)`,
		"remember", "--subject", "api", "--predicate", "port", "--value", "8080", "--cite", chunkID)
	rival := run(true, `^Claim (\d+) is disputed`, "remember", "--subject", "api", "--predicate", "port", "--value", "9090")
	conflict := run(true, `fleetline resolve (\d+) --keep`, "conflicts")
	note := run(true, `Claim (\d+) is active`, "remember", "Open the firewall.", "--kind", "note")
	run(true, `depends on claim `+rival, "relate", note, "depends_on", rival)
	run(true, `is resolved`, "resolve", conflict, "--keep", mine, "--reason", "checked")
	run(true, `Warning: .* which is retracted`, "recall", "--id", note)

	mine = run(true, `Claim (\d+) is active.*api::port = 8080`, "supersede", mine, "It listens on 8080.")
	moved := run(true, `Claim (\d+) is active.*api::port = 8443`, "supersede", mine, "--value", "8443")
	run(false, `stale`, "supersede", mine, "--value", "1")
	run(true, `is retracted`, "retract", note, "--reason", "done")
	run(true, `is forgotten`, "forget", rival, "--reason", "wrong")
	run(true, `superseded by admin \(now claim `+moved, "history", "--subject", "api", "--predicate", "port")
	tabs := run(true, `Claim (\d+) is active`, "remember", "Indent the code with tabs.", "--kind", "constraint")
	spaces := run(true, `Similar claims:.*`+tabs+`.*fleetline dispute (\d+) CLAIM`, "remember", "Indent the code with spaces.")
	run(true, `admin disputed these: one style`, "dispute", spaces, tabs, "--reason", "one style")
	run(true, `Open conflicts.*with spaces.*Constraints:.*with tabs`, "brief")
	run(true, `^Claim `+tabs+` is disputed`, "recall", "--claim-kind", "constraint", "--since", "2020-01-01")
	run(true, `disputed constraint by admin, \d{4}-`, "recall", "tabs")
	run(true, `recall-conflict-and-escalate`, "reference-agent", "--run-id", "trial")

	run(false, `name a file`, "export", ".")
	counts := run(true, `Chunks: 4, claims: 11, conflicts: 3`, "export", "project.ndjson")
	exported, err := os.ReadFile("project.ndjson")
	if err != nil {
		t.Fatal(err)
	}
	write("resaved.ndjson", append([]byte("\uFEFF"), bytes.ReplaceAll(exported, []byte("\n"), []byte("\r"))...))
	t.Setenv("FLEETLINE_KEY", instance.Agent(t, "copy", "admin", scope.AllRoles()...).Key)
	run(true, counts, "import", "resaved.ndjson")
	run(true, `Claim `+moved+` is active`, "recall", "--subject", "api")
}
