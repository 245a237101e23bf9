package airspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

const (
	// maxRefits bounds how often a way is planned again with more in hand for its mission.
	maxRefits = 6
	// leastSpareM is the first room that a detour leaves for its mission's turns. It doubles from there.
	leastSpareM = 15
)

// soonestWay gives the planner's way. If the route's mission cannot hold that, it does without the kind of change that it made.
func (d *decision) soonestWay(ctx context.Context, from Reader, flexibility planner.Flexibility) (*planner.Way, error) {
	way, err := d.askPlanner(ctx, from, flexibility, 0)
	if err != nil || way == nil || way.ClimbM == 0 && way.Detours == 0 {
		return way, err
	}
	if err := d.readSource(ctx, from); err != nil {
		return nil, err
	}
	var tried option
	wider, spareM := d, 0.0
	for refits := 0; ; refits++ {
		var widened bool
		if tried, widened = d.fitToMission(d.optionOf(*way)); widened {
			probe := *d
			if tried, err = probe.judgeWidened(ctx, from, tried); err != nil {
				return nil, err
			}
		}
		if tried.proof.Safe() {
			way.Waypoints, way.Volumes = tried.space.waypoints, tried.space.volumes
			return way, nil
		}
		if !widened || refits == maxRefits {
			break
		}
		// The way had no time or room to spare, so it is planned again with more in hand.
		if wider, err = wider.lessCertain(way.Waypoints, tried.space.waypoints); err != nil {
			return nil, err
		}
		if len(tried.space.volumes) > len(way.Volumes) || !slices.EqualFunc(tried.space.waypoints, way.Waypoints, isAsWide) {
			spareM = max(2*spareM, leastSpareM)
		}
		next, err := wider.askPlanner(ctx, from, flexibility, spareM)
		if err != nil {
			return nil, err
		}
		if next == nil {
			break
		}
		way = next
	}
	less := flexibility
	if way.ClimbM != 0 || !less.Detour {
		less.Heights = false
	} else {
		less.Detour = false
	}
	if way, err = d.soonestWay(ctx, from, less); way == nil && flexibility == d.filing.Flexibility {
		d.finding.Candidates = append(d.finding.Candidates, tried.candidate())
	}
	return way, err
}

func isAsWide(a, b flight.Waypoint) bool {
	return a.HorizontalAllowanceM == b.HorizontalAllowanceM
}

// askPlanner has no way for an extension, which departs where its booking ends.
func (d *decision) askPlanner(ctx context.Context, from Reader, flexibility planner.Flexibility, spareM float64) (*planner.Way, error) {
	if d.extends() || flexibility == (planner.Flexibility{}) {
		return nil, nil
	}
	return planner.Search{
		Filed: maneuver.Route{Waypoints: d.open.waypoints, Volumes: d.open.volumes, Vehicle: d.filing.Vehicle},
		Case:  d.caseOf(option{flight: d.filed, terms: d.terms}),
		Now:   d.now, SpareM: spareM,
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
