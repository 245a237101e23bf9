package memory

import (
	"cmp"
	"context"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/search"
	"github.com/fleetline/fleetline/internal/search/chunk"
)

// outcome is what a write saves under its idempotency key. It holds only ids:
// the reply is read from history, so no saved reply can outlive a forgotten text.
type outcome struct {
	once.Flag `json:",embed"`
	effects   `json:",embed"`
	// One of these two is set.
	ClaimID    ID `json:"claim_id"`
	ConflictID ID `json:"conflict_id"`
}

// Remember carries out one write, once per idempotency key. A replay returns
// the claim or conflict as that write left it, with the conflicts open now.
func (s *Service) Remember(ctx context.Context, caller scope.Caller, request RememberRequest) (Result, error) {
	sent := request
	if err := request.check(caller); err != nil {
		return Result{}, err
	}
	sent.Action = request.Action // identity needs it trimmed
	idempotent, err := once.NewRequest(caller, request.IdempotencyKey, "remember", sent.identity())
	if err == nil {
		idempotent, err = idempotent.WithDefaults(request.identity())
	}
	if err != nil {
		return Result{}, err
	}
	done, err := once.Do(ctx, s.Store, idempotent, func() (outcome, error) { return s.write(ctx, caller, request, idempotent) })
	if err != nil {
		return Result{}, withUnknownOutcome(err, request)
	}
	result, err := s.report(ctx, caller, request.Action, idempotent.Key, done)
	if err != nil {
		return Result{}, withUnknownOutcome(err, request)
	}
	return result.truncated()
}

// withUnknownOutcome adds the unknown outcome to a failure of ours.
func withUnknownOutcome(err error, request RememberRequest) error {
	failure := fault.From(err)
	if failure.Kind != fault.Unavailable && failure.Kind != fault.Internal {
		return err
	}
	unknown := unknownOutcome(request.Action, request.IdempotencyKey)
	return failure.With("data", unknown.Data).With("warnings", unknown.Warnings)
}

// check authorises the request, trims it and fills in its defaults.
func (r *RememberRequest) check(caller scope.Caller) error {
	trim(&r.Action, &r.Reason, &r.Relation, &r.Scope.PrivacyTier)
	role := scope.Write
	if r.Action == "resolve" {
		role = scope.Review
	}
	err := cmp.Or(caller.Require(role), r.Scope.check(caller), repeats("actor", r.Actor, caller.Agent),
		checkFields(r, r.Action, rememberFields, "idempotency_key actor"))
	if err != nil {
		return err
	}
	switch r.Action {
	case "record":
		r.Scope.PrivacyTier = cmp.Or(r.Scope.PrivacyTier, TierProject)
		return r.Draft.check()
	case "supersede":
		return cmp.Or(required("id", r.ID != 0), r.Draft.check(), r.checkReason(false))
	case "resolve":
		return cmp.Or(required("conflict_id", r.ConflictID != 0), required("keep", len(r.Keep) > 0), r.checkReason(true))
	case "relate":
		return cmp.Or(required("id", r.ID != 0), required("to", r.To != 0), oneOf("relation", r.Relation, DependsOn, Supports))
	default:
		return cmp.Or(required("id", r.ID != 0), r.checkReason(true))
	}
}

func (r *RememberRequest) checkReason(needed bool) error {
	if r.Reason == "" && !needed {
		return nil
	}
	return chunk.CheckText("reason", r.Reason, maxReasonBytes)
}

func required(field string, given bool) error {
	if given {
		return nil
	}
	return fault.Field(field, "is required")
}

// identity is the request as its idempotency key identifies it. It leaves out what
// may differ in a retry: the session, and fields that only repeat the credential.
func (r RememberRequest) identity() RememberRequest {
	r.IdempotencyKey, r.Actor = "", ""
	r.Scope = Scope{PrivacyTier: r.Scope.PrivacyTier}
	if !r.addsClaim() {
		r.Scope = Scope{}
	}
	return r
}

func (r RememberRequest) addsClaim() bool { return r.Action == "record" || r.Action == "supersede" }

// queueName is the same for writes that would collide, so that they wait in turn instead of retrying.
func (r RememberRequest) queueName() string {
	if key, _ := NewKey(r.Subject, r.Predicate); key.whole() {
		return key.String()
	}
	if id := cmp.Or(r.ID, r.ConflictID); id != 0 {
		return id.String()
	}
	return ""
}

func (s *Service) write(ctx context.Context, caller scope.Caller, request RememberRequest, idempotent once.Request) (done outcome, err error) {
	// No key can search the verdicts, so the processes that write them need no model.
	var prepared *search.PreparedClaim
	if request.addsClaim() && caller.Project != scope.VerdictProject {
		prepared = new(s.Search.PrepareClaim(request.Text, request.keywords()))
	}
	err = transact(ctx, s.Store, caller, request.queueName(), s.Now, func(e *edit) (err error) {
		done = outcome{ClaimID: request.ID, ConflictID: request.ConflictID}
		switch request.Action {
		case "record":
			done.ClaimID = newID()
			err = e.record(ctx, request.statement(done.ClaimID, caller.Agent, request.Scope.PrivacyTier, e.now), prepared, 0)
		case "supersede":
			done.ClaimID = newID()
			err = e.supersede(ctx, request, done.ClaimID, prepared)
		case "retract":
			err = e.retract(ctx, request.ID, request.Reason)
		case "forget":
			err = e.forget(ctx, request.ID, request.Reason)
		case "relate":
			err = e.relate(ctx, request.ID, Relation{request.Relation, request.To})
		case "resolve":
			err = e.resolve(ctx, request)
		}
		if err != nil {
			return err
		}
		done.effects = e.effects
		return e.tx.SaveReply(idempotent, done)
	})
	return done, err
}

// report reads the reply to a write that has committed.
func (s *Service) report(ctx context.Context, caller scope.Caller, action, idempotencyKey string, done outcome) (Result, error) {
	then := presenter{Reader: s.Store.Reader(caller, View{AsOf: done.At, LapsedBy: done.At}), at: done.At}
	at := s.Now()
	now := presenter{Reader: s.Store.Reader(caller, View{LapsedBy: at}), at: at}
	rules, err := rulesOf(ctx, now, caller)
	if err != nil {
		return Result{}, err
	}
	result := s.newResult("remember", action, rules)
	result.Data.Write = &Write{
		Operation: action, IdempotentReplay: done.IdempotentReplay, ConflictsOpened: done.Opened, ConflictsResolved: done.Resolved,
		Receipt: Receipt{IdempotencyKey: idempotencyKey, Committed: new(true), IdempotentReplay: done.IdempotentReplay},
	}

	open := done.Open
	if done.ConflictID != 0 {
		open = append(open, done.ConflictID)
		result.Data.Conflict, err = then.conflict(ctx, done.ConflictID)
	} else if result.Data.Claim, err = then.claim(ctx, done.ClaimID); result.Data.Claim != nil {
		open = append(open, result.Data.Claim.ConflictIDs...)
	}
	if err != nil {
		return Result{}, err
	}
	if done.IdempotentReplay && done.ClaimID != 0 {
		joinedSince, err := now.ConflictLinks(ctx, []ID{done.ClaimID}, nil)
		if err != nil {
			return Result{}, err
		}
		for _, link := range joinedSince {
			open = append(open, link.ConflictID)
		}
	}
	if err := now.attach(ctx, &result, open); err != nil {
		return Result{}, err
	}
	if action == "record" || action == "supersede" {
		err = s.warnOfMissedConflicts(ctx, caller, &result, rules)
	}
	return result, err
}

// warnOfMissedConflicts tells the writer of a new claim why a conflict might have been missed.
func (s *Service) warnOfMissedConflicts(ctx context.Context, caller scope.Caller, result *Result, rules Rulebook) error {
	claim := result.Data.Claim
	key := claim.Key()
	if len(claim.Value) > 0 && !key.whole() {
		result.Warnings = append(result.Warnings,
			warn("claim_not_compared", "the claim has a value but not both a subject and a predicate, so it can never conflict"))
	}
	if !key.whole() || caller.Project == scope.VerdictProject {
		return nil
	}
	similar, err := s.nearKeyWarnings(ctx, caller, key, rules.forPredicate(key.Predicate))
	result.Warnings = append(result.Warnings, similar...)
	return err
}
