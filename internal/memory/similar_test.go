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
		t.Run(name, func(t *testing.T) { measureSimilar(t, instance, name) })
	}
}

func measureSimilar(t *testing.T, instance *apptest.Instance, name string) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	var rivals, shown, unrelated, quiet int
	for n, project := range strings.Split(string(data), "\n\n") {
		writer := join(t, instance, fmt.Sprint(name, "-", n), "agent-a")
		record := func(claim string) memory.Result {
			parts := strings.Split(claim, " | ")
			if len(parts) == 1 {
				return writer.remember(prose(claim))
			}
			return writer.remember(prose(parts[0], fields{"subject": parts[1], "predicate": parts[2], "value": parts[3]}))
		}
		var firsts []memory.ID
		var seconds []string
		for line := range strings.Lines(project) {
			if strings.HasPrefix(line, "#") {
				continue
			}
			first, second, hasRival := strings.Cut(strings.TrimSpace(line), " || ")
			result := record(first)
			if unrelated++; len(result.Data.Similar) == 0 {
				quiet++
			}
			if hasRival {
				firsts, seconds = append(firsts, result.Data.Claim.ID), append(seconds, second)
			}
		}
		for i, second := range seconds {
			if rivals++; slices.Contains(similarIDs(record(second)), firsts[i]) {
				shown++
			} else {
				t.Logf("missed: %s", second)
			}
		}
	}
	t.Logf("%d of %d rivals were shown; %d of %d unrelated writes showed nothing", shown, rivals, quiet, unrelated)
	if 10*shown < 9*rivals || 2*quiet <= unrelated {
		t.Error("want nine in ten rivals shown, and most unrelated writes to show nothing")
	}
}
