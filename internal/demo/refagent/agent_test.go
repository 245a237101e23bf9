package refagent_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/demo/refagent"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/testkit/apptest"
	"github.com/fleetline/fleetline/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func takeAll(t *testing.T, runID string, agents ...client.Client) (results []refagent.Result) {
	t.Helper()
	for i, step := range refagent.Steps() {
		evidence, err := step.Take(t.Context(), agents[i%len(agents)], runID)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, evidence.Result)
	}
	return results
}

func TestThreeAgentsDecideActDisagreeAndEscalate(t *testing.T) {
	instance := apptest.Start(t)
	a, b, c := instance.Agent(t, "fleet", "agent-a"), instance.Agent(t, "fleet", "agent-b"), instance.Agent(t, "fleet", "agent-c")
	results := takeAll(t, "run-1", a, b, c, b)
	decided, acted, disagreed, escalated := results[0], results[1], results[2], results[3]
	if acted.BasedOnClaimID != decided.ClaimID || escalated.ConflictID != disagreed.ConflictID ||
		!reflect.DeepEqual(escalated.MemberClaimIDs, []client.ID{decided.ClaimID, disagreed.ClaimID}) {
		t.Errorf("the steps do not refer to each other: %+v", results)
	}
	action := apptest.Post[memory.Result](t, a, "/v1/recall", memory.RecallRequest{Action: "get", ID: memory.Ref(acted.ClaimID.String())})
	if want := []memory.Flag{{Code: "depends_on_disputed", ClaimID: memory.ID(decided.ClaimID)}}; !reflect.DeepEqual(action.Data.Claim.Flags, want) {
		t.Errorf("the action's flags are %v, want %v", action.Data.Claim.Flags, want)
	}
	if again := takeAll(t, "run-1", a, b, c, b); !reflect.DeepEqual(again, results) {
		t.Errorf("a second run gave %+v, want %+v", again, results)
	}

	takeAll(t, "run-2", instance.Agent(t, "fleet", "no-ingest", scope.Read, scope.Write))
	takeAll(t, "run-1", instance.Agent(t, "another-project", "alone"))
	takeAll(t, "run-1", instance.Agent(t, "empty-project", "no-ingest", scope.Read, scope.Write))
	if _, err := refagent.Steps()[0].Take(t.Context(), b, "run-1"); err == nil || !strings.Contains(err.Error(), "a new run id") {
		t.Errorf("taking another agent's step gave %v", err)
	}
}

func TestAStepOutOfOrderStops(t *testing.T) {
	instance := apptest.Start(t)
	steps := refagent.Steps()
	fails := func(step refagent.Step, want string) {
		t.Helper()
		if _, err := step.Take(t.Context(), instance.Admin, "run"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", step.Name, err, want)
		}
	}
	succeeds := func(step refagent.Step) {
		t.Helper()
		if _, err := step.Take(t.Context(), instance.Admin, "run"); err != nil {
			t.Fatal(err)
		}
	}
	fails(steps[1], "record-decision first")
	succeeds(steps[0])
	fails(steps[3], "not in an open conflict")
	succeeds(steps[2])
	fails(steps[1], "not safe to act on")
}
