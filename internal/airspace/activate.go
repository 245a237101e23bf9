package airspace

import (
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// Activate says that the vehicle is taking off now, and judges every rule again for this moment.
// If that is off schedule by more than the route's time uncertainty, the booking moves, with a new
// receipt. From then on only Complete frees its airspace.
func (s *Service) Activate(ctx context.Context, caller scope.Caller, key, routeID string) (Route, error) {
	call, err := beginWrite(caller, scope.Fly, key, "routes.activate", routeID, "") // stored digests include the empty string
	if err != nil {
		return Route{}, err
	}
	return s.writeRoute(ctx, call, func(tx Tx) (RouteRecord, error) {
		booked, err := s.ownRoute(ctx, tx, caller, routeID, "activate", Committed)
		if err != nil {
			return RouteRecord{}, err
		}
		now := s.Now()
		shift := flight.Time(now.UnixMilli()).Sub(flight.Time(booked.Flight.StartMS()))
		if shift.Abs() <= booked.spareAtTakeOff() {
			shift = 0
		}
		p, err := booked.asFlownFrom(now, shift)
		if err != nil {
			return RouteRecord{}, err
		}
		d, err := rejudgeFor(ctx, tx, caller, p, now)
		if err != nil {
			return RouteRecord{}, err
		}
		if !d.chosen.proof.Safe() {
			return RouteRecord{}, d.refuseTakeOff(ctx, tx)
		}
		d.base.State, d.base.Warned = Active, nil
		if shift == 0 && len(d.displaced) == 0 {
			route := d.base.next(now)
			return route, tx.PutRoute(route, routeEvent(caller, "route.activated", route))
		}
		d.base.MovedS, d.replacing = d.base.MovedS+shift.Seconds(), "route.activated"
		return s.book(ctx, tx, caller, d, tx.Retries())
	})
}

// spareAtTakeOff is how far off schedule a flight may leave and keep its booking. A mission needs any further uncertainty on its way.
func (f Filing) spareAtTakeOff() time.Duration {
	if geofile.Format(f.SourceFormat).IsMission() {
		return seconds(min(f.TimeUncertaintyS, flightmodel.DepartureErrorS))
	}
	return seconds(f.TimeUncertaintyS)
}

func judgeTakeOff(ctx context.Context, from SkyReader, tenant string, booked RouteRecord, shift time.Duration, now time.Time) (*decision, error) {
	p, err := booked.asFlownFrom(now, shift)
	if err != nil {
		return nil, err
	}
	return rejudge(ctx, from, tenant, p, now)
}

// refuseTakeOff says what is in the way, and when it no longer will be.
func (d *decision) refuseTakeOff(ctx context.Context, from SkyReader) error {
	failures, code := d.chosen.proof.Failures(), "not_clear"
	if slices.ContainsFunc(failures, func(r rules.Result) bool { return r.Rule == rules.Geozones }) {
		code = "zone_closed"
	}
	refusal := barredError(code, "do not take off: leaving now, the route", failures)
	next, err := d.nextTakeOff(ctx, from)
	switch {
	case err != nil:
		return err
	case next.IsZero():
		refusal.Detail += "; waiting does not help, so cancel it and plan another"
		return refusal
	case next.After(d.base.DueAt):
		refusal.Detail += "; the booking expires before it is clear, so plan it again for " + next.Format(time.RFC3339Nano)
	default:
		refusal.Detail += "; it is clear at " + next.Format(time.RFC3339Nano)
	}
	return refusal.With("earliest_clear_departure", next)
}

// nextTakeOff is the first time from now at which the flight is clear, or zero if none is found.
func (d *decision) nextTakeOff(ctx context.Context, from SkyReader) (time.Time, error) {
	if next, err := d.nextClearDeparture(ctx, from, rules.DepartureSearch); err != nil || !next.IsZero() {
		return next, err
	}
	// The booked time may lie beyond that search.
	booked := flight.Time(d.base.Flight.StartMS())
	if booked.Before(d.now) {
		return time.Time{}, nil
	}
	onSchedule, err := judgeTakeOff(ctx, from, d.tenant, d.base, 0, d.now)
	if err != nil || !onSchedule.chosen.proof.Safe() {
		return time.Time{}, err
	}
	return booked, nil
}

// nextClearDeparture is the first later time at which a blocked flight is clear, or zero if that is not within a wait.
// Most are soon, so it reads the sky a little at a time.
func (d *decision) nextClearDeparture(ctx context.Context, from SkyReader, wait time.Duration) (time.Time, error) {
	stepMS := rules.DepartureSearch.Milliseconds()
	for leastMS := int64(1000); leastMS <= wait.Milliseconds(); leastMS += stepMS {
		if read, err := d.readWider(ctx, from, flight.Reach{HorizontalM: d.policy().ReachM(), DelayMS: leastMS + stepMS}); !read {
			return time.Time{}, err
		}
		if delayMS, found := rules.FirstClearDelay(d.caseOf(d.chosen), leastMS, leastMS+stepMS-1); found {
			return flight.Time(d.filed.StartMS() + delayMS), nil
		}
	}
	return time.Time{}, nil
}

// barredError refuses a trajectory that had to be flown as it is. Its detail goes on from subject.
func barredError(code, subject string, failures []rules.Result) *fault.Error {
	var witnesses []rules.Location
	for _, failure := range failures {
		witnesses = append(witnesses, failure.Locations...)
	}
	return fault.New(fault.Conflict, code, "%s %s", subject, causesOf(failures)).With("barred_by", failures).With("witnesses", witnesses)
}
