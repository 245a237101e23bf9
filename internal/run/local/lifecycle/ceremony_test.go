package lifecycle

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// with returns the same shell with more settings.
func (m *machine) with(env ...string) *machine {
	return &machine{t: m.t, binary: m.binary, dir: m.dir, env: append(slices.Clip(m.env), env...)}
}

func (m *machine) says(words string, args ...string) string {
	m.t.Helper()
	stdout := m.ok(args...).stdout
	if !strings.Contains(stdout, words) {
		m.t.Fatalf("fleetline %v printed %q, want %q", args, stdout, words)
	}
	return stdout
}

// path is where a file of that name is, for the machine's commands.
func (m *machine) path(name string) string { return filepath.Join(filepath.Dir(string(m.dir)), name) }

func (m *machine) write(name, content string) {
	must(m.t, os.WriteFile(m.path(name), []byte(content), 0o600))
}

func TestTheCeremonyFromAWorkstation(t *testing.T) {
	t.Parallel()
	server := newMachine(t)
	instance := server.up()
	for _, region := range []string{"mumbai", "dublin"} {
		server.ok("remember", "--subject", "api", "--predicate", "region", "--value", region)
	}
	server.refused("fleetline ceremony enable", "database-url", "ceremony")
	server.says(`"enabled":true`, "ceremony", "enable", "--json")
	ceremonyURL := strings.TrimSpace(server.ok("database-url", "ceremony").stdout)
	noInstance := filepath.Join(t.TempDir(), "none")
	desk := server.with("FLEETLINE_DATA_DIR="+noInstance, "FLEETLINE_DATABASE_URL="+ceremonyURL)

	for _, signer := range []string{"operations", "safety", "stranger"} {
		desk.ok("rulebook", "keygen", signer)
	}
	desk.refused("name is required", "rulebook", "keygen", "")
	desk.ok("rulebook", "propose", "--key", "operations.key", "--signer", "operations.pub", "--signer", "safety.pub", "--reason", "First", "--output", "root.json")
	desk.refused("1 of the 2 signatures", "rulebook", "bootstrap", "root.json")
	desk.refused("not the key of one of the signers", "rulebook", "sign", "root.json", "--key", "stranger.key")
	desk.ok("rulebook", "sign", "root.json", "--key", "safety.key")
	desk.refused("cannot be undone", "rulebook", "apply", "root.json")
	root := decode[struct{ SHA256 string }](t, desk.ok("rulebook", "bootstrap", "root.json", "--json").stdout).SHA256
	desk.says("already version 1", "rulebook", "bootstrap", "root.json")

	desk.write("changes.json", `{"memory": {"predicates": [{"name": "region", "values": "many"}]}, "policy": {"max_delay_s": 20}}`)
	server.refused("only a signed proposal", "rulebook", "set", "changes.json")
	desk.says("policy.max_delay_s: 15 -> 20", "rulebook", "propose", "changes.json", "--key", "operations.key", "--reason", "Regions")
	desk.says("changes nothing", "rulebook", "propose", "--key", "safety.key", "--reason", "Rival", "--output", "rival.json")

	proposal, err := os.ReadFile(desk.path("proposal.json"))
	must(t, err)
	desk.write("edited.json", strings.Replace(string(proposal), `"max_delay_s": 20`, `"max_delay_s": 200`, 1))
	desk.write("empty.json", "{}")
	desk.refused("edited since it was signed", "rulebook", "sign", "edited.json", "--key", "safety.key")
	desk.refused("that `fleetline rulebook propose` wrote", "rulebook", "sign", "empty.json", "--key", "safety.key")
	desk.refused("not standard input", "rulebook", "sign", "-", "--key", "safety.key")

	desk.says("1 of the 2 signatures", "rulebook", "inspect", "proposal.json")
	desk.ok("rulebook", "sign", "proposal.json", "--key", "safety.key")
	desk.ok("rulebook", "sign", "rival.json", "--key", "operations.key")
	server.says("ready to be put in force", "rulebook", "inspect", "proposal.json")
	desk.says("version 2 is in force", "rulebook", "apply", "proposal.json")
	desk.refused("predecessor is not the rulebook in force", "rulebook", "apply", "rival.json")

	type listed struct {
		Data struct {
			Conflicts []struct{ ID, Revision int }
		}
	}
	conflict := decode[listed](t, server.says("region", "conflicts", "--json")).Data.Conflicts[0]
	reconcile := []string{"conflicts", "reconcile", strconv.Itoa(conflict.ID), "--expected-revision", strconv.Itoa(conflict.Revision)}
	desk.says("dismissed under rulebook 2", reconcile...)
	desk.says("This was done before", reconcile...)
	desk.refused(`no project "default-2"`, "conflicts", "reconcile", "--all", "--project", "default-2")
	desk.refused(`no tenant "default-2"`, "rulebook", "inspect", "--tenant", "default-2")

	desk.says("policy.max_delay_s: 20 -> 15", "rulebook", "propose", "--revert-to", "1", "--key", "safety.key", "--reason", "Back", "--output", "back.json")
	desk.ok("rulebook", "sign", "back.json", "--key", "operations.key")
	desk.ok("rulebook", "apply", "back.json")
	server.says("rulebook version 3", "rulebook", "inspect", "--root", root)
	server.refused("is "+root, "rulebook", "inspect", "--root", "")

	desk.refused("needs the database's runtime login", "tenants", "create", "harbour")
	desk.refused("administrator", "database-url", "audit")
	desk.refused("administrator", "ceremony", "enable")
	server.with("FLEETLINE_URL="+instance.URL).ok("ceremony", "disable")
	desk.refused("fleetline ceremony enable", "rulebook", "inspect")
	if _, err := os.Stat(noInstance); err == nil {
		t.Error("the workstation made an instance of its own")
	}

	// What is meant for a deployment must not be done to this machine's instance.
	elsewhere := server.with("FLEETLINE_URL=" + instance.URL + "/elsewhere")
	for _, args := range [][]string{{"tenants", "create", "harbour"}, {"rulebook", "bootstrap", "root.json"}, {"ceremony", "enable"}} {
		elsewhere.refused("set FLEETLINE_DATABASE_URL", args...)
	}
	server.with("FLEETLINE_PUBLICATION_DATABASE_URL="+instance.DatabaseURL).
		refused("database: the public page must connect as the publication login", "demo", "--listen", "127.0.0.1:0")
	server.refused("not its secret", "keys", "revoke", instance.Key)
	server.says("1 of 1 tenants are bootstrapped", "doctor")
}
