package memory_test

import (
	"net/http"
	"testing"

	"github.com/fleetline/fleetline/internal/app"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/store/grants"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func ceremonyIn(project string) scope.Caller {
	return scope.Caller{Tenant: scope.DefaultTenant, Project: project, Agent: "_ceremony"}
}

func reconciler(t *testing.T, instance *apptest.Instance) memory.Reconciler {
	return app.NewReconciler(instance.Database.As(t, grants.Ceremony))
}

func TestReconcilingFromV1ToV2(t *testing.T) {
	instance := apptest.Start(t)
	ceremony := reconciler(t, instance)
	rows := []struct {
		project string
		a, b    fields
		want    memory.ConflictState
	}{
		{"two-values", claimOf("k", "p", "A"), claimOf("k", "p", "B"), memory.Open},
		{"affirmed-and-denied", claimOf("k", "p", "A"), claimOf("k", "p", "A", denied), memory.Open},
		{"another-denied", claimOf("k", "p", "A"), claimOf("k", "p", "B", denied), memory.Dismissed},
		{"two-denials", claimOf("k", "p", "A", denied), claimOf("k", "p", "B", denied), memory.Dismissed},
	}
	setRules(t, instance, fields{"detector": memory.DetectorV1})
	for _, row := range rows {
		writer := join(t, instance, row.project, "agent-a")
		writer.remember(row.a)
		writer.remember(row.b)
	}
	setRules(t, instance, fields{"detector": memory.DetectorV2})

	for _, row := range rows {
		reader := join(t, instance, row.project, "agent-a")
		old := reader.conflict()
		equal(t, "what judged it", []any{old.Detector, old.RulebookVersion}, []any{memory.DetectorV1, int64(1)})
		oldRows := func() string {
			return dbtest.Value[string](t, instance.Database.DB, `SELECT string_agg(k::text || s::text || v::text || m::text, '' ORDER BY m.claim_id)
				FROM conflicts k, conflict_states s, conflict_versions v, conflict_members m
				WHERE k.id = $1 AND s.conflict_id = $1 AND v.conflict_id = $1 AND m.conflict_id = $1`, int64(old.ID))
		}
		before := oldRows()

		_, err := ceremony.Reconcile(t.Context(), ceremonyIn(row.project), old.ID, old.Revision+1)
		equal(t, "a stale revision is refused", fault.Is(err, "stale_revision"), true)
		report, err := ceremony.Reconcile(t.Context(), ceremonyIn(row.project), old.ID, old.Revision)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, row.project, report.State, row.want)
		if row.want == memory.Open {
			are(t, "retained", sorted(report.Retained...), memberIDs(old)...)
		} else {
			are(t, "restored", sorted(report.Restored...), memberIDs(old)...)
			are(t, "states", reader.states(memberIDs(old)...), memory.Active, memory.Active)
		}
		equal(t, "the old rows", oldRows(), before)
		reader.refused(http.StatusConflict, resolution(old.ID, old.Members[0].ID))

		repeat, err := ceremony.Reconcile(t.Context(), ceremonyIn(row.project), old.ID, old.Revision)
		equal(t, "a repeat", []any{repeat.ConflictID, repeat.Repeat, err}, []any{report.ConflictID, true, nil})
		listed := reader.conflicts(fields{"include_resolved": true})
		equal(t, "what is listed", []any{len(listed), listed[0].ID, listed[0].RulebookVersion}, []any{1, report.ConflictID, int64(2)})
		_, err = ceremony.Reconcile(t.Context(), ceremonyIn(row.project), report.ConflictID, 1)
		equal(t, "unchanged rules are refused", fault.Is(err, "rules_unchanged"), true)
	}
}

func TestReconcilingLeavesAClaimThatSomethingElseDisputed(t *testing.T) {
	instance, ada, _ := pair(t)
	odd := ada.record("api", "port", 1, denied)
	ada.record("api", "port", 8080)
	ada.record("api", "port", 9090)
	dbtest.Exec(t, instance.Database.DB, `UPDATE claim_states SET state = 'disputed' WHERE claim_id = $1`, int64(odd))
	setRules(t, instance, fields{"predicates": []fields{{"name": "port", "values": "many"}}})

	report, err := reconciler(t, instance).Reconcile(t.Context(), ceremonyIn("fleet"), ada.conflict().ID, 1)
	equal(t, "the report", []any{report.Ambiguous, len(report.Restored), err}, []any{[]memory.ID{odd}, 2, nil})
}

func TestAliasesAreJudgedTogetherUntilWithdrawn(t *testing.T) {
	instance, ada, ben := pair(t)
	port, socket := ada.record("api", "port", 8080), ben.record("api", "listens on", 9090)
	reconcileAll := func(predicates ...fields) []memory.Reconciliation {
		setRules(t, instance, fields{"predicates": predicates})
		reports, err := reconciler(t, instance).ReconcileAll(t.Context(), ceremonyIn("fleet"))
		if err != nil {
			t.Fatal(err)
		}
		return reports
	}

	reports := reconcileAll(fields{"name": "Port", "values": "single", "aliases": []string{"listens on"}})
	equal(t, "conflicts added", len(reports), 1)
	are(t, "newly disputed", reports[0].NewlyDisputed, port, socket)
	equal(t, "the conflict's key", ada.conflict().ClaimKey, "api::port")
	are(t, "looked up by alias", claimIDs(ada.recall("lookup", fields{"subject": "api", "predicate": "Listens On"}).Data.Claims), socket, port)
	ada.record("web", "port", 80)
	equal(t, "a write under an alias conflicts", len(ben.remember(claimOf("web", "listens on", 443)).Data.ConflictsOpened), 1)

	equal(t, "conflicts added when it is withdrawn", len(reconcileAll()), 2)
	equal(t, "open conflicts", len(ada.conflicts()), 0)
	are(t, "states", ada.states(port, socket), memory.Active, memory.Active)
}

func TestAWriteJudgesItsKeyUnderTheRulesInForce(t *testing.T) {
	instance, ada, _ := pair(t)
	redis := ada.record("api", "calls", "redis")
	ada.record("api", "calls", "kafka")
	old := ada.conflict()
	setRules(t, instance, fields{"predicates": []fields{{"name": "calls", "values": "many"}}})

	are(t, "resolved", ada.remember(claimOf("api", "calls", "s3")).Data.ConflictsResolved, old.ID)
	are(t, "states", ada.states(redis), memory.Active)
	are(t, "the new lineage replaces", ada.conflicts(fields{"include_resolved": true})[0].Replaces, old.ID)
}
