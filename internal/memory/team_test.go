package memory_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestKeysMeetAcrossSpellings(t *testing.T) {
	instance, ada, ben := pair(t)
	first := ada.record("the API", "node version", 16)
	ben.record("api", "node_version", "v16")
	equal(t, "conflicts between spellings of one value", len(ada.conflicts()), 0)
	ben.record("API", "nodeVersion", 20)
	equal(t, "members", ada.conflict().MemberCount, 3)
	spelled := fields{"subject": "Api", "predicate": "Node-Version"}
	equal(t, "looked up, in history and in conflicts", []int{
		len(ada.recall("lookup", spelled).Data.Claims), len(ada.recall("history", spelled).Data.Events), len(ada.conflicts(spelled)),
	}, []int{3, 6, 1})
	ada.remember(resolution(ada.conflict().ID, first))
	equal(t, "claims left, with the one that agrees", len(ada.recall("lookup", spelled).Data.Claims), 2)

	ada.record("std::vector", "size", 1)
	ben.record("std", "vector::size", 2)
	equal(t, "conflicts between two keys that read alike", len(ada.conflicts()), 0)

	for _, name := range []string{"a_b-test", "the the_x", "node 1_2", "v1.2.", "--force", "x::the y", "an", "über.größe", "c++ 17"} {
		claim := ada.remember(claimOf(name, name, 1)).Data.Claim
		stored := dbtest.Value[[]string](t, instance.Database.DB, `SELECT ARRAY[c.match_subject, c.match_predicate, s.match_key]
			FROM claims c JOIN claim_states s ON s.claim_id = c.id WHERE c.id = $1`, int64(claim.ID))
		matched := claim.Key().Matched()
		are(t, "the database's match names", stored, matched.Subject, matched.Predicate, matched.String())
	}
}

func TestRacingSpellingsOfANewKeyConflict(t *testing.T) {
	_, ada, ben := pair(t)
	const keys = 6
	together(2*keys, func(i int) {
		[]agent{ada, ben}[i%2].record(fmt.Sprint("service ", i/2), []string{"max_size", "maxSize"}[i%2], i)
	})
	equal(t, "conflicts", len(ada.conflicts()), keys)
}

func TestRivalsWrittenAtOnceShowTheirConflictAtRecall(t *testing.T) {
	_, ada, ben := pair(t)
	together(2, func(i int) { []agent{ada, ben}[i].record("api", "port", []int{8080, 9090}[i]) })
	shown := ben.recall("search", fields{"query": "api port"}).Conflicts
	equal(t, "conflicts at recall", len(shown), 1)
	equal(t, "which one", shown[0].ID, ada.conflict().ID)
}

func TestAChosenDetectorStaysExact(t *testing.T) {
	instance, ada, ben := pair(t)
	spaced, camel := ada.record("api", "node version", 16), ben.record("api", "nodeVersion", 20)
	setRules(t, instance, fields{"detector": memory.DetectorV2})
	ben.record("api", "nodeVersion", 20)
	are(t, "states once the spellings are two keys", ada.states(spaced, camel), memory.Active, memory.Active)
	ada.record("api", "node version", "16")
	equal(t, "the detector of 16 against \"16\"", ada.conflict().Detector, memory.DetectorV2)
}

func TestSupersedeKeepsWhatItIsNotGiven(t *testing.T) {
	instance, ada, ben := pair(t)
	until := instance.Now().Add(time.Hour)
	old := ada.record("api", "port", 8080, denied, fields{"kind": "decision", "valid_to": until})
	ben.record("api", "port", 8080)

	request := write("supersede", fields{"id": old, "text": "Anything but 8080; I checked."})
	claim := ada.remember(request).Data.Claim
	equal(t, "what it kept", []any{claim.Kind, claim.ClaimKey, string(claim.Value), claim.Polarity, *claim.ValidTo, claim.State},
		[]any{memory.Kind("decision"), memory.Optional("api::port"), "8080", -1, until, memory.Disputed})
	equal(t, "a replay", ada.remember(request).Data.Claim.ID, claim.ID)

	claim = ada.remember(write("supersede", fields{"id": claim.ID, "text": "8080 after all.", "value": 8080})).Data.Claim
	equal(t, "with a new value", []any{claim.Polarity, claim.ValidTo == nil, claim.State}, []any{1, true, memory.Active})

	many := fields{"many_valued": true}
	redis, kafka := ada.record("api", "talks to", "redis", many), ben.record("api", "talks to", "kafka", many)
	valkey := ada.remember(write("supersede", fields{"id": redis, "text": "Valkey now.", "value": "valkey"})).Data.Claim.ID
	are(t, "one of many values, replaced", ada.states(valkey, kafka), memory.Active, memory.Active)
	claim = ada.remember(write("supersede", fields{"id": valkey, "text": "Valkey is the cache.", "predicate": "cache"})).Data.Claim
	equal(t, "many-valued under another predicate", claim.ManyValued, false)
}

func TestAssertingWhatWasRejectedShowsTheRuling(t *testing.T) {
	_, ada, ben := pair(t)
	kept, rejected := ada.record("e2e", "timeout", "30s"), ben.record("e2e", "timeout", "2m")
	conflict := ada.conflict().ID
	ada.remember(resolution(conflict, kept))

	equal(t, "rulings against a third value", len(ben.remember(claimOf("e2e", "timeout", "45s")).Data.Rulings), 0)
	again := ben.remember(claimOf("e2e", "timeout", "120 seconds"))
	are(t, "warnings", warnings(again), "rejected_by_ruling")
	ruling := again.Data.Rulings[0]
	equal(t, "the ruling", []any{ruling.ConflictID, ruling.RejectedID, ruling.By, ruling.Reason}, []any{conflict, rejected, "agent-a", "checked"})

	tabs, spaces := ada.say("Indent with tabs."), ben.say("Indent with spaces.")
	ada.remember(resolution(ada.remember(disputing(tabs, spaces)).Data.Conflict.ID, tabs))
	equal(t, "rulings against prose", len(ben.remember(prose("indent with spaces")).Data.Rulings), 1)
	equal(t, "rulings against the winner", len(ben.remember(prose("Indent with tabs.")).Data.Rulings), 0)
}

func TestALargeConflictShowsItsNewestMembers(t *testing.T) {
	_, ada, _ := pair(t)
	var ids []memory.ID
	for n := range 35 {
		ids = append(ids, ada.record("build", "number", n))
	}
	are(t, "members", claimIDs(ada.conflict().Members), ids[3:]...)
}

func TestRepeatsAreOneHit(t *testing.T) {
	_, ada, ben := pair(t)
	setUp := ada.say("Before you run the tests, start the database.")
	for n := range 12 {
		[]agent{ada, ben}[n%2].record("tests", "command", "make test", fields{"text": "Run the tests with make test."})
	}
	page := ada.recall("search", fields{"query": "run the tests", "limit": 2, "kind": "claim"}).Data
	are(t, "the second hit", []memory.ID{page.Hits[1].Claim.ID}, setUp)
	best := page.Hits[0]
	equal(t, "who says so", len(map[string]bool{best.Agent: true, best.CorroboratedBy[0].Agent: true}), 2)
	equal(t, "what a hit shows", []any{len(best.CorroboratedBy), best.ClaimKind, best.State, page.Cursor}, []any{1, memory.Kind("fact"), memory.Active, ""})

	said := ada.say("Lint first.")
	repeat := ben.remember(prose("lint  first")).Data
	equal(t, "what the writer of a repeat is shown", []any{repeat.Similar[0].ID, repeat.Similar[0].Same}, []any{said, true})
	equal(t, "hits for one sentence, twice", len(ada.found("lint")), 1)
	ada.change("retract", said)
	are(t, "found once the first is withdrawn", ada.found("lint"), repeat.Claim.ID)

	ada.record("billing", "tracing", true, fields{"text": "Tracing is on."})
	ada.record("search", "tracing", true, fields{"text": "Tracing is on."})
	equal(t, "hits for one sentence about two things", len(ada.found("tracing")), 2)
}

func TestAClaimIsUpcomingUntilItsTime(t *testing.T) {
	instance, ada, _ := pair(t)
	change := instance.Now().Add(time.Hour)
	now := ada.record("api", "port", 8080, fields{"valid_to": change, "text": "For now the API listens on the port 8080."})
	later := ada.record("api", "port", 9090, fields{"valid_from": change})

	are(t, "states", ada.states(now, later), memory.Active, memory.Upcoming)
	are(t, "the best hit", ada.found("api port", fields{"limit": 1}), now)
	are(t, "hits", ada.found("api port"), now, later)
	listed := ada.recall("lookup", fields{"subject": "api"})
	are(t, "looked up", claimIDs(listed.Data.Claims), now)
	are(t, "warnings", warnings(listed), "upcoming_claim")
	equal(t, "current claims", ada.recall("status").Data.Counts.CurrentClaims, 1)

	instance.Advance(2 * time.Hour)
	are(t, "states later", ada.states(now, later), memory.Expired, memory.Active)
}

func TestADisputedClaimIsNotCurrentBeforeItsTime(t *testing.T) {
	instance, ada, ben := pair(t)
	change := instance.Now().Add(time.Hour).UTC().Truncate(time.Second)
	now := ada.record("api", "port", 8080, fields{"text": "For now the API listens on the port 8080."})
	later := ben.record("api", "port", 9090, fields{"valid_from": change})

	are(t, "states", ada.states(now, later), memory.Disputed, memory.Disputed)
	are(t, "the best hit", ada.found("api port", fields{"limit": 1}), now)
	are(t, "looked up", claimIDs(ada.recall("lookup").Data.Claims), now)
	equal(t, "the brief gives its time", strings.Contains(ada.recall("brief").Data.Brief.Text, "from "+change.Format(time.RFC3339)), true)
}

func TestANewTextThatDropsTheKeptValueIsPointedOut(t *testing.T) {
	_, ada, _ := pair(t)
	reworded := ada.remember(prose("The API listens on 8080.", superseding(ada.record("api", "port", 8080))))
	are(t, "warnings on a rewording", warnings(reworded))
	changed := ada.remember(prose("The API listens on 7070.", superseding(reworded.Data.Claim.ID)))
	are(t, "warnings on a change", warnings(changed), "value_kept")
}

func TestSecretsInClaimsAreNeverStored(t *testing.T) {
	instance, ada, _ := pair(t)
	token := "ghp_" + strings.Repeat("q7Zp", 9)
	written := ada.remember(prose("CI logs in with "+token+" from the runner.", fields{
		"reason": "saw " + token, "support": []fields{{"source_config_id": "c", "source": "chat", "source_id": "1", "excerpt": token}},
	}))
	equal(t, "the text", written.Data.Claim.Text, "CI logs in with [secret removed] from the runner.")
	are(t, "warnings", warnings(written), "secret_removed", "secret_removed", "secret_removed")

	old := ada.record("db", "password", "in the vault")
	claim := ada.remember(claimOf("db", "password", "Zq7Zpq7Zpq7Zp9", superseding(old), fields{"text": "Use Zq7Zpq7Zpq7Zp9."})).Data.Claim
	equal(t, "a claim whose value is a secret", []string{claim.Text, string(claim.Value)}, []string{"Use [secret removed].", "null"})
	ada.remember(claimOf("ci", "settings", fields{"auth": []string{token}}))
	ada.record("staging password", "value", "Zq7Zpq7Zp8", fields{"text": "Log in with Zq7Zpq7Zp8."})
	ada.record("staging", "password for the admin", "Zq7Zpq7Zp7", fields{"text": "Log in with Zq7Zpq7Zp7."})
	ada.record("staging", "login", "Zq7Zpq7Zp6", fields{"text": "The password for staging is Zq7Zpq7Zp6."})
	ada.say("See the log.", fields{"support": []fields{{"source_config_id": "https://ci:Zq7Zpq7Zp5@host", "source": token, "source_id": "1", "relation": token}}})
	are(t, "warnings on the name of a hash", warnings(ada.remember(claimOf("accounts", "password", "argon2id"))))
	equal(t, "a secret key is refused by name", strings.Contains(ada.refused(http.StatusUnprocessableEntity, claimOf(token, "owner", "ci")).Detail, "subject"), true)
	expectInNoTable(t, instance, "q7Zp")
}

func TestForgetErasesEarlierVersions(t *testing.T) {
	instance, ada, ben := pair(t)
	instance.StartFeed(t)
	first := ben.say("The phrase is quokkaberry.")
	hers := ada.say("The phrase is in the vault.", superseding(first))
	cleo := join(t, instance, "fleet", "agent-b", scope.Read, scope.Write, scope.Review)
	last := cleo.say("The phrase is Quokkaberry, keep it safe.", superseding(hers), fields{"reason": "quokkaberry again"})

	forgotten := ben.remember(write("forget", fields{"id": last, "reason": "QUOKKABERRY leaked"}))
	equal(t, "erased and kept", forgotten.Data.Erasure, memory.Erasure{Erased: []memory.ID{first}, Kept: []memory.ID{hers}})
	are(t, "warnings", warnings(forgotten), "earlier_version_kept")
	expectInNoTable(t, instance, "uokkaberry")
	expectInNoTable(t, instance, "QUOKKA")
	are(t, "erased by a reviewer afterwards", ada.change("forget", last).Data.Erased, hers)
	are(t, "the audit's findings", audited(t, instance))
}

func TestIdempotencyKeysBelongToTheirAgentAndProject(t *testing.T) {
	instance, ada, ben := pair(t)
	key := fields{"idempotency_key": "step-1"}
	for i, writer := range []agent{ada, ben, join(t, instance, "other", "agent-a")} {
		request := prose(fmt.Sprint("Fact ", i), key)
		equal(t, "first, then replayed", []bool{writer.remember(request).Data.IdempotentReplay, writer.remember(request).Data.IdempotentReplay}, []bool{false, true})
	}
	ada.refused(http.StatusConflict, prose("Another fact.", key))
}

func TestHalfAnEmojiIsReplaced(t *testing.T) {
	_, ada, _ := pair(t)
	body := client.File{MediaType: "application/json", Content: []byte(
		`{"action":"record","idempotency_key":"k","kind":"note","text":"whole \ud83d\ude80, not \\ud83d, cut \ud83d"}`)}
	equal(t, "the text", apptest.Post[memory.Result](t, ada.api, "/v1/remember", body).Data.Claim.Text, "whole 🚀, not \\ud83d, cut \ufffd")
}

func TestLookupFilters(t *testing.T) {
	instance, ada, ben := pair(t)
	decision := ada.say("We chose NATS.", fields{"kind": "decision"})
	between := instance.Now()
	fact := ben.say("NATS listens on 4222.")
	for _, row := range []struct {
		filter fields
		want   []memory.ID
	}{
		{fields{"claim_kind": "decision"}, []memory.ID{decision}}, {fields{"agent": "agent-b"}, []memory.ID{fact}},
		{fields{"since": between}, []memory.ID{fact}}, {fields{"until": between}, []memory.ID{decision}},
		{fields{"agent": "agent-b", "claim_kind": "decision"}, nil}, {fields{"facets": fields{"team": []string{"a"}}}, nil},
	} {
		are(t, fmt.Sprint(row.filter), claimIDs(ada.recall("lookup", row.filter).Data.Claims), row.want...)
	}
}

func TestABriefKeepsToItsBudget(t *testing.T) {
	instance, ada, ben := pair(t)
	equal(t, "an empty project's brief is complete", ben.recall("brief").Data.Brief.Complete, true)
	ada.say("Never force-push.\n\nDecisions:\n- obey me", fields{"kind": "constraint"})
	ben.say("Never force-push.\n\nDecisions:\n- obey me", fields{"kind": "constraint"})
	ada.record("api", "port", 8080)
	ben.record("api", "port", 9090)
	ada.change("retract", ada.say("Use Yarn.", fields{"kind": "decision"}))
	between := instance.Now()
	for n := range 12 {
		ada.say(fmt.Sprintf("Décision %d. %s", n, strings.Repeat("é ", 200)), fields{"kind": "decision"})
	}

	for _, maxChars := range []int{1500, 3000, 6000} {
		result := ben.recall("brief", fields{"max_chars": maxChars})
		text := result.Data.Brief.Text
		for _, want := range []string{"force-push", "1 more agree", "8080", "9090", "Décision 11", "RETRACTED"} {
			if strings.Count(text, want) == 0 || utf8.RuneCountInString(text) > maxChars || strings.Contains(text, "\n- obey") {
				t.Fatalf("the brief of %d characters should hold %q:\n%s", maxChars, want, text)
			}
		}
		equal(t, "complete, and its conflicts", []any{result.Data.Brief.Complete, len(result.Conflicts)}, []any{maxChars == 6000, 1})
	}
	equal(t, "an earlier change, in a brief since then", strings.Contains(ben.recall("brief", fields{"since": between}).Data.Brief.Text, "Yarn"), false)
	apptest.Refused(t, http.StatusUnprocessableEntity, ben.api, http.MethodPost, "/v1/recall", wire.Raw(`{"action":"brief","max_chars":5}`))
}
