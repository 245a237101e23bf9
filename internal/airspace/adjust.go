package airspace

import (
	"cmp"
	"context"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// soonestWay asks the planner. It has no way for an extension, which departs where its booking ends.
func (d *decision) soonestWay(ctx context.Context, from Reader, flexibility planner.Flexibility) (*planner.Way, error) {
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

// adjust proves the planner's way against the sky around it, and chooses it if it is safe.
func (d *decision) adjust(ctx context.Context, from SkyReader, way planner.Way) (err error) {
	adjusted := option{adjustment: &way.Adjustment, space: space{way.Waypoints, way.Volumes}, terms: d.terms}
	adjusted.terms.Changes = way.Changes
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
