package lifecycle

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/run/local"
	"github.com/fleetline/fleetline/internal/search/ingest"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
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

	if said := m.ok("restore", backup).stdout; !strings.Contains(said, "forgotten 2 claims, copied 2 newer chunks and 0 newer zones, removed 4 chunks, deleted 1 project, unpublished 1 project and revoked 1 key") {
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

	// A directory that lacks the backup's latest event is an earlier copy.
	must(t, os.RemoveAll(string(m.dir)+".second"))
	loseEvents(t, m.dir+".old")
	m.refused("not taken of it", "restore", backup, "--replaces", string(m.dir)+".old")
	if said := m.ok("restore", backup); strings.Contains(said.stdout, "As in") || !strings.Contains(said.stderr, "erased text may be back") {
		t.Errorf("beside an earlier copy, restore said:\n%s%s", said.stderr, said.stdout)
	}
}

// loseEvents leaves a stopped database no trace of any event but the erasures.
func loseEvents(t *testing.T, dir local.Dir) {
	must(t, dir.WithDatabase(t.Context(), t.Output(), func(url string) error {
		db := dbtest.Open(t, url)
		defer db.Close()
		dbtest.Exec(t, db, `DELETE FROM ledger_entries`)
		dbtest.Exec(t, db, `DELETE FROM outbox WHERE type <> 'claim.forgotten'`)
		return nil
	}))
}

func TestARestoreRevivesNoRightToFlyAndDropsNoBookingUnasked(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	original := m.up()
	api := client.New(original.URL, original.Key)
	layers := []any{map[string]any{"circle": map[string]any{"center": map[string]any{"lat": 54, "lon": -6}, "radius_m": 300}, "lower_m": 0, "upper_m": 200}}
	addZone := func(name string) string {
		apptest.Post[any](t, api, "/v1/zones", map[string]any{"zones": []any{map[string]any{"identifier": name, "restriction": "PROHIBITED", "layers": layers}}})
		zones := apptest.Get[airspace.ZoneList](t, api, "/v1/zones").Zones
		id := zones[slices.IndexFunc(zones, func(z airspace.Zone) bool { return z.Identifier == name })].ID
		m.ok("zones", "authorise", id, "default")
		return id
	}
	revoked, removed, open := addZone("revoked"), addZone("removed"), addZone("open")
	site := apptest.Post[airspace.Site](t, api, "/v1/sites", map[string]any{"name": "Hub", "horizontal_separation_m": 8, "vertical_separation_m": 8, "layers": layers})
	kept, cancelled := apptest.Book(t, api), apptest.Book(t, api)
	backup := m.dir.Path("..", "fleet.zip")
	m.ok("backup", backup)

	m.ok("zones", "authorise", revoked, "default", "--revoke")
	m.ok("zones", "remove", removed)
	m.ok("sites", "remove", site.ID)
	newer := addZone("newer")
	list := func(source, message string) airspace.ZonesAdded {
		shared := map[string]any{"identifier": "shared", "message": message, "restriction": "PROHIBITED", "layers": layers}
		return apptest.Post[airspace.ZonesAdded](t, api, "/v1/zones", map[string]any{"source": source, "zones": []any{shared}})
	}
	list("first", "as agreed")
	shared := list("second", "as agreed").Zones[0].ID
	m.ok("route", "cancel", cancelled.RouteID, "--reason", "no")
	lost := apptest.Book(t, api)
	m.ok("projects", "create", "ops")
	m.ok("down")
	must(t, os.Rename(string(m.dir), string(m.dir)+".old"))

	m.refused(lost.RouteID+" of default/default", "restore", backup)
	if m.dir.HasDatabase() {
		t.Fatal("a refused restore left a database")
	}
	said := m.ok("restore", backup, "--drop-bookings")
	for _, want := range []string{"2 zone authorisations and 1 site", "files: default/ops\n", "2 newer zones", " 1 route.cancelled", lost.RouteID} {
		if !strings.Contains(said.stdout, want) {
			t.Errorf("restore did not say %q:\n%s", want, said.stdout)
		}
	}
	if strings.Contains(said.stdout, kept.RouteID) || strings.Contains(said.stderr, "Warning") {
		t.Errorf("restore named a booking that it holds, or warned:\n%s", said.stderr)
	}
	restored := m.up()
	api = client.New(restored.URL, restored.Key)
	authorised := map[string]int{}
	for _, zone := range apptest.Get[airspace.ZoneList](t, api, "/v1/zones").Zones {
		authorised[zone.ID] = len(zone.AuthorisedProjects)
	}
	if sites := apptest.Get[airspace.SiteList](t, api, "/v1/sites").Sites; len(sites) > 0 || !maps.Equal(authorised, map[string]int{revoked: 0, removed: 0, open: 1, newer: 0, shared: 0}) {
		t.Errorf("the restored sky has the sites %v and the authorisations %v", sites, authorised)
	}
	if replaced := list("first", "revised").Replaced; len(replaced) != 1 || !replaced[0].Kept {
		t.Errorf("a zone that the second source still lists was replaced as %+v", replaced)
	}
	m.ok("audit")
}

func TestARestoreWarnsUnlessItHasReadTheDirectoryLastInUse(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	original := m.up()
	api := client.New(original.URL, original.Key)
	secret := apptest.Record(t, api, "password", "hunter")
	first, second := m.dir.Path("..", "first.zip"), m.dir.Path("..", "second.zip")
	m.ok("backup", first)
	m.ok("forget", strconv.FormatInt(secret, 10), "--reason", "leaked")
	m.ok("down")
	must(t, os.Rename(string(m.dir), string(m.dir)+".old"))
	restore := func(backup, reads, warns string) {
		t.Helper()
		must(t, os.RemoveAll(string(m.dir)))
		if said := m.ok("restore", backup); !strings.Contains(said.stdout, reads) || !strings.Contains(said.stderr, warns) {
			t.Errorf("restore said:\n%s%s", said.stderr, said.stdout)
		}
	}

	loseEvents(t, m.dir+".old")
	restore(first, "forgotten 1 claim", "has lost events")
	m.ok("backup", second)
	restore(second, "It is as it was taken", "was not found")
}

func TestARestoreWarnsOfADirectoryThatWasReplacedBefore(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.ok("migrate")
	backup := m.dir.Path("..", "fleet.zip")
	m.ok("backup", backup)
	must(t, os.Rename(string(m.dir), string(m.dir)+".old"))
	for _, warns := range []bool{false, true} {
		if said := m.ok("restore", backup).stderr; strings.Contains(said, "erased text may be back") != warns {
			t.Errorf("want a warning: %t; restore said:\n%s", warns, said)
		}
		must(t, os.RemoveAll(string(m.dir)))
	}
}
