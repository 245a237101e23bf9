package airspace

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wait"
)

const (
	watchInterval = 10 * time.Second
	// watchHorizon limits a watch to the bookings that end soon. The others come up in their turn.
	watchHorizon = 3 * time.Hour
	watchPage    = 500
)

// RunWatch watches the sky until ctx ends.
func (s *Service) RunWatch(ctx context.Context) {
	for wait.For(ctx, watchInterval) {
		if err := s.Watch(ctx); err != nil && ctx.Err() == nil {
			s.Log.WarnContext(ctx, "watching the sky failed, and will be tried again", "error", err)
		}
	}
}

// Watch tells operators what the clock, or a change of policy or terrain, has done to their routes.
// Safety never waits for it: every read and proof looks for itself.
func (s *Service) Watch(ctx context.Context) error {
	tenants, err := s.Store.TenantsWithRoutes(ctx)
	for _, tenant := range tenants {
		err = errors.Join(err, s.watchTenant(ctx, tenant))
	}
	return err
}

func (s *Service) watchTenant(ctx context.Context, tenant string) (err error) {
	for swept := (Swept{More: true}); swept.More; {
		if swept, err = s.Sweep(ctx, tenant); err != nil {
			return err
		}
	}
	now := s.Now()
	for page := (Page{Limit: watchPage}); ; {
		records, more, err := s.Store.RoutesEndingBy(ctx, tenant, now.Add(watchHorizon), page)
		if err != nil {
			return err
		}
		routes, err := s.repliesAt(ctx, s.Store, tenant, records, now)
		if err != nil {
			return err
		}
		for i, record := range records {
			if err := s.tellIfChanged(ctx, tenant, record, barriersOf(routes[i].BarredBy)); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
		page.Cursor = records[len(records)-1].ID
	}
}

// tellIfChanged warns of new barriers, or says that the last one has gone.
func (s *Service) tellIfChanged(ctx context.Context, tenant string, seen RouteRecord, barriers []barrier) error {
	isNew := func(b barrier) bool { return !slices.Contains(seen.Warned, b.key()) }
	cleared := len(barriers) == 0 && len(seen.Warned) > 0
	if !cleared && !slices.ContainsFunc(barriers, isNew) {
		return nil
	}
	return s.Store.Transact(ctx, nil, func(tx Tx) error {
		record, err := tx.Route(ctx, tenant, seen.ID)
		if err != nil || record == nil || record.Version != seen.Version {
			return err // the next watch sees the new version
		}
		by := scope.Caller{Tenant: tenant, Project: record.Project, Agent: sweeper}
		if !cleared {
			return s.warn(tx, by, *record, barriers)
		}
		route := record.next(s.Now())
		route.Warned = nil
		return tx.PutRoute(route, routeEvent(by, "route.cleared", route))
	})
}
