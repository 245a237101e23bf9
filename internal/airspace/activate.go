package airspace

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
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
	return write(ctx, s, call, func(tx Tx) (Route, error) {
		booked, err := s.ownRoute(ctx, tx, caller, routeID, "activate", Committed)
		if err != nil {
			return Route{}, err
		}
		now := s.Now()
		shift := flight.Time(now.UnixMilli()).Sub(flight.Time(booked.Flight.StartMS()))
		if shift.Abs() <= seconds(booked.TimeUncertaintyS) {
			shift = 0
		}
		d, err := judgeTakeOff(ctx, tx, caller.Tenant, booked, shift, now)
		if err != nil {
			return Route{}, err
		}
		if !d.chosen.proof.Safe() {
			return Route{}, d.refuseTakeOff(ctx, tx)
		}
		d.base.State, d.base.Warned = Active, nil
		if shift == 0 {
			route := d.base.next(now)
			return route.reply(), tx.PutRoute(route, routeEvent(caller, "route.activated", route))
		}
		d.base.MovedS, d.replacing = shift.Seconds(), "route.activated"
		route, err := s.book(tx, caller, d, tx.Retries())
		return route.reply(), err
	})
}

func judgeTakeOff(ctx context.Context, from SkyReader, tenant string, booked RouteRecord, shift time.Duration, now time.Time) (*decision, error) {
	p, err := booked.asItStands(shift)
	if err != nil {
		return nil, err
	}
	p.terms.ProvedFrom = now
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
	read, err := d.readWider(ctx, from, flight.Reach{HorizontalM: d.policy().ReachM(), DelayMS: rules.DepartureSearch.Milliseconds()})
	if err != nil {
		return time.Time{}, err
	}
	if read {
		if next, found := rules.EarliestDeparture(d.caseOf(d.chosen)); found {
			return next, nil
		}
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

// barredError refuses a trajectory that had to be flown as it is. Its detail goes on from subject.
func barredError(code, subject string, failures []rules.Result) *fault.Error {
	var causes []string
	var witnesses []rules.Location
	for _, failure := range failures {
		causes, witnesses = append(causes, fmt.Sprintf("%s (%s)", failure.Detail, failure.Rule)), append(witnesses, failure.Locations...)
	}
	return fault.New(fault.Conflict, code, "%s %s", subject, strings.Join(causes, ", and ")).With("barred_by", failures).With("witnesses", witnesses)
}
