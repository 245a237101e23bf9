package airspace

import (
	"context"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// asItStands proposes a route's own trajectory, moved in time by shift, with nothing left to choose.
func (r RouteRecord) asItStands(shift time.Duration) (proposal, error) {
	p := proposal{base: r, filing: r.Filing, fixed: space{r.Trajectory, r.Volumes}.delayed(shift)}
	p.terms.Vehicle, p.terms.EnergyPct, p.terms.Leaving = r.Vehicle, r.EnergyPct, r.Leaving
	p.terms.StartsInVolume = r.StartsInVolume
	if r.Maneuver != nil {
		p.terms.DelayS = r.Maneuver.DelayS
	}
	p.terms.Changes = flight.DelayedChanges(r.Changes, shift)
	p, err := p.withTerms()
	if len(r.Filed) > 1 {
		p.terms.FiledTopSpeedMPS = flight.PathThrough(r.Filed).TopSpeedMPS()
	}
	return p, err
}

// asFlownFrom is asItStands for a booking, of which only what is ahead at a time has to be clear.
func (r RouteRecord) asFlownFrom(now time.Time, shift time.Duration) (proposal, error) {
	p, err := r.asItStands(shift)
	p.terms.ProvedFrom = now
	return p, err
}

// rejudge puts a proposal to every rule as it is. Unlike decide it tries no other way, so the
// route keeps the account of how its trajectory was chosen.
func rejudge(ctx context.Context, from SkyReader, tenant string, p proposal, now time.Time) (*decision, error) {
	d := &decision{proposal: p.withHolds(), tenant: tenant, now: now, finding: p.base.Finding, draft: p.base.Draft}
	if err := d.readAroundFiled(ctx, from); err != nil {
		return nil, err
	}
	d.chosen = d.judge(option{space: d.fixed, flight: d.filed, terms: d.terms})
	d.finding.Trajectory, d.finding.Volumes, d.finding.Changes = d.fixed.waypoints, d.fixed.volumes, d.terms.Changes
	d.finding.Safety = d.safety(d.closestApproach())
	return d, nil
}

// rejudgeFor is rejudge with the route's priority, if the caller may use that.
func rejudgeFor(ctx context.Context, from Reader, caller scope.Caller, p proposal, now time.Time) (*decision, error) {
	judge := func(sky Reader) (*decision, error) { return rejudge(ctx, sky, caller.Tenant, p, now) }
	d, err := judge(from)
	if err != nil {
		return nil, err
	}
	return d.withPriority(ctx, from, caller, judge)
}
