package airspace

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

const (
	sweepInterval = time.Minute
	// One sweep is bounded, since a request may be waiting for it.
	sweepRoutes = 200
	sweepHolds  = 20_000
	// holdLife is how long after its slot a hold could still be read by a new plan.
	holdLife = policy.MaxLateDeparture + flight.MaxWaypointUncertainty
	// sweeper is the agent that the events of a sweep name.
	sweeper = "fleetline"
)

// Swept counts what one sweep did.
type Swept struct {
	Expired     int   `json:"expired"`
	Overdue     int   `json:"overdue"`
	HoldsPruned int64 `json:"holds_pruned"`
	// More says that it stopped at its bounds.
	More bool `json:"more"`
}

// Sweep announces the routes that have expired or become overdue, and prunes past holds. Safety
// never waits for it: every read and proof applies the clock itself.
func (s *Service) Sweep(ctx context.Context, tenant string) (swept Swept, err error) {
	err = s.Store.Transact(ctx, nil, func(tx Tx) error {
		now := s.Now()
		due, err := tx.DueRoutes(ctx, tenant, now, sweepRoutes)
		if err != nil {
			return err
		}
		swept = Swept{}
		for _, record := range due {
			record = record.at(now).next(now)
			eventType := "route.expired"
			if record.Overdue {
				eventType = "route.overdue"
				swept.Overdue++
			} else {
				swept.Expired++
			}
			owner := scope.Caller{Tenant: tenant, Project: record.Project, Agent: sweeper}
			if err := tx.PutRoute(record, routeEvent(owner, eventType, record)); err != nil {
				return err
			}
		}
		swept.HoldsPruned, err = tx.Prune(ctx, tenant, geometry.SlotOf(now.Add(-holdLife).UnixMilli()), sweepHolds)
		swept.More = len(due) == sweepRoutes || swept.HoldsPruned == sweepHolds
		return err
	})
	return swept, err
}

// sweepIfDue lets plans keep their tenant's sky tidy, so that a deployment with no background work
// needs none.
func (s *Service) sweepIfDue(ctx context.Context, tenant string) {
	now := s.Now()
	last, seen := s.lastSwept.LoadOrStore(tenant, now)
	if seen && (now.Sub(last.(time.Time)) < sweepInterval || !s.lastSwept.CompareAndSwap(tenant, last, now)) {
		return
	}
	swept, err := s.Sweep(ctx, tenant)
	if err != nil {
		s.Log.WarnContext(ctx, "the sweep failed; a later plan will try again", "tenant", tenant, "error", err)
	}
	if swept.More {
		s.lastSwept.Delete(tenant)
	}
}
