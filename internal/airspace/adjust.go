package airspace

import (
	"cmp"
	"context"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// soonestWay gives the planner's way. If the route's mission cannot hold that, it does without the kind of change that it made.
func (d *decision) soonestWay(ctx context.Context, from Reader, flexibility planner.Flexibility) (*planner.Way, error) {
	way, err := d.askPlanner(ctx, from, flexibility)
	if err != nil || way == nil || way.ClimbM == 0 && way.Detours == 0 {
		return way, err
	}
	if err := d.readSource(ctx, from); err != nil {
		return nil, err
	}
	tried, widened := d.fitToMission(d.optionOf(*way))
	if widened {
		// The way may have had no time to spare, so it is planned again with that much in hand.
		wider, err := d.lessCertain(way.Waypoints, tried.space.waypoints)
		if err != nil {
			return nil, err
		}
		if way, err = wider.askPlanner(ctx, from, flexibility); err != nil || way == nil {
			return nil, err
		}
		tried, _ = d.fitToMission(d.optionOf(*way))
	}
	if tried.proof.Safe() {
		way.Waypoints, way.Volumes = tried.space.waypoints, tried.space.volumes
		return way, nil
	}
	less := flexibility
	if way.ClimbM != 0 {
		less.Heights = false
	} else {
		less.Detour = false
	}
	if way, err = d.soonestWay(ctx, from, less); way == nil && flexibility == d.filing.Flexibility {
		d.finding.Candidates = append(d.finding.Candidates, tried.candidate())
	}
	return way, err
}

// askPlanner has no way for an extension, which departs where its booking ends.
func (d *decision) askPlanner(ctx context.Context, from Reader, flexibility planner.Flexibility) (*planner.Way, error) {
	if d.extends() || flexibility == (planner.Flexibility{}) {
		return nil, nil
	}
	return planner.Search{
		Filed: maneuver.Route{Waypoints: d.open.waypoints, Volumes: d.open.volumes, Vehicle: d.filing.Vehicle},
		Case:  d.caseOf(option{flight: d.filed, terms: d.terms}),
		Now:   d.now,
		Look: func(f flight.Flight, delayMS int64) (*rules.Sky, error) {
			around, within := d.around(f, flight.Reach{HorizontalM: d.policy().ReachM(), DelayMS: delayMS}, maxCellSlotsRead)
			if !within {
				return nil, nil
			}
			seen, err := d.look(ctx, from, around)
			return &seen.Sky, err
		},
	}.Soonest(ctx, flexibility)
}

func (d *decision) optionOf(way planner.Way) option {
	o := option{adjustment: &way.Adjustment, space: space{way.Waypoints, way.Volumes}, terms: d.terms}
	o.terms.Changes = way.Changes
	return o
}

// adjust proves the planner's way against the sky around it, and chooses it if it is safe.
func (d *decision) adjust(ctx context.Context, from SkyReader, way planner.Way) (err error) {
	adjusted := d.optionOf(way)
	if adjusted.flight, err = adjusted.space.flight(d.filing.TimeUncertaintyS); err != nil {
		return err
	}
	if d.holds, err = d.holdsFor(adjusted.flight, d.policy()); err != nil {
		return err
	}
	if err := d.read(ctx, from, d.holds); err != nil {
		return err
	}
	adjusted = d.judge(adjusted)
	d.finding.Candidates = append(d.finding.Candidates, adjusted.candidate())
	if adjusted.proof.Safe() {
		d.chosen, d.finding.Verdict, d.finding.Adjustment = adjusted, Adjusted, adjusted.adjustment
		d.finding.Counterfactual.WithoutMemory = cmp.Or(d.finding.Counterfactual.WithoutMemory, new(AsAdjusted))
	}
	return nil
}
