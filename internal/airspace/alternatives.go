package airspace

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightmodel"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/receipt"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// maxCellSlotsRead bounds the wider reads for maneuvers and the planner.
const maxCellSlotsRead = 4 * flight.MaxHolds

// findAnotherWay chooses how to fly a route that cannot fly as filed, or else finds it blocked.
// A maneuver is flown in place of the planner's way only if it lands sooner.
func (d *decision) findAnotherWay(ctx context.Context, from Reader, models *modelCalls) error {
	d.finding.Verdict = Blocked
	way, err := d.soonestWay(ctx, from, d.filing.Flexibility)
	if err == nil && (way == nil || way.LandLaterS > 0) {
		err = d.giveWay(ctx, from, way, models)
	}
	// Where the planner may choose the height, a maneuver seldom betters its way, and is dear to look for.
	if err == nil && d.finding.Verdict == Blocked && (way == nil || !d.filing.Flexibility.Heights) {
		err = d.giveWayLater(ctx, from, way, models)
	}
	if err == nil && d.finding.Verdict == Blocked && way != nil {
		err = d.adjust(ctx, from, *way)
	}
	return err
}

// giveWay chooses the best safe maneuver, if there is one that is better than the planner's way.
func (d *decision) giveWay(ctx context.Context, from Reader, rival *planner.Way, models *modelCalls) (err error) {
	scenario := d.scenario()
	safe, err := d.tryManeuvers(ctx, from)
	if err != nil {
		return err
	}
	if rival != nil {
		safe = slices.DeleteFunc(safe, func(o option) bool { return d.wait.Seconds()+o.terms.DelayS >= rival.LandLaterS })
	}
	if len(safe) == 0 && (rival != nil || d.wait > 0) {
		return nil
	}
	if len(safe) > 0 {
		d.finding.Counterfactual.WithoutMemory = &safe[0].maneuver.ID
	}
	if scenario != nil && d.filing.UseMemory {
		if err := d.orderByEpisodes(ctx, from, *scenario, safe, models); err != nil {
			return err
		}
	}
	if len(safe) == 0 || rival != nil && d.finding.candidate(safe[0].maneuver.ID).PutLast != nil {
		return nil
	}
	d.chosen, d.finding.Verdict = safe[0], Maneuvered
	d.finding.Maneuver = &receipt.Choice{Maneuver: *d.chosen.maneuver, MemoryID: d.finding.guideTo(d.chosen.maneuver.ID)}
	if scenario != nil {
		d.draft = &EpisodeDraft{
			Encounter: scenario.Encounter, Choice: *d.finding.Maneuver,
			Considered: d.finding.Candidates, Overlap: d.finding.Overlaps[0],
		}
	}
	d.holds, err = d.holdsFor(d.chosen.flight, d.policy())
	return err
}

// giveWayLater looks for a later departure at which a maneuver clears the traffic, and still lands
// sooner than the planner's way. In a busy sky that comes long before the filed line is clear.
func (d *decision) giveWayLater(ctx context.Context, from Reader, rival *planner.Way, models *modelCalls) error {
	// The departures that are tried lie further apart as the wait grows.
	const leastStep, stepShare = 3 * time.Second, 30
	longest := seconds(d.filing.Flexibility.DepartWithinS)
	if rival != nil {
		longest = min(longest, seconds(rival.LandLaterS)-leastStep)
	}
	first := max(leastStep, d.now.Sub(flight.Time(d.filed.StartMS())).Truncate(time.Second)+time.Second)
	if first > longest || d.extends() || !d.filing.AllowManeuvers || len(d.open.waypoints) == 0 {
		return nil
	}
	reach := maneuver.Reach(d.policy(), d.filing.Vehicle)
	reach.DelayMS += longest.Milliseconds()
	if read, err := d.readWider(ctx, from, reach); !read {
		return err
	}
	for wait := first; wait <= longest; wait += max(leastStep, wait/stepShare).Truncate(time.Second) {
		later := *d
		later.wait, later.filed = wait, d.filed.Delayed(wait.Milliseconds())
		later.chosen = later.judge(option{flight: later.filed, terms: d.terms})
		if failures := later.chosen.proof.Failures(); len(failures) != 1 || failures[0].Rule != rules.Separation {
			continue
		}
		later.finding.Overlaps, later.finding.Candidates = later.chosen.proof.Overlaps(), slices.Clip(d.finding.Candidates[:1])
		if err := later.giveWay(ctx, from, rival, models); err != nil {
			return err
		}
		if later.finding.Verdict == Maneuvered {
			later.finding.Overlaps = d.finding.Overlaps
			later.finding.Adjustment = &planner.Adjustment{DepartLaterS: wait.Seconds(), LandLaterS: flight.Round(wait.Seconds()+later.chosen.terms.DelayS, 3)}
			*d = later
			return nil
		}
	}
	return nil
}

// tryManeuvers judges every maneuver of the policy, and returns the safe ones, cheapest first.
func (d *decision) tryManeuvers(ctx context.Context, from Reader) (safe []option, err error) {
	if !d.filing.AllowManeuvers || len(d.open.waypoints) == 0 {
		return nil, nil
	}
	open, err := d.open.flight(d.filing.TimeUncertaintyS)
	if err != nil {
		return nil, err
	}
	waitMS := d.wait.Milliseconds()
	obstructions := d.chosen.proof.Obstructions(open.Delayed(waitMS))
	if len(obstructions) == 0 {
		return nil, nil
	}
	for i, window := range obstructions {
		obstructions[i] = rules.Window{FromMS: window.FromMS - waitMS, ToMS: window.ToMS - waitMS}
	}
	// One wider read serves every candidate. For later departures it has been made already.
	if d.wait == 0 {
		if read, err := d.readWider(ctx, from, maneuver.Reach(d.policy(), d.filing.Vehicle)); !read {
			return nil, err
		}
	}
	if err := d.readSource(ctx, from); err != nil {
		return nil, err
	}
	groundUnknown := slices.Contains(rules.NotEvaluatedRules(d.chosen.proof.Results), rules.AboveGround)
	for _, m := range d.policy().Maneuvers {
		if groundUnknown && m.RightM != 0 {
			m.ClimbM = 0 // it may not change height, but can still pass to the side
		}
		tried, err := d.place(ctx, from, m, obstructions)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		d.finding.Candidates = append(d.finding.Candidates, tried.candidate())
		if tried.proof.Safe() {
			safe = append(safe, tried)
		}
	}
	slices.SortStableFunc(safe, func(a, b option) int { return cmp.Compare(a.maneuver.EnergyPct, b.maneuver.EnergyPct) })
	return safe, nil
}

// place gives the first safe placement of a maneuver, or the first of all if none is safe.
func (d *decision) place(ctx context.Context, from SkyReader, m policy.Maneuver, obstructions []rules.Window) (first option, err error) {
	open := maneuver.Route{Waypoints: d.open.waypoints, Volumes: d.open.volumes, Vehicle: d.filing.Vehicle}
	for i, placement := range maneuver.Placements(open, m, d.policy(), obstructions) {
		tried := option{maneuver: &placement.Maneuver, space: d.fixed.then(space{placement.Waypoints, placement.Volumes}.delayed(d.wait)), terms: d.terms}
		tried.terms.DelayS, tried.terms.Changes = placement.DelayS, flight.DelayedChanges(placement.Changes, d.wait)
		tried.terms.EnergyPct = flight.Round(d.terms.EnergyPct+m.EnergyPct, 6)
		if tried, err = d.judgeManeuver(ctx, from, tried); err != nil || tried.proof.Safe() {
			return tried, err
		}
		if i == 0 {
			first = tried
		}
	}
	return first, nil
}

// judgeManeuver proves a placement, with the times and the space that its mission needs.
func (d *decision) judgeManeuver(ctx context.Context, from SkyReader, o option) (_ option, err error) {
	if o.flight, err = o.space.flight(d.filing.TimeUncertaintyS); err != nil {
		return o, err
	}
	o, widened := d.fitToMission(d.judge(o))
	if !widened {
		return o, nil
	}
	return d.judgeWidened(ctx, from, o)
}

// judgeWidened proves an option that may reach beyond the sky that has been read.
func (d *decision) judgeWidened(ctx context.Context, from SkyReader, o option) (_ option, err error) {
	if o.flight, err = o.space.flight(d.filing.TimeUncertaintyS); err != nil {
		return o, err
	}
	if err := d.readAlso(ctx, from, o.flight); err != nil {
		return o, err
	}
	return d.judge(o), nil
}

// readWider reads the sky that a maneuver within reach of the filed route may meet, unless that is too much to read.
func (d *decision) readWider(ctx context.Context, from SkyReader, reach flight.Reach) (read bool, err error) {
	if d.filing.SourceName != "" || d.holdsMission {
		reach.UncertaintyMS = flight.Milliseconds(flightmodel.MaxWideningS)
	}
	return d.readWithin(ctx, from, reach, maxCellSlotsRead)
}

func (d *decision) readWithin(ctx context.Context, from SkyReader, reach flight.Reach, maxCellSlots int) (read bool, err error) {
	around, within := d.around(d.filed, reach, maxCellSlots)
	if !within {
		return false, nil
	}
	err = d.read(ctx, from, around)
	return err == nil, err
}
