package airspace

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/kernel/event"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Plan files a route and finds how to fly it. With Commit it also books it, or fails with
// no_safe_route and stores nothing. Without, it reserves nothing and succeeds even if blocked.
func (s *Service) Plan(ctx context.Context, caller scope.Caller, key string, request PlanRequest) (Route, error) {
	if err := caller.Require(scope.Fly); err != nil {
		return Route{}, err
	}
	filing, err := request.filing()
	if err != nil {
		return Route{}, err
	}
	call, err := once.NewRequest(caller, key, "routes.plan", request)
	if err == nil {
		call, err = call.WithDefaults([]any{filing, request.Commit})
	}
	if err != nil {
		return Route{}, err
	}
	// A random id spreads routes over their index, so that unrelated commits do not conflict there.
	fresh := RouteRecord{Route: Route{RouteID: uuid.NewString(), Project: caller.Project, Agent: caller.Agent}}
	p, unfit := newProposal(fresh, filing, nil, filing.Filed)
	p = p.withUsualHolds()
	write := func() (Route, error) {
		if unfit != nil {
			return Route{}, unfit
		}
		return s.settle(ctx, caller, call, func(Reader) (proposal, error) { return p, nil }, request.Commit)
	}
	if unfit == nil && s.isCheapToRepeat(p) {
		return once.Try(ctx, s.Store, call, write)
	}
	return once.Do(ctx, s.Store, call, write)
}

// isCheapToRepeat reports whether planning a retried request again would take only moments, and call no model.
func (s *Service) isCheapToRepeat(p proposal) bool {
	const fewWaypoints, fewHolds = 20, 200
	if s.Models.Embedder != nil || s.Models.Ranker != nil || len(p.open) == 0 || len(p.open) > fewWaypoints {
		return false
	}
	return p.usual() != nil && len(p.usual()) <= fewHolds
}

// Commit books a planned route. The plan may have gone stale, so it is chosen and proved afresh.
func (s *Service) Commit(ctx context.Context, caller scope.Caller, key, routeID string) (Route, error) {
	call, err := admit(caller, scope.Fly, key, "routes.commit", routeID)
	if err != nil {
		return Route{}, err
	}
	propose := func(sky Reader) (proposal, error) {
		planned, err := s.ownRoute(ctx, sky, caller, routeID, "commit", Planned)
		if err != nil {
			return proposal{}, err
		}
		return newProposal(planned, planned.Route.Filing, nil, planned.Route.Filed)
	}
	return once.Do(ctx, s.Store, call, func() (Route, error) { return s.settle(ctx, caller, call, propose, true) })
}

// settle decides a proposal and stores the result in one transaction. It leaves the transaction
// whenever an encounter needs the models, and starts again with their answer.
func (s *Service) settle(ctx context.Context, caller scope.Caller, call once.Request, propose func(Reader) (proposal, error), commit bool) (route Route, err error) {
	expected, err := propose(s.Store)
	if err != nil {
		return route, err
	}
	// Only a guess at what will be contested, so the default policy will do.
	contested := expected.withUsualHolds().usual()

	counsel := &counsel{models: s.Models}
	var earlierRetries, retries int
	attempt := func(tx Tx) error {
		retries = earlierRetries + tx.Retries()
		p, err := propose(tx)
		if err != nil {
			return err
		}
		d, err := decide(ctx, tx, caller.Tenant, p, s.Now(), counsel)
		if err != nil {
			return err
		}
		if commit {
			route, err = s.book(tx, caller, d, retries)
		} else {
			route, err = s.keepPlan(tx, caller, d)
		}
		if err != nil {
			return err
		}
		return tx.SaveReply(call, route)
	}
	for {
		if err = s.Store.Transact(ctx, contested, attempt); !errors.Is(err, errNeedsAdvice) {
			break
		}
		earlierRetries = retries
		if err := s.consult(ctx, caller.Tenant, counsel); err != nil {
			return Route{}, err
		}
	}
	if err != nil {
		return Route{}, err
	}
	s.sweepIfDue(ctx, caller.Tenant)
	return route, nil
}

// record is the route's next version, as the decision leaves it.
func (d *decision) record(now time.Time) RouteRecord {
	record := d.base
	record.Route.Version++
	record.Route.UpdatedAt = now
	record.Route.Filing, record.Route.Finding = d.filing, d.finding
	record.Flight, record.EnergyPct = d.chosen.flight, d.chosen.terms.EnergyPct
	if d.lesson != nil || !d.extends() {
		record.Lesson = d.lesson
	}
	return record
}

func (s *Service) keepPlan(tx Tx, caller scope.Caller, d *decision) (Route, error) {
	record := d.record(s.Now())
	record.Route.State = Planned
	record.Route.DueAt = flight.Time(d.filed.StartMS()).Add(seconds(d.inForce.Policy.LateDepartureS))
	return record.Route, tx.PutRoute(record, routeEvent(caller, "route.planned", record.Route))
}

func routeEvent(caller scope.Caller, eventType string, route Route) event.Event {
	e := event.New(caller, eventType, route.RouteID, route.UpdatedAt)
	e.Facts = map[string]any{"state": route.State, "version": route.Version, "verdict": route.Verdict}
	return e
}

// noSafeRoute refuses a commit, with each candidate and what it failed on.
func noSafeRoute(finding Finding) error {
	var causes []string
	for _, failure := range finding.Candidates[0].Failures {
		causes = append(causes, fmt.Sprintf("%s (%s)", failure.Detail, failure.Rule))
	}
	detail := "no safe route: as filed, it " + strings.Join(causes, ", and ")
	if tried := len(finding.Candidates) - 1; tried > 0 {
		detail += fmt.Sprintf("; none of the %d maneuvers is safe", tried)
	}
	refusal := fault.New(fault.Conflict, "no_safe_route", "%s", detail)
	if !finding.EarliestDeparture.IsZero() {
		refusal.Detail += "; it would be clear departing at " + finding.EarliestDeparture.Format(time.RFC3339Nano)
		refusal = refusal.With("earliest_clear_departure", finding.EarliestDeparture)
	}
	return refusal.With("verdict", finding.Verdict).With("overlaps", finding.Overlaps).With("candidates", finding.Candidates).
		With("memories", finding.Memories).With("safety", finding.Safety).With("counterfactual", finding.Counterfactual).
		With("providers", finding.Providers)
}
