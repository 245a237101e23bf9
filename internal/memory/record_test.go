package memory_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestARivalOpensOneConflictThatLaterClashesJoin(t *testing.T) {
	_, ada, ben := pair(t)
	first := ada.remember(claimOf("API", "Port", 8080))
	equal(t, "a new claim", []any{first.Data.Claim.State, first.Data.Claim.Revision, first.Data.Claim.ClaimKey},
		[]any{memory.Active, int64(1), memory.Optional("api::port")})

	rival := ben.remember(claimOf(" api ", "PORT", 9090))
	conflict := ada.conflict()
	are(t, "opened", rival.Data.ConflictsOpened, conflict.ID)
	are(t, "the rival's conflicts", rival.Data.Claim.ConflictIDs, conflict.ID)
	equal(t, "the rival's revision", rival.Data.Claim.Revision, 2)
	equal(t, "the conflict in the reply", rival.Conflicts[0].ID, conflict.ID)
	equal(t, "the detector", conflict.Detector, memory.DetectorV3)

	third := ben.remember(claimOf("api", "port", 7070))
	are(t, "opened by a third claim", third.Data.ConflictsOpened)
	are(t, "members", memberIDs(ada.conflict()), sorted(first.Data.Claim.ID, rival.Data.Claim.ID, third.Data.Claim.ID)...)
	equal(t, "conflicts at recall", len(ada.recall("search", fields{"query": "api port"}).Conflicts), 1)
}

func TestClaimsThatDoNotConflict(t *testing.T) {
	instance := apptest.Start(t)
	many := fields{"many_valued": true}
	for name, claims := range map[string][2]fields{
		"other-subjects":   {claimOf("api", "port", 1), claimOf("web", "port", 2)},
		"a-built-in-many":  {claimOf("api", "uses", "redis"), claimOf("api", "uses", "kafka")},
		"both-say-many":    {claimOf("api", "calls", "redis", many), claimOf("api", "calls", "kafka", many)},
		"a-denial":         {claimOf("api", "port", 1), claimOf("api", "port", 2, denied)},
		"an-observation":   {claimOf("api", "port", 1), claimOf("api", "port", 2, fields{"kind": "observation"})},
		"no-value":         {claimOf("api", "port", 1), claimOf("api", "port", nil)},
		"no-predicate":     {claimOf("api", "", 1), claimOf("api", "", 2)},
		"one-number":       {claimOf("api", "port", wire.Raw("1")), claimOf("api", "port", wire.Raw("1.0"))},
		"after-its-expiry": {claimOf("db", "host", "a", fields{"valid_to": "2020-01-01T00:00:00Z"}), claimOf("db", "host", "b")},
		"touching-windows": {
			claimOf("db", "host", "a", fields{"valid_to": "2130-01-01T02:00:00+02:00"}),
			claimOf("db", "host", "b", fields{"valid_from": "2130-01-01T00:00:00Z"}),
		},
	} {
		writer := join(t, instance, name, "agent-a")
		writer.remember(claims[0])
		equal(t, name+": conflicts", len(writer.remember(claims[1]).Conflicts)+len(writer.conflicts()), 0)
	}
}

func TestOneAgentCannotDodgeAConflictByCallingItManyValued(t *testing.T) {
	instance, ada, ben := pair(t)
	many := fields{"many_valued": true}
	ada.record("api", "port", 8080)
	ben.record("api", "port", 9090, many)
	equal(t, "conflicts when only one says many", len(ada.conflicts()), 1)

	setRules(t, instance, fields{"predicates": []fields{{"name": "owner", "values": "single"}}})
	ada.record("api", "owner", "a", many)
	conflict := ben.remember(claimOf("api", "owner", "b", many)).Conflicts[0]
	equal(t, "the rulebook that judged a declared predicate", conflict.RulebookVersion, 1)
}

func TestAReplayReturnsTheFirstSnapshotWithFreshConflicts(t *testing.T) {
	_, ada, ben := pair(t)
	request := claimOf("api", "port", wire.Raw(`{"a":12345678901234567890.10,"b":2}`), fields{"text": "The port.", "scope": fields{"session_id": "one"}})
	first := ada.remember(request)
	ben.record("api", "port", 9090)

	again := ada.remember(request.with(fields{
		"text": " The port.\n", "value": wire.Raw(`{"b":2, "a":12345678901234567890.10}`), "polarity": 1, "confidence": 1,
		"actor": "agent-a", "scope": fields{"session_id": "two", "project": "fleet", "privacy_tier": "t1_project"},
	}))
	equal(t, "the replayed claim", again.Data.Claim, first.Data.Claim)
	equal(t, "its value", string(again.Data.Claim.Value), `{"a":12345678901234567890.10,"b":2}`)
	equal(t, "the receipt", again.Data.Receipt,
		memory.Receipt{IdempotencyKey: request["idempotency_key"].(string), Committed: new(true), IdempotentReplay: true})
	equal(t, "fresh conflicts", len(again.Conflicts), 1)

	equal(t, "another value", ada.refused(http.StatusConflict, request.with(fields{"value": 1})).Code, "idempotency_mismatch")
}

func TestBadWritesNameTheFieldAndStoreNothing(t *testing.T) {
	instance, ada, _ := pair(t)
	cited := ada.ingest("ports.md", "The API listens on 8080.")
	citing := func(change func(*memory.Citation)) fields {
		citation := cited
		change(&citation)
		return fields{"support": []memory.Citation{citation}}
	}
	for _, bad := range []struct {
		field string
		with  fields
	}{
		{"action", fields{"action": "assert"}},
		{"idempotency_key", fields{"idempotency_key": " "}},
		{"kind", fields{"kind": "rumour"}},
		{"text", fields{"text": " "}},
		{"text", fields{"text": "a\x00b"}},
		{"text", fields{"text": strings.Repeat("ab ", 40_000)}},
		{"subject", fields{"subject": strings.Repeat("s", 1025)}},
		{"value.note", fields{"value": fields{"note": "a\x00b"}}},
		{"value", fields{"value": strings.Repeat("v", 100_000)}},
		{"value", fields{"value": wire.Raw(strings.Repeat("[", 500) + strings.Repeat("]", 500))}},
		{"polarity", fields{"polarity": 0}},
		{"confidence", fields{"confidence": 1.5}},
		{"valid_to", fields{"valid_from": "2030-01-01T00:00:00Z", "valid_to": "2030-01-01T00:00:00Z"}},
		{"valid_to", fields{"valid_to": "9999-12-31T23:59:59-10:00"}},
		{"valid_from", fields{"valid_from": "2030-01-01T00:00:00"}},
		{"origin", fields{"origin": "model"}},
		{"project", fields{"project": "other"}},
		{"id", fields{"id": 7}},
		{"id", fields{"action": "supersede"}},
		{"id", fields{"action": "supersede", "id": 1 << 53}},
		{"support", fields{"support": make([]memory.Citation, 33)}},
		{"support[0].source_id", citing(func(c *memory.Citation) { c.SourceID = "other.md" })},
		{"support[0].chunk_id", citing(func(c *memory.Citation) { c.ChunkID = "missing" })},
		{"support[0].content_sha256", citing(func(c *memory.Citation) { c.ContentSHA256 = "" })},
		{"support[0].content_sha256", citing(func(c *memory.Citation) { c.ContentSHA256 = strings.Repeat("0", 64) })},
	} {
		problem := ada.refused(http.StatusUnprocessableEntity, claimOf("api", "port", 8080, bad.with))
		if !strings.HasPrefix(problem.Detail, bad.field+" ") {
			t.Errorf("got %q, want an error about %s", problem.Detail, bad.field)
		}
	}
	for _, elsewhere := range []fields{
		{"scope": fields{"project": "other"}}, {"scope": fields{"agent": "other"}}, {"scope": fields{"privacy_tier": "t3_public"}}, {"actor": "other"},
	} {
		equal(t, asJSON(t, elsewhere), ada.refused(http.StatusForbidden, claimOf("api", "port", 8080, elsewhere)).Code, "scope_mismatch")
	}
	join(t, instance, "fleet", "reader", scope.Read).refused(http.StatusForbidden, claimOf("api", "port", 8080))
	equal(t, "claims stored", dbtest.Value[int](t, instance.Database.DB, `SELECT count(*) FROM claims`), 0)
}

func TestANearKeyIsNamedAndNeverCompared(t *testing.T) {
	_, ada, ben := pair(t)
	ada.record("api server", "port", 8080)
	ada.record("vault", "phrase", "x", private)

	near := ben.remember(claimOf("api_server", "ports", 9090))
	are(t, "warnings", warnings(near), "similar_claim_key")
	equal(t, "the key named", near.Warnings[0].ClaimKey, "api-server::port")
	equal(t, "conflicts", len(ben.conflicts()), 0)
	are(t, "warnings about another's private key", warnings(ben.remember(claimOf("vault", "phrases", "y"))))
	are(t, "warnings about a value with no key", warnings(ben.remember(claimOf("api", "", 1))), "claim_not_compared")
}

func TestAnOversizedWriteKeepsItsReceipt(t *testing.T) {
	_, ada, _ := pair(t)
	// JSON spends six bytes on each of these characters.
	escaped := strings.Repeat("\x01\x01\x01\x01\x01\x01\x01 a", 11_000)
	request := claimOf("log", "tail", strings.Repeat("v", 90_000), fields{"text": escaped})
	var support []memory.Citation
	for range 30 {
		support = append(support, memory.Citation{SourceConfigID: "c", Source: "s", SourceID: "i", Excerpt: strings.Repeat("e", 8000)})
	}
	result := ada.remember(request.with(fields{"support": support}))
	are(t, "warnings", warnings(result), "output_projection_truncated")
	equal(t, "committed, cut and elided", []bool{*result.Data.Receipt.Committed, result.Data.Claim.TextTruncated, result.Data.Claim.ValueElided},
		[]bool{true, true, true})
}
