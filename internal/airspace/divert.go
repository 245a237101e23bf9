package airspace

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/kernel/wire"
)

const maxLoadTimeS = 300

// DivertRequest replaces what an active flight has still to fly. Its waypoints start where the
// vehicle is now, or where it will turn off its booking.
type DivertRequest struct {
	Shape
	NewGround
	TimeUncertaintyS *float64 `json:"time_uncertainty_s,omitzero" doc:"Raises the route's. A lower one changes nothing."`
	BatteryPct       *float64 `json:"battery_pct,omitzero" doc:"The charge now. Otherwise it is worked out from the filed charge and drain."`
	LoadTimeS        float64  `json:"load_time_s,omitzero" doc:"How long the vehicle may keep to its old way before it has this line, up to 300. Where that is not clear, the reply has none."`
	ForMission       *bool    `json:"for_mission,omitzero" doc:"Books the line as its QGC or WPL export flies it: with a landing and wider times. Unless given, a line that lands gets those times where they are clear, if the route came from a file or was for a mission."`
}

// Divert books a new line for a flight in the air, with the way to its start, and frees the old one.
// The line may lead out of a zone, or off an overdue flight's path, that it starts in. If it fails, the booking stands.
func (s *Service) Divert(ctx context.Context, caller scope.Caller, key, routeID string, request DivertRequest) (Route, error) {
	call, err := beginWrite(caller, scope.Fly, key, "routes.divert", routeID, request)
	if err != nil {
		return Route{}, err
	}
	return s.writeRoute(ctx, call, func(tx Tx) (RouteRecord, error) {
		booked, err := s.ownRoute(ctx, tx, caller, routeID, "divert", Active)
		if err != nil {
			return RouteRecord{}, err
		}
		now := s.Now()
		recent, err := tx.Positions(ctx, caller.Tenant, routeID, now.Add(-silentAfter), maxPositionsRead)
		if err != nil {
			return RouteRecord{}, err
		}
		minimaAt, err := minimaOf(ctx, tx, caller.Tenant, booked.Project)
		if err != nil {
			return RouteRecord{}, err
		}
		w := whereabouts{booked: booked, recent: recent, now: now, minimaAt: minimaAt}
		d, err := request.decideWithLoadTime(ctx, tx, caller, w)
		if d == nil && err == nil {
			d, err = request.decide(ctx, tx, caller, w)
		}
		if err != nil {
			return RouteRecord{}, err
		}
		return s.book(ctx, tx, caller, d, tx.Retries())
	})
}

// decideWithLoadTime gives nil if no load time is asked for, or if it would be the cause of a refusal.
func (r DivertRequest) decideWithLoadTime(ctx context.Context, tx Tx, caller scope.Caller, w whereabouts) (*decision, error) {
	if r.LoadTimeS == 0 || !w.keepsToBooking() {
		return nil, nil
	}
	w.loadTime = seconds(r.LoadTimeS)
	d, err := r.decide(ctx, tx, caller, w)
	if _, isRefused := errors.AsType[*fault.Error](err); isRefused {
		return nil, nil
	}
	return d, err
}

// decide fails unless the diversion is safe.
func (r DivertRequest) decide(ctx context.Context, tx Tx, caller scope.Caller, w whereabouts) (*decision, error) {
	line, spread, err := r.line(w)
	if err := cmp.Or(err, checkGround(r.GroundAltM), checkUncertainty(r.TimeUncertaintyS), wire.CheckRanges("",
		wire.BetweenIfGiven("battery_pct", r.BatteryPct, 0, 100), wire.Between("load_time_s", r.LoadTimeS, 0, maxLoadTimeS))); err != nil {
		return nil, err
	}
	judge := func(line space) (*decision, error) {
		p, err := r.proposal(w, line, spread)
		if err != nil {
			return nil, err
		}
		d, err := rejudgeFor(ctx, tx, caller, p, w.now)
		// Going on along the old way is no way out of anything.
		if err != nil || d.chosen.proof.Safe() || w.loadTime > 0 {
			return d, err
		}
		var mayBeIn *flight.Flight
		if spread != nil {
			mayBeIn = &spread.from
		}
		p.terms.Leaving = rules.Surrounding(d.caseOf(d.chosen), mayBeIn)
		return rejudgeFor(ctx, tx, caller, p, w.now)
	}
	d, err := judge(line)
	if err != nil {
		return nil, err
	}
	// The vehicle flies the speeds that it is given, so a lesson only widens the line.
	line, learned := d.taught(line, true)
	if learned != nil {
		d, err = judge(line)
	}
	if err == nil {
		d, err = r.forMission(d, line, judge)
	}
	if err != nil {
		return nil, err
	}
	if !d.chosen.proof.Safe() {
		subject := "the booking stands, since the diversion"
		if spread != nil {
			subject += ", from wherever the vehicle may be until it reports a position,"
		}
		return nil, barredError("not_clear", subject, d.chosen.proof.Failures())
	}
	d.finding.Candidates, d.finding.Learned = []Candidate{d.chosen.candidate()}, learned
	return d, nil
}

// forMission judges a diversion again, with what its mission needs. Unless that was asked for, it is never the cause of a refusal.
func (r DivertRequest) forMission(drawn *decision, line space, judge func(space) (*decision, error)) (_ *decision, err error) {
	must := valueOr(r.ForMission, false)
	if !drawn.filing.wantsMission() {
		return drawn, nil
	}
	booking := drawn.bookingOf(line)
	if must {
		booking, err = booking.FromGroundToGround()
	}
	if err == nil {
		booking, err = booking.FitLine()
	}
	switch {
	case err == nil:
	case must:
		return nil, noMission(err)
	default:
		return drawn, nil
	}
	wider, err := judge(space{booking.Waypoints, booking.Volumes})
	if err != nil || !must && !wider.chosen.proof.Safe() {
		return drawn, err
	}
	wider.finding.HoldsMission = true
	return wider, nil
}

func (r DivertRequest) proposal(w whereabouts, line space, spread *spread) (proposal, error) {
	booked, now := w.booked, w.now
	uncertaintyS := max(booked.TimeUncertaintyS, valueOr(r.TimeUncertaintyS, 0))
	line = spread.addTo(line, uncertaintyS)

	// From here on the route is its new line. Its earlier versions and receipts keep what was booked before.
	start, route := line.waypoints[0].Time, booked
	route.Filed, route.FiledVolumes, route.SourceName = line.waypoints, line.volumes, ""
	route.Finding = Finding{Verdict: Clear, Trajectory: line.waypoints, Volumes: line.volumes, Providers: builtInProviders}
	route.ForMission = cmp.Or(r.ForMission, booked.ForMission)
	route.Vehicle.BatteryPct = cmp.Or(r.BatteryPct, booked.chargeAt(start))
	route.TimeUncertaintyS, route.StartsInVolume, route.LoadTimeS = uncertaintyS, spread != nil, w.loadTime.Seconds()
	route.Ground = r.under(line.waypoints, r.inheritingFrom(booked), booked)
	route.EnergyPct, route.MovedS, route.Leaving, route.DivertedAt = 0, 0, nil, now

	p, err := route.asFlownFrom(now, 0)
	p.replacing = "route.diverted"
	return p, err
}

// chargeAt is the least that the battery holds at a time, if its charge was filed.
func (r RouteRecord) chargeAt(t time.Time) *float64 {
	if r.Vehicle.BatteryPct == nil {
		return nil
	}
	flownMinutes := max(t.Sub(flight.Time(r.Flight.StartMS())).Minutes(), 0)
	return new(flight.Round(max(*r.Vehicle.BatteryPct-r.EnergyPct-flownMinutes*valueOr(r.Vehicle.BatteryPctPerMin, 0), 0), 6))
}

// line checks the request's shape, and gives all the space that the vehicle needs from now on.
func (r DivertRequest) line(w whereabouts) (line space, from *spread, err error) {
	if len(r.Waypoints) == 0 {
		return line, nil, fault.Field("waypoints", "must be given, starting where the vehicle is")
	}
	if line.waypoints, err = r.inheritingFrom(w.booked).placed(); err != nil {
		return line, nil, err
	}
	// Checked alone, so that an error counts from the request's own first volume.
	if _, err := flight.PrismsOf(r.Volumes); err != nil {
		return line, nil, err
	}
	line.volumes = r.Volumes
	if line, from, err = w.join(line); err != nil {
		return line, nil, err
	}
	return line, from, flight.CheckWaypoints(line.waypoints)
}
