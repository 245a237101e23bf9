package memory_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/memory/projectfile"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
)

func admin(t *testing.T, instance *apptest.Instance, project string) agent {
	return join(t, instance, project, "admin", scope.AllRoles()...)
}

func (a agent) export() string {
	a.Helper()
	var file bytes.Buffer
	if _, err := projectfile.Export(a.Context(), a.api, &file, true); err != nil {
		a.Fatal(err)
	}
	return file.String()
}

func (a agent) importing(file string) projectfile.Counts {
	a.Helper()
	counts, err := projectfile.Import(a.Context(), a.api, strings.NewReader(file), projectfile.ImportOptions{})
	if err != nil {
		a.Fatal(err)
	}
	return counts
}

func TestAProjectRoundTripsWhole(t *testing.T) {
	instance, ada, ben := pair(t)
	instance.StartFeed(t)
	cited := fields{"support": []memory.Citation{ada.ingest("ports.md", "The API listens on 8080.")}}
	port := ada.record("api", "port", wire.Raw("8080.000000000000000001"), cited)
	ben.record("api", "port", 9090)
	ada.remember(resolution(ada.conflict().ID, port))
	ben.record("api", "port", 7070)
	rule := ada.record("firewall", "opens", 1, superseding(ada.record("firewall", "opens", 0)))
	ada.remember(write("relate", fields{"id": rule, "to": port, "relation": "depends_on"}))
	ada.change("forget", ada.record("vault", "phrase", "quokkaberry"))
	secret := ben.record("firewall", "opens", 2, private)
	ada.record("api", "calls", "redis")
	ada.record("api", "calls", "kafka")
	setRules(t, instance, fields{"predicates": []fields{{"name": "calls", "values": "many"}}})
	ada.record("api", "calls", "s3")

	file, copied := admin(t, instance, "fleet").export(), admin(t, instance, "copy")
	equal(t, "imported", copied.importing(file), projectfile.Counts{Chunks: 1, Claims: 10, Conflicts: 4})
	equal(t, "the copy's export", copied.export(), file)
	are(t, "the private claim, for an admin", slices.DeleteFunc(copied.found("firewall"), func(id memory.ID) bool { return id != secret }))

	benThere := join(t, instance, "copy", "agent-b")
	for action, request := range map[string]fields{
		"lookup": {"include_history": true, "limit": 100}, "conflicts": {"include_resolved": true}, "search": {"query": "api firewall", "kind": "claim"},
	} {
		there := strings.ReplaceAll(asJSON(t, benThere.recall(action, request)), `"project":"copy"`, `"project":"fleet"`)
		equal(t, action, there, asJSON(t, ben.recall(action, request)))
	}

	benThere.change("forget", port)
	equal(t, "imported again", copied.importing(file), projectfile.Counts{Chunks: 1, Present: 14})
	are(t, "what was forgotten since", copied.states(port), memory.Forgotten)
	are(t, "the audit's findings", audited(t, instance))
	apptest.Refused(t, http.StatusForbidden, ada.api, http.MethodPost, "/v1/import", fields{})
}

func TestAnOldExportReplacesNewerTextOnlyIfAsked(t *testing.T) {
	instance, ada, _ := pair(t)
	ada.ingest("ports.md", "The API listens on 8080.")
	ada.ingest("hosts.md", "The API runs on two hosts.")
	owner := admin(t, instance, "fleet")
	old := owner.export()
	ada.ingest("ports.md", "The API listens on 9090.")
	newer := owner.export()

	equal(t, "imported", owner.importing(old), projectfile.Counts{Chunks: 1, ChunksKept: 1})
	batch := fields{"records": []fields{{"chunk": fields{"source": "markdown", "source_id": "ports.md", "text": "Older."}}}}
	equal(t, "a bare batch", apptest.Post[memory.Imported](t, owner.api, "/v1/import", batch), memory.Imported{ChunksKept: 1})
	equal(t, "the project", owner.export(), newer)

	counts, err := projectfile.Import(t.Context(), owner.api, strings.NewReader(old), projectfile.ImportOptions{ReplaceChunks: true})
	equal(t, "the error", err, nil)
	equal(t, "imported over it", counts, projectfile.Counts{Chunks: 2})
	equal(t, "the old text is back", strings.Contains(owner.export(), "listens on 8080"), true)
}

func TestAnImportNeverMixesTwoVersionsOfAFile(t *testing.T) {
	instance := apptest.Start(t)
	with := func(project, revision string, sections ...string) agent {
		owner := admin(t, instance, project)
		for i, text := range sections {
			apptest.Post[fields](t, owner.api, "/v1/ingest", fields{"source": "markdown", "source_id": "n.md", "chunk_index": i, "text": text, "extra": fields{"source_revision": revision}})
		}
		return owner
	}
	file := with("old", "a", "Intro", "Freeze on Fridays").export()
	for i, sections := range [][]string{{"Intro"}, {"Freeze on Mondays"}, {"Intro", "Freeze on Mondays", "Thaw on Tuesdays"}} {
		newer := with(fmt.Sprint("newer", i), "b", sections...)
		before, onlyAdmin := newer.export(), join(t, instance, fmt.Sprint("newer", i), "admin", scope.Admin)
		equal(t, "imported", onlyAdmin.importing(file), projectfile.Counts{ChunksKept: 2})
		equal(t, "the newer version", newer.export(), before)

		_, err := projectfile.Import(t.Context(), onlyAdmin.api, strings.NewReader(file), projectfile.ImportOptions{ReplaceChunks: true})
		equal(t, "the error", err, nil)
		equal(t, "the replaced version", newer.export(), file)
	}
	interrupted := with("interrupted", "a", "Intro")
	interrupted.importing(file)
	equal(t, "an import that was resumed", interrupted.export(), file)
}

func TestAnImportIsJudgedAgainstWhatIsThere(t *testing.T) {
	instance, ada, _ := pair(t)
	other := admin(t, instance, "other")
	imported, resident := ada.record("api", "port", 8080), other.record("api", "port", 9090)
	other.importing(admin(t, instance, "fleet").export())
	are(t, "members", memberIDs(other.conflict()), sorted(imported, resident)...)
}

// sizeLimit fails a request or reply that would not fit in a Lambda payload once escaped.
type sizeLimit struct{ http.RoundTripper }

func (l sizeLimit) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.RoundTripper.RoundTrip(request)
	if err == nil && max(request.ContentLength, response.ContentLength) > 3_000_000 {
		return nil, fmt.Errorf("%s is too large", request.URL.Path)
	}
	return response, err
}

func TestALargeProjectTravelsInSmallPayloads(t *testing.T) {
	instance := apptest.Start(t)
	source, copied := admin(t, instance, "fleet"), admin(t, instance, "copy")
	source.api.HTTP = &http.Client{Transport: sizeLimit{source.api.HTTP.Transport}}
	copied.api.HTTP = source.api.HTTP
	for i := range 7 {
		apptest.Post[fields](t, source.api, "/v1/ingest",
			fields{"source": "note", "source_id": fmt.Sprint(i), "text": "large", "extra": fields{"blob": strings.Repeat("x", 500_000)}})
	}
	file := source.export()
	equal(t, "chunks imported", copied.importing(file).Chunks, 7)
	equal(t, "the copy's export is the same", copied.export() == file, true)
}

func TestAnExportIsCheckedBeforeAnyOfItIsWritten(t *testing.T) {
	instance, ada, _ := pair(t)
	ada.ingest("a.md", "First.")
	ada.record("café", "port", 8080)
	file, target := admin(t, instance, "fleet").export(), admin(t, instance, "copy")
	lines := strings.SplitAfter(file, "\n")
	for want, broken := range map[string]string{
		"cut short":            strings.Join(lines[:3], ""),
		"line 1: an export":    strings.Join(lines[1:], ""),
		"the file holds 1":     lines[0] + lines[1] + lines[3],
		"line 3: polarity":     strings.Replace(file, `"polarity":1`, `"polarity":5`, 1),
		"line 3: history[0].t": strings.Replace(file, `"state":"active"`, `"state":"retracted"`, 1),
		"line 5: the export":   file + file,
	} {
		if _, err := projectfile.Import(t.Context(), target.api, strings.NewReader(broken), projectfile.ImportOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	equal(t, "counts", target.recall("status").Data.Counts, memory.Counts{})

	onWindows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(file, "\n", "\r\n\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	target.importing(onWindows)
	equal(t, "an export saved as UTF-16", target.export(), file)
}
