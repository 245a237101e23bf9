// Package refagent is a deterministic agent that shows memory at work: one agent
// decides, a second acts on that, a third disagrees, and the second escalates.
// It is an ordinary client. Any reply that is not as expected stops it.
package refagent

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/fleetline/fleetline/client"
)

// Step is one thing that the agent does. Running it again with the same run id changes nothing.
type Step struct {
	Name string
	take func(run, context.Context) (Result, error)
}

// Steps lists the steps, in order.
func Steps() []Step {
	return []Step{
		{"record-decision", run.recordDecision},
		{"recall-and-act", run.recallAndAct},
		{"record-conflict", run.recordConflict},
		{"recall-conflict-and-escalate", run.escalate},
	}
}

// Select returns the named step, or every step for "all".
func Select(name string) ([]Step, error) {
	var names []string
	for _, step := range Steps() {
		if step.Name == name {
			return []Step{step}, nil
		}
		names = append(names, step.Name)
	}
	if name == "all" {
		return Steps(), nil
	}
	return nil, fmt.Errorf("the step must be all, or one of %s", strings.Join(names, ", "))
}

// Evidence is what a step did.
type Evidence struct {
	Schema  string `json:"schema"`
	RunID   string `json:"run_id"`
	Step    string `json:"step"`
	Agent   string `json:"agent"`
	Project string `json:"project"`
	Policy  string `json:"policy"`
	Result  Result `json:"result"`
}

// Result holds the ids that a step recorded or relied on.
type Result struct {
	ClaimID          client.ID   `json:"claim_id"`
	Action           string      `json:"action,omitzero"`
	CitedChunkID     string      `json:"cited_chunk_id,omitzero"`
	IdempotentReplay bool        `json:"idempotent_replay,omitzero"`
	BasedOnClaimID   client.ID   `json:"based_on_claim_id,omitzero"`
	ConflictID       client.ID   `json:"conflict_id,omitzero"`
	MemberClaimIDs   []client.ID `json:"member_claim_ids,omitempty"`
}

var validRunID = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

// CheckRunID refuses a run id that could not be part of a subject.
func CheckRunID(runID string) error {
	if !validRunID.MatchString(runID) {
		return fmt.Errorf("the run id %q must be 1 to 64 letters, digits, dots, dashes or underscores", runID)
	}
	return nil
}

// Take takes the step as whoever holds api's key, in that key's project.
func (s Step) Take(ctx context.Context, api client.Client, runID string) (Evidence, error) {
	if err := CheckRunID(runID); err != nil {
		return Evidence{}, err
	}
	caller, err := api.GetCaller(ctx)
	if err != nil {
		return Evidence{}, err
	}
	result, err := s.take(run{api: api, caller: caller, id: runID, step: s.Name}, ctx)
	if err != nil {
		return Evidence{}, fmt.Errorf("%s: %w", s.Name, err)
	}
	return Evidence{
		Schema: "fleet-reference-agent-evidence-v1", RunID: runID, Step: s.Name, Agent: caller.Agent, Project: caller.Project,
		Policy: "bounded-schema-migration-safety-v1", Result: result,
	}, nil
}

// run is one step of one run.
type run struct {
	api      client.Client
	caller   client.Caller
	id, step string
}

func (r run) subject() string { return "fleet deployment " + r.id }

// remember sends a write under a key of this run's and step's own. The key's form must not change, or earlier runs would not replay.
func (r run) remember(ctx context.Context, request client.RememberRequest) (client.Result, error) {
	request.IdempotencyKey = strings.Join([]string{"reference-agent", r.caller.Project, r.id, r.step, request.Action, string(request.Kind)}, "/")
	result, err := r.api.Remember(ctx, request)
	if err == nil && result.Data.Claim == nil {
		err = fmt.Errorf("the reply to %s holds no claim", request.Action)
	}
	return result, err
}
