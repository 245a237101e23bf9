package lifecycle

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/search/ingest"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func TestARestoreUndoesNoWithdrawal(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	original := m.up()
	api := client.New(original.URL, original.Key)
	key := strings.TrimSpace(m.ok("keys", "create", "--agent", "leaver").stdout)
	record := func(text string, scope map[string]any) int64 {
		return apptest.Post[struct {
			Data struct {
				Claim struct {
					ID int64 `json:"id"`
				} `json:"claim"`
			} `json:"data"`
		}](t, api, "/v1/remember", map[string]any{"action": "record", "idempotency_key": text, "kind": "note", "text": text, "scope": scope}).Data.Claim.ID
	}
	record("wombatberry", nil)
	regretted := []int64{record("quokkaberry", nil), record("numbatberry", map[string]any{"privacy_tier": "t0_private"})}
	m.ok("projects", "create", "ops")
	m.ok("remember", "dingoberry", "--project", "ops")
	m.ok("projects", "publish", "default")
	hr, notes := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(hr, "pay.md"), []byte("Salaries: bilbyfruit"), 0o600))
	must(t, os.WriteFile(filepath.Join(notes, "gone.md"), []byte("Deleted: possumfruit"), 0o600))
	must(t, os.WriteFile(filepath.Join(notes, "kept.md"), []byte("Kept: koalafruit"), 0o600))
	must(t, os.WriteFile(filepath.Join(notes, "edited.md"), []byte("# Who\n\nAsk emufruit.\n\n# What\n\nThe kiwifruit."), 0o600))
	must(t, os.WriteFile(filepath.Join(notes, "before.md"), []byte("Renamed: geckofruit"), 0o600))
	m.ok("ingest", hr, "--name", "hr")
	m.ok("ingest", notes, "--name", "notes")
	backup := m.dir.Path("..", "fleet.zip")
	m.ok("backup", backup)

	for i, id := range append(regretted, record("newer than the backup", nil)) {
		apptest.Post[any](t, api, "/v1/remember", map[string]any{"action": "forget", "idempotency_key": string(rune('a' + i)), "id": id, "reason": "no"})
	}
	m.ok("sources", "remove", "files:hr")
	must(t, os.Remove(filepath.Join(notes, "gone.md")))
	must(t, os.WriteFile(filepath.Join(notes, "edited.md"), []byte("# What\n\nThe kiwifruit."), 0o600))
	must(t, os.Rename(filepath.Join(notes, "before.md"), filepath.Join(notes, "after.md")))
	m.ok("ingest", notes, "--name", "notes")
	m.ok("projects", "delete", "ops", "--yes")
	m.ok("projects", "unpublish", "default")
	keys, err := api.ListKeys(t.Context(), client.ListKeysOptions{})
	must(t, err)
	m.ok("keys", "revoke", keys.Keys[1].ID)
	signingKeys := publicKeys(t, original.URL)
	m.ok("rotate", "receipt")
	eventually(t, "the new key is published", func() bool { return publicKeys(t, original.URL) != signingKeys })
	signingKeys = publicKeys(t, original.URL)
	rotated, err := os.ReadFile(m.dir.SecretPath("receipt"))
	must(t, err)
	m.ok("down")
	must(t, os.Rename(string(m.dir), string(m.dir)+".old"))

	if said := m.ok("restore", backup).stdout; !strings.Contains(said, "forgotten 2 claims, copied 2 newer chunks, removed 4 chunks, deleted 1 project, unpublished 1 project and revoked 1 key") {
		t.Errorf("restore said:\n%s", said)
	}
	restored := m.up()
	exported := m.ok("export", "--include-private").stdout
	if strings.Count(exported, "berry") != strings.Count(exported, "wombatberry") || !strings.Contains(exported, "wombatberry") {
		t.Errorf("the restored project has %s", exported)
	}
	if found := m.ok("recall", "bilbyfruit possumfruit koalafruit").stdout; strings.Contains(found, "pay.md") || strings.Contains(found, "gone.md") || !strings.Contains(found, "kept.md") {
		t.Errorf("recall found %s", found)
	}
	if found := m.ok("recall", "emufruit kiwifruit geckofruit").stdout; strings.Contains(found, "Ask") || strings.Contains(found, "before.md") ||
		!strings.Contains(found, "edited.md") || !strings.Contains(found, "after.md") {
		t.Errorf("recall found %s", found)
	}
	must(t, os.WriteFile(filepath.Join(notes, "edited.md"), []byte("The figfruit."), 0o600))
	if synced := decode[ingest.Summary](t, m.ok("ingest", notes, "--name", "notes", "--json").stdout); len(synced.HeldBack) > 0 ||
		!slices.Equal(synced.Changes, []ingest.Change{{Path: "edited.md", Action: ingest.Update}}) {
		t.Errorf("the next sync did %+v", synced)
	}
	if projects := m.ok("projects", "list").stdout; strings.Contains(projects, "ops") || strings.Contains(projects, "published") {
		t.Errorf("the restored projects are %s", projects)
	}
	apptest.Refused(t, http.StatusUnauthorized, client.New(restored.URL, key), http.MethodGet, "/v1/me", nil)
	if secret, _ := os.ReadFile(m.dir.SecretPath("receipt")); string(secret) != string(rotated) || publicKeys(t, restored.URL) != signingKeys {
		t.Error("the restore undid the rotation of the receipt key")
	}
	m.ok("audit")

	// A second restore replaces the first one, not the original.
	m.ok("down")
	must(t, os.Rename(string(m.dir), string(m.dir)+".second"))
	m.ok("restore", backup)
	m.up()
	if found := m.ok("recall", "emufruit kiwifruit figfruit geckofruit").stdout; strings.Contains(found, "Ask") || strings.Contains(found, "The kiwi") ||
		!strings.Contains(found, "The figfruit") || !strings.Contains(found, "after.md") {
		t.Errorf("after a second restore, recall found %s", found)
	}
}

func TestARestoreOfTheFirstReleaseFindsItsSourceOrWarns(t *testing.T) {
	t.Parallel()
	backup, err := filepath.Abs("testdata/format-1/backup.zip")
	must(t, err)
	m := newMachine(t)
	if said := m.ok("restore", backup, "--json").stderr; !strings.Contains(said, "erased text may be back") {
		t.Errorf("with no old directory, restore said:\n%s", said)
	}
	must(t, os.Rename(string(m.dir), string(m.dir)+".old"))
	if said := m.ok("restore", backup); !strings.Contains(said.stdout, "As in "+string(m.dir)+".old") || strings.Contains(said.stderr, "Warning") {
		t.Errorf("with the old directory beside it, restore said:\n%s%s", said.stderr, said.stdout)
	}
	must(t, os.Rename(string(m.dir), string(m.dir)+".second"))
	m.refused("--replaces", "restore", backup)
}
