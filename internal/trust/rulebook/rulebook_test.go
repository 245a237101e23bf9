package rulebook_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fleetline/fleetline/internal/airspace"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/signing"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// council is a tenant and the people who sign its rulebook.
type council struct {
	*apptest.Instance
	t        *testing.T
	ceremony rulebook.Service
	keys     map[string]*signing.Key
}

func convene(t *testing.T) council {
	c := council{Instance: apptest.Start(t), t: t, keys: map[string]*signing.Key{}}
	c.ceremony = app.NewRulebook(c.Database.As(t, grants.Ceremony))
	for _, name := range []string{"ops", "safety", "legal", "outsider"} {
		c.keys[name], _ = signing.KeyFromSecret(signing.NewSecret(), signing.ForRulebooks)
	}
	return c
}

func (c council) quorum(threshold int, names ...string) rulebook.Quorum {
	quorum := rulebook.Quorum{Threshold: threshold}
	for _, name := range names {
		quorum.Signers = append(quorum.Signers, rulebook.Signer{Name: name, PublicKey: c.keys[name].Public.X})
	}
	return quorum
}

func (c council) chain() rulebook.Chain {
	return apptest.Get[rulebook.Chain](c.t, c.Admin, "/v1/rulebook")
}

func separation(meters int) rulebook.Document {
	return rulebook.Document{"policy": wire.Raw(fmt.Sprintf(`{"horizontal_separation_m":%d}`, meters))}
}

// propose drafts the successor of the rulebook in force. The first signer is its author.
func (c council) propose(patch rulebook.Document, quorum rulebook.Quorum, signers ...string) rulebook.Proposal {
	inForce := c.chain().InForce
	rules, err := app.RulebookSections().Amend(inForce.Rules, patch)
	if err != nil {
		c.t.Fatal(err)
	}
	return c.signed(rulebook.Statement{
		Schema: rulebook.Schema, Tenant: "default", Predecessor: inForce.SHA256, Author: signers[0],
		ProposedAt: c.Now(), Quorum: quorum, Rules: rules,
	}, signers...)
}

func (c council) signed(statement rulebook.Statement, signers ...string) rulebook.Proposal {
	proposal := rulebook.Proposal{Statement: statement}
	for _, name := range signers {
		if err := proposal.Sign(c.keys[name]); err != nil {
			c.t.Fatal(err)
		}
	}
	return proposal
}

func (c council) activate(proposal rulebook.Proposal) rulebook.Activation {
	c.t.Helper()
	activation, err := c.ceremony.Activate(c.t.Context(), proposal)
	if err != nil {
		c.t.Fatal(err)
	}
	return activation
}

func (c council) separationInForce() (meters float64, version int64) {
	inForce := apptest.Get[airspace.PolicyInForce](c.t, c.Admin, "/v1/policy")
	return inForce.Policy.HorizontalSeparationM, inForce.Version
}

func TestAnAdminChangesTheRulesOnlyUntilBootstrap(t *testing.T) {
	c := convene(t)
	apptest.Post[rulebook.Change](t, c.Admin, "/v1/rulebook", separation(40))
	again := apptest.Post[rulebook.Change](t, c.Admin, "/v1/rulebook", wire.Raw(`{"policy":{"horizontal_separation_m":40.0}}`))
	if _, version := c.separationInForce(); !again.Repeat || again.Version != 1 || version != 1 {
		t.Errorf("the same change again gave version %d, with version %d in force", again.Version, version)
	}
	for patch, want := range map[string]string{
		`{"policy":{"horizontal_separation_m":-1}}`: "horizontal_separation_m",
		`{"policy":{"horizontal":1}}`:               "horizontal is not a known field",
		`{"weather":{}}`:                            "weather is not a section",
	} {
		if problem := apptest.Refused(t, 422, c.Admin, "POST", "/v1/rulebook", wire.Raw(patch)); !strings.Contains(problem.Detail, want) {
			t.Errorf("%s gave %s", patch, problem.Body)
		}
	}
	root := c.propose(nil, c.quorum(2, "ops", "safety"), "ops", "safety")
	if _, err := c.Services.Rulebook.Activate(t.Context(), root); !store.IsDenied(err) {
		t.Errorf("the runtime login's ceremony gave %v", err)
	}
	c.activate(root)
	if problem := apptest.Refused(t, 403, c.Admin, "POST", "/v1/rulebook", separation(10)); problem.Code != "rulebook_signed" {
		t.Errorf("got %s", problem.Body)
	}
	if meters, version := c.separationInForce(); meters != 40 || version != 2 {
		t.Errorf("%v m in version %d", meters, version)
	}
}

func TestARuleThatIsLeftOutNeverReadsAsZero(t *testing.T) {
	c := convene(t)
	apptest.Post[rulebook.Change](t, c.Admin, "/v1/rulebook", wire.Raw(`{"policy":{"battery_floor_pct":35,"max_delay_s":20}}`))
	apptest.Post[rulebook.Change](t, c.Admin, "/v1/rulebook", wire.Raw(`{"policy":{"battery_floor_pct":null}}`))
	if got := apptest.Get[airspace.PolicyInForce](t, c.Admin, "/v1/policy").Policy; got.BatteryFloorPct != 20 || got.MaxDelayS != 20 {
		t.Errorf("after a null: %+v", got)
	}

	statement := c.propose(nil, c.quorum(2, "ops", "safety"), "ops").Statement
	statement.Rules, _ = statement.Rules.Patched(rulebook.Document{"policy": wire.Raw(`{"battery_floor_pct":null}`)})
	_, err := c.ceremony.Activate(t.Context(), c.signed(statement, "ops", "safety"))
	if !strings.Contains(fmt.Sprint(err), "battery_floor_pct is required") {
		t.Errorf("a proposal with no battery floor gave %v", err)
	}
}

func TestTheOutgoingQuorumDecides(t *testing.T) {
	c := convene(t)
	three, lax := c.quorum(3, "ops", "safety", "legal"), c.quorum(1, "ops", "outsider")
	secondRoot := c.propose(nil, lax, "ops", "outsider")
	c.activate(c.propose(nil, three, "ops", "safety", "legal"))

	approved := c.propose(separation(50), lax, "ops", "safety", "legal")
	edited := func(edit func(*rulebook.Statement), signers ...string) rulebook.Proposal {
		statement := approved.Statement
		edit(&statement)
		if len(signers) == 0 {
			return rulebook.Proposal{Statement: statement, Signatures: approved.Signatures}
		}
		return c.signed(statement, signers...)
	}
	short := c.propose(separation(50), three, "ops", "safety")
	everyone := []string{"ops", "safety", "legal"}
	for name, refused := range map[string]struct {
		proposal rulebook.Proposal
		code     string
	}{
		"below the threshold":     {short, "not_approved"},
		"one signer twice":        {rulebook.Proposal{Statement: short.Statement, Signatures: append(short.Signatures, short.Signatures...)}, "not_approved"},
		"under its own quorum":    {c.propose(nil, lax, "ops", "outsider"), "not_approved"},
		"edited after signing":    {edited(func(s *rulebook.Statement) { s.Reason = "harmless" }), "not_approved"},
		"in another's name":       {edited(func(s *rulebook.Statement) { s.Author = "outsider" }, everyone...), "not_approved"},
		"a second root":           {secondRoot, "already_bootstrapped"},
		"for another tenant":      {edited(func(s *rulebook.Statement) { s.Tenant = "other" }, everyone...), "stale_proposal"},
		"rules that cannot serve": {edited(func(s *rulebook.Statement) { s.Rules = separation(50) }, everyone...), "invalid_input"},
		"one key, two names":      {c.propose(nil, rulebook.Quorum{Threshold: 2, Signers: []rulebook.Signer{three.Signers[0], {Name: "twin", PublicKey: three.Signers[0].PublicKey}}}, everyone...), "invalid_input"},
	} {
		if _, err := c.ceremony.Activate(t.Context(), refused.proposal); !fault.Is(err, refused.code) {
			t.Errorf("%s: got %v, want %s", name, err, refused.code)
		}
	}

	c.activate(approved)
	if _, err := c.ceremony.Activate(t.Context(), c.propose(nil, lax, "ops")); !fault.Is(err, "not_approved") {
		t.Errorf("with a threshold of one, the author alone gave %v", err)
	}
	c.activate(c.propose(nil, lax, "outsider", "ops"))
}

func TestOfTwoRivalsOneWinsAndRevertingAppends(t *testing.T) {
	c := convene(t)
	quorum := c.quorum(2, "ops", "safety")
	root := c.propose(nil, quorum, "ops", "safety")
	c.activate(root)

	outcomes := make(chan error)
	rivals := []rulebook.Proposal{c.propose(separation(50), quorum, "ops", "safety"), c.propose(separation(60), quorum, "safety", "ops")}
	for _, rival := range rivals {
		go func() {
			_, err := c.ceremony.Activate(t.Context(), rival)
			outcomes <- err
		}()
	}
	if a, b := <-outcomes, <-outcomes; (a == nil) == (b == nil) || fault.Is(a, "stale_proposal") == fault.Is(b, "stale_proposal") {
		t.Fatalf("the rivals got %v and %v", a, b)
	}
	if again := c.activate(root); !again.Repeat || again.Version.Version != 1 || c.chain().InForce.Version != 2 {
		t.Errorf("repeating the root gave %+v", again)
	}
	c.activate(c.propose(root.Statement.Rules, quorum, "ops", "safety"))
	if meters, version := c.separationInForce(); meters != 30 || version != 3 || len(c.chain().Earlier) != 3 {
		t.Errorf("after reverting: %v m in version %d", meters, version)
	}
}

func TestADatabaseCredentialAloneCannotChangeSignedRules(t *testing.T) {
	c := convene(t)
	quorum := c.quorum(2, "ops", "safety")
	c.activate(c.propose(nil, quorum, "ops", "safety"))
	forged := c.propose(separation(1), c.quorum(2, "outsider", "legal"), "outsider", "legal")
	proposal, _ := wire.Marshal(forged)
	rules, _ := wire.Marshal(forged.Statement.Rules)

	const insert = `INSERT INTO rulebook_versions (tenant, version, previous, event_id, document, created_at)
		VALUES ('default', $1, $2, gen_random_uuid(), $3, now())`
	stolen := c.Database.As(t, grants.Ceremony)
	dbtest.Exec(t, c.Database.DB, insert, 2, 1, string(rules))
	dbtest.Exec(t, stolen, insert, 3, 2, string(proposal))
	dbtest.Exec(t, stolen, `INSERT INTO rulebook_activations VALUES ('default', 3, gen_random_uuid())`)
	if _, err := store.Exec(t.Context(), stolen, insert, 0, nil, string(proposal)); err == nil {
		t.Error("a version went in ahead of the root")
	}
	if meters, version := c.separationInForce(); meters != 30 || version != 1 || len(c.chain().Rejected) != 2 {
		t.Errorf("%v m in version %d; rejected %v", meters, version, c.chain().Rejected)
	}
	if next := c.activate(c.propose(separation(45), quorum, "ops", "safety")); next.Version.Version != 4 {
		t.Errorf("the signers' next version is %d", next.Version.Version)
	}
}

func TestTheRulebookJudgesRoutesAndClaims(t *testing.T) {
	c := convene(t)
	start := c.Now().Add(time.Hour)
	hover := func(vehicle string, lat float64) map[string]any {
		point := func(after time.Duration) map[string]any {
			return map[string]any{"lat": lat, "lon": 10, "alt_m": 500, "time": start.Add(after)}
		}
		return map[string]any{
			"vehicle": map[string]any{"id": vehicle, "class": "survey", "battery_pct": 90}, "region": "eu-west-1",
			"altitude_reference": "W84", "waypoints": []any{point(0), point(time.Minute)}, "allow_maneuvers": false, "commit": true,
		}
	}
	const fiftyMeters, hundredMeters = 0.00045, 0.0009
	apptest.Post[airspace.Route](t, c.Admin, "/v1/routes/plan", hover("first", 50))
	c.activate(c.propose(separation(80), c.quorum(2, "ops", "safety"), "ops", "safety"))

	apptest.Refused(t, 409, c.Admin, "POST", "/v1/routes/plan", hover("near", 50+fiftyMeters))
	far := apptest.Post[airspace.Route](t, c.Admin, "/v1/routes/plan", hover("far", 50+hundredMeters))
	if receipt := apptest.Get[wire.Raw](t, c.Admin, "/v1/receipts/"+far.ReceiptID); !strings.Contains(string(receipt), `"policy_version":1`) {
		t.Errorf("the receipt does not cite the version: %s", receipt)
	}
	var last memory.Result
	for _, port := range []string{"8080", "9090"} {
		last = apptest.Post[memory.Result](t, c.Admin, "/v1/remember", map[string]any{
			"action": "record", "idempotency_key": port, "kind": "fact", "text": port, "subject": "api", "predicate": "port", "value": port,
		})
	}
	if len(last.Conflicts) != 1 || last.Conflicts[0].RulebookVersion != 1 {
		t.Errorf("the conflict does not cite the version: %+v", last.Conflicts)
	}
}
