package airspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// Alternative is a way that a blocked route could be flown. It passed every rule, and reserves nothing.
type Alternative struct {
	Flexibility planner.Flexibility `json:"flexibility" doc:"Send the same request with this to book it."`
	Adjustment  planner.Adjustment  `json:"adjustment"`
	Trajectory  []flight.Waypoint   `json:"trajectory,omitempty" doc:"W84."`
	Volumes     []flight.Volume     `json:"volumes,omitempty"`
}

// offerAlternatives asks what a blocked route would gain by waiting longer, by another height or by a
// detour. Only if none will do alone does it try them together.
func (d *decision) offerAlternatives(ctx context.Context, from Reader) error {
	given := d.filing.Flexibility
	longerS := min(given.DepartWithinS+rules.DepartureSearch.Seconds(), planner.MaxWait.Seconds())
	waiting, everything := planner.Flexibility{DepartWithinS: longerS}, planner.Flexibility{DepartWithinS: longerS, Detour: true, Heights: true}
	heights, detour := given, given
	heights.Heights, detour.Detour = true, true

	for _, flexibility := range []planner.Flexibility{waiting, heights, detour, everything} {
		if flexibility == given || flexibility == everything && len(d.finding.Alternatives) > 0 {
			continue
		}
		way, err := d.soonestWay(ctx, from, flexibility)
		if err != nil {
			return err
		}
		if way == nil {
			continue
		}
		if flexibility == waiting {
			d.finding.EarliestDeparture = flight.Time(d.filed.StartMS() + flight.Milliseconds(way.DepartLaterS))
		}
		d.finding.Alternatives = append(d.finding.Alternatives, Alternative{way.Needs(), way.Adjustment, way.Waypoints, way.Volumes})
	}
	slices.SortStableFunc(d.finding.Alternatives, func(a, b Alternative) int { return cmp.Compare(a.Adjustment.LandLaterS, b.Adjustment.LandLaterS) })
	return nil
}
