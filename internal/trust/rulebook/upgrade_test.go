package rulebook_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store"
	"github.com/fleetline/fleetline/internal/store/trustdb"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
	"github.com/fleetline/fleetline/internal/trust/rulebook"
)

// laterPolicy is the policy of a release that adds a limit and changes two defaults.
type laterPolicy struct {
	policy.Policy `json:",embed"`
	MaxGustKn     float64 `json:"a_later_limit_kn"`
}

func laterDefaults() laterPolicy {
	later := laterPolicy{Policy: policy.Default(), MaxGustKn: 25}
	later.MaxDelayS, later.CeilingM = 99, 100
	return later
}

func rulesInForce[T any](t *testing.T, db *store.DB, tenant, section string, defaults T) T {
	t.Helper()
	var batch pgx.Batch
	trustdb.QueueRules(&batch, tenant, section, new(int64), &defaults)
	if err := db.Send(t.Context(), &batch); err != nil {
		t.Fatal(err)
	}
	return defaults
}

func TestRulebooksOfFormat1TakeNewRulesAndDefaults(t *testing.T) {
	plain, varied := dbtest.Format1(t).Restore(t).DB, dbtest.Format1Writes(t).Restore(t).DB
	const laterDetector = "a_later_detector"
	for _, c := range []struct {
		name, tenant     string
		db               *store.DB
		delayS, ceilingM float64
		detector         memory.Detector
	}{
		{"no rulebook", "demo", plain, 99, 100, laterDetector},
		{"one limit changed", "default", plain, 14, 100, laterDetector},
		{"predicates declared", "default", varied, 14, 100, memory.DetectorV2},
		{"another detector chosen", "chose-v1", varied, 99, 100, memory.DetectorV1},
		{"the default chosen again", "came-back", varied, 99, 100, memory.DetectorV2},
		{"only a default spelled out", "chose-v2", varied, 15, 120, memory.DetectorV2},
		{"signed", "signed", varied, 20, 120, memory.DetectorV2},
	} {
		got := rulesInForce(t, c.db, c.tenant, "policy", laterDefaults())
		detector := rulesInForce(t, c.db, c.tenant, memory.RulesSection, memory.Rules{Detector: laterDetector}).Detector
		if got.MaxGustKn != 25 || got.MaxDelayS != c.delayS || got.CeilingM != c.ceilingM || detector != c.detector {
			t.Errorf("%s: new limit %v, delay %v, ceiling %v, detector %s", c.name, got.MaxGustKn, got.MaxDelayS, got.CeilingM, detector)
		}
	}

	later := app.NewRulebook(varied)
	later.Sections["policy"] = rulebook.NewSection(laterDefaults())
	chain, err := later.Inspect(t.Context(), "signed")
	if err != nil {
		t.Fatal(err)
	}
	if signed := chain.InForce; len(signed.SignedBy) != 2 || signed.Proposal.CheckUnedited() != nil || len(chain.Rejected) > 0 {
		t.Errorf("the signed chain no longer verifies: %+v", chain)
	}
	// This is what the next proposal starts from.
	if err := later.Sections.Check(chain.InForce.Rules); err != nil {
		t.Errorf("the rules in force are not complete: %v", err)
	}
}

func TestOnlyAChosenRuleOutlastsAChangeOfDefault(t *testing.T) {
	db := dbtest.Format1(t).Restore(t).DB
	admin := scope.Caller{Tenant: scope.DefaultTenant, Project: scope.DefaultProject, Agent: "admin"}
	for _, c := range []struct {
		patch            string
		delayS, ceilingM float64
	}{
		{`{"battery_floor_pct": 25}`, 14, 100},
		{`{"ceiling_m": 120}`, 14, 120}, // today's default, chosen
		{`{"max_delay_s": null}`, 99, 120},
		{`null`, 99, 100},
	} {
		if _, err := app.NewRulebook(db).Change(t.Context(), admin, c.patch, rulebook.Document{"policy": wire.Raw(c.patch)}); err != nil {
			t.Fatal(err)
		}
		if got := rulesInForce(t, db, admin.Tenant, "policy", laterDefaults()); got.MaxDelayS != c.delayS || got.CeilingM != c.ceilingM {
			t.Errorf("after %s: delay %v and ceiling %v", c.patch, got.MaxDelayS, got.CeilingM)
		}
	}
}
