package refagent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wire"
	"github.com/fleetline/fleetline/internal/memory"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

const (
	strategy       = "migration strategy"
	singleMigrator = "single dedicated migrator"
	everyWorker    = "every worker migrates independently"
	holdWorkers    = "hold workers until migration completes"
	pauseRollout   = "pause rollout for operator review"
)

// guidance is the text that the first decision cites. The agent brings its own, so that it runs on any project.
var guidance = chunk.Record{
	Source: "markdown", SourceID: "reference-agent/migration-policy.md", SourceConfigID: "fleet:reference-agent:v1",
	Text: "Schema migration policy: a single dedicated migrator applies each schema change, and workers wait until it completes.",
}

// record stores a claim about this run's subject. It refuses one that another agent has
// made already: each agent has its own idempotency keys, so the claim would be made twice.
func (r run) record(ctx context.Context, claim client.RememberRequest, value any) (client.Result, error) {
	for earlier, err := range r.api.AllClaims(ctx, client.LookupRequest{Subject: r.subject(), Predicate: claim.Predicate, IncludeHistory: true}) {
		if err != nil {
			return client.Result{}, err
		}
		if earlier.Text == claim.Text && earlier.Actor != r.caller.Agent {
			return client.Result{}, fmt.Errorf("another agent has taken this step of run %s; use that agent's key, or a new run id", r.id)
		}
	}
	claim.Action, claim.Subject, claim.Value = "record", r.subject(), client.Value(value)
	return r.remember(ctx, claim)
}

func (r run) decision(value string) client.RememberRequest {
	return client.RememberRequest{Kind: "decision", Predicate: strategy, Text: fmt.Sprintf("The %s for %s is: %s.", strategy, r.subject(), value)}
}

func (r run) recordDecision(ctx context.Context) (Result, error) {
	citation, err := r.evidence(ctx)
	if err != nil {
		return Result{}, err
	}
	draft := r.decision(singleMigrator)
	draft.Support = []client.Citation{citation}
	first, err := r.record(ctx, draft, singleMigrator)
	if err != nil {
		return Result{}, err
	}
	again, err := r.record(ctx, draft, singleMigrator)
	if err != nil {
		return Result{}, err
	}
	if !again.Data.IdempotentReplay || again.Data.Claim.ID != first.Data.Claim.ID {
		return Result{}, errors.New("sending the decision twice did not replay it")
	}
	return Result{ClaimID: first.Data.Claim.ID, CitedChunkID: citation.ChunkID, IdempotentReplay: true}, nil
}

// evidence returns a citation of a stored chunk: the one that this run cited before, the
// agent's own guidance or, with a key that cannot ingest, the project's best on migrations, or else a note.
func (r run) evidence(ctx context.Context) (client.Citation, error) {
	earlier, err := r.api.Lookup(ctx, client.LookupRequest{Subject: r.subject(), Predicate: strategy, IncludeHistory: true})
	if err != nil {
		return client.Citation{}, err
	}
	for _, claim := range earlier.Data.Claims {
		if says(claim, singleMigrator) && len(claim.Support) > 0 {
			return claim.Support[0].Citation, nil
		}
	}
	chunkID, err := r.findGuidance(ctx)
	if err != nil {
		return client.Citation{}, err
	}
	got, err := r.api.Get(ctx, client.GetRequest{ID: chunkID})
	if err != nil {
		return client.Citation{}, err
	}
	stored := got.Data.Chunk
	if stored == nil {
		return client.Citation{}, fmt.Errorf("chunk %s cannot be read back", chunkID)
	}
	return client.CitationOf(*stored), nil
}

func (r run) findGuidance(ctx context.Context) (chunkID string, err error) {
	if slices.Contains(r.caller.Roles, client.RoleIngest) {
		line, err := wire.Marshal(guidance)
		if err == nil {
			_, err = r.api.Ingest(ctx, line, client.IngestOptions{})
		}
		return guidance.ID(), err
	}
	found, err := r.api.Search(ctx, client.SearchRequest{Query: guidance.Text, Limit: search.MaxLimit})
	if err != nil {
		return "", err
	}
	for _, hit := range found.Data.Hits {
		if hit.Source != search.ClaimSource {
			return hit.ChunkID, nil
		}
	}
	// With no document to cite, it records a note, which is indexed as a chunk and can be cited as one.
	note, err := r.remember(ctx, client.RememberRequest{Action: "record", Kind: "note", Text: guidance.Text})
	if err != nil {
		return "", err
	}
	return search.ClaimCoordinates(int64(note.Data.Claim.ID), "").ChunkID, nil
}

func says(claim client.Claim, value string) bool {
	var own string
	return wire.Unmarshal(claim.Value, &own) == nil && own == value
}

// findDecision recalls the first step's claim as an agent would, by asking.
func (r run) findDecision(ctx context.Context) (client.Claim, []client.Conflict, error) {
	found, err := r.api.Search(ctx, client.SearchRequest{
		Kind: "claim", Query: r.subject() + " " + strategy, Limit: search.MaxLimit,
	})
	if err != nil {
		return client.Claim{}, nil, err
	}
	key, err := memory.NewKey(r.subject(), strategy)
	if err != nil {
		return client.Claim{}, nil, err
	}
	for _, hit := range found.Data.Hits {
		if hit.Claim.Subject == key.Subject && hit.Claim.Predicate == key.Predicate && says(hit.Claim, singleMigrator) {
			return hit.Claim, found.Conflicts, nil
		}
	}
	return client.Claim{}, nil, errors.New("recall did not find this run's decision; take the step record-decision first")
}

func (r run) recallAndAct(ctx context.Context) (Result, error) {
	decision, _, err := r.findDecision(ctx)
	if err != nil {
		return Result{}, err
	}
	if decision.State != client.ClaimStateActive {
		// A run that has acted already, before the dispute, only repeats itself.
		acted, err := r.api.Lookup(ctx, client.LookupRequest{Subject: r.subject(), Predicate: "rollout action"})
		if err != nil {
			return Result{}, err
		}
		if len(acted.Data.Claims) == 0 {
			return Result{}, fmt.Errorf("the decision, claim %s, is %s, so it is not safe to act on", decision.ID, decision.State)
		}
	}
	action, err := r.record(ctx,
		client.RememberRequest{Kind: "procedure", Predicate: "rollout action", Text: fmt.Sprintf("For %s: %s.", r.subject(), holdWorkers)},
		map[string]any{"action": holdWorkers, "based_on_claim_id": decision.ID})
	if err != nil {
		return Result{}, err
	}
	_, err = r.remember(ctx, client.RememberRequest{Action: "relate", ID: action.Data.Claim.ID, To: decision.ID, Relation: memory.DependsOn})
	return Result{ClaimID: action.Data.Claim.ID, Action: holdWorkers, BasedOnClaimID: decision.ID}, err
}

func (r run) recordConflict(ctx context.Context) (Result, error) {
	// Without a decision to dispute, the rival would stand unopposed.
	if _, _, err := r.findDecision(ctx); err != nil {
		return Result{}, err
	}
	rival, err := r.record(ctx, r.decision(everyWorker), everyWorker)
	if err != nil {
		return Result{}, err
	}
	result, err := conflictOver(rival.Data.Claim.ID, rival.Conflicts)
	result.ClaimID = rival.Data.Claim.ID
	return result, err
}

// conflictOver finds the open conflict between the claim and just one other.
func conflictOver(claimID client.ID, conflicts []client.Conflict) (Result, error) {
	for _, conflict := range conflicts {
		var members []client.ID
		for _, member := range conflict.Members {
			members = append(members, member.ID)
		}
		if conflict.State == client.ConflictStateOpen && conflict.MemberCount == 2 && slices.Contains(members, claimID) {
			return Result{ConflictID: conflict.ID, MemberClaimIDs: members}, nil
		}
	}
	return Result{}, fmt.Errorf("claim %s is not in an open conflict of two claims, as it is after the step record-conflict", claimID)
}

func (r run) escalate(ctx context.Context) (Result, error) {
	decision, conflicts, err := r.findDecision(ctx)
	if err != nil {
		return Result{}, err
	}
	result, err := conflictOver(decision.ID, conflicts)
	if err != nil {
		return Result{}, err
	}
	escalation, err := r.record(ctx,
		client.RememberRequest{Kind: "open_question", Predicate: "escalation status", Text: fmt.Sprintf("For %s: %s.", r.subject(), pauseRollout)},
		map[string]any{"action": pauseRollout, "conflict_id": result.ConflictID, "next_step": "a reviewer resolves the conflict"})
	if err != nil {
		return Result{}, err
	}
	result.ClaimID, result.Action = escalation.Data.Claim.ID, pauseRollout
	return result, nil
}
