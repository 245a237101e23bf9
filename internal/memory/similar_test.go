package memory_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/model"
)

var realModel = flag.Bool("real", false, "measure similar claims with the default model")

func similarIDs(result memory.Result) (ids []memory.ID) {
	for _, claim := range result.Data.Similar {
		ids = append(ids, claim.ID)
	}
	return ids
}

func TestAWriteShowsSimilarClaimsAndOpensNoConflict(t *testing.T) {
	_, ada, ben := pair(t)
	ada.say("Invoices are stored in PostgreSQL.")
	withdrawn := ada.say("Releases are cut from the develop branch.")
	ada.change("retract", withdrawn)
	ada.say("Releases are cut from my own branch.", private)
	main := ada.say("Releases are cut from the main branch.")

	rival := ben.remember(prose("Publish releases from the stable branch only."))
	are(t, "similar", similarIDs(rival), main)
	equal(t, "certainly the same, and conflicts", []any{rival.Data.Similar[0].Same, len(ada.conflicts())}, []any{false, 0})
	are(t, "similar to something unrelated", similarIDs(ben.remember(prose("Lunch is at noon."))))

	ada.record("api", "port", 8080)
	are(t, "similar, beside the conflict that shows it", similarIDs(ben.remember(claimOf("api", "port", 9090))))

	observed := ada.record("parser", "layer", "domain", fields{"text": "It belongs there."})
	are(t, "similar by its key alone", similarIDs(ben.remember(claimOf("parser", "layer", "infrastructure",
		fields{"kind": "observation", "text": "Found under src/infra."}))), observed)
}

// TestSimilarClaimsOnTheDefaultModel gives the figures of docs/measurements.md. `make evaluate-similar` runs it.
func TestSimilarClaimsOnTheDefaultModel(t *testing.T) {
	if !*realModel {
		t.Skip("needs -real")
	}
	loaded, err := model.Load(t.Context(), model.OptionsFromEnvironment(os.Getenv))
	if err != nil {
		t.Fatal(err)
	}
	instance := apptest.Start(t, func(parts *app.Parts) { parts.Embedder = loaded.Embedder })
	for _, name := range []string{"rivals", "rivals-held-out"} {
		var total tally
		for n, project := range strings.Split(testdata(t, name), "\n\n") {
			total.record(t, join(t, instance, fmt.Sprint(name, "-", n), "agent-a"), project)
		}
		total.check(t, name)
	}

	var full, offTopic tally
	writer := join(t, instance, "full", "agent-a")
	full.record(t, writer, testdata(t, "rivals-held-out"))
	offTopic.record(t, writer, testdata(t, "off-topic"))
	full.check(t, "the held-out claims in one project")
	offTopic.check(t, "off-topic claims in that project")
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func linesOf(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

// written reads "text", or "text | subject | predicate | value".
func written(claim string) fields {
	parts := strings.Split(claim, " | ")
	if len(parts) == 1 {
		return prose(claim)
	}
	return prose(parts[0], fields{"subject": parts[1], "predicate": parts[2], "value": parts[3]})
}

// tally counts the rivals that were shown, and the unrelated writes that showed nothing.
type tally struct{ shown, rivals, quiet, unrelated int }

// record writes a project's claims, and then their rivals.
func (n *tally) record(t *testing.T, writer agent, project string) {
	t.Helper()
	var firsts []memory.ID
	var seconds []string
	for _, line := range linesOf(project) {
		first, second, hasRival := strings.Cut(line, " || ")
		result := writer.remember(written(first))
		if n.unrelated++; len(result.Data.Similar) == 0 {
			n.quiet++
		}
		if hasRival {
			firsts, seconds = append(firsts, result.Data.Claim.ID), append(seconds, second)
		}
	}
	for i, second := range seconds {
		if n.rivals++; slices.Contains(similarIDs(writer.remember(written(second))), firsts[i]) {
			n.shown++
		} else {
			t.Logf("missed: %s", second)
		}
	}
}

func (n *tally) check(t *testing.T, name string) {
	t.Helper()
	t.Logf("%s: %d of %d rivals were shown; %d of %d unrelated writes showed nothing", name, n.shown, n.rivals, n.quiet, n.unrelated)
	if 10*n.shown < 9*n.rivals || 2*n.quiet <= n.unrelated {
		t.Error("want nine in ten rivals shown, and most unrelated writes to show nothing")
	}
}
