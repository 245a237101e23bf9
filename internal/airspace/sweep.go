package airspace

import (
	"context"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

const (
	// One sweep is bounded, since it is one transaction.
	sweepRoutes    = 200
	sweepHolds     = 20_000
	sweepPositions = 20_000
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

// Sweep announces the routes that have expired or become overdue, and prunes past holds and old positions.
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
	if err != nil {
		return swept, err
	}
	pruned, err := s.Store.PrunePositions(ctx, tenant, s.Now().Add(-positionLife), sweepPositions)
	swept.More = swept.More || pruned >= sweepPositions
	return swept, err
}
