package airspace

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// readSource fetches the file of a stored plan, which a new route brings with it.
func (d *decision) readSource(ctx context.Context, from RouteReader) (err error) {
	if d.source == nil && d.filing.SourceName != "" && !d.extends() {
		d.source, err = from.Source(ctx, d.tenant, d.base.Project, d.base.ID)
	}
	return err
}

// fitToMission gives a maneuver or a way the times and the space of the mission that would fly it. It fails one that the
// mission's file could not be given, since the vehicle would have no way to fly it. A file that does not even hold
// the filed line is not asked. An option that is widened must be judged again.
func (d *decision) fitToMission(o option) (_ option, widened bool) {
	if !o.proof.Safe() || d.source == nil && !d.holdsMission {
		return o, false
	}
	booked := d.bookingOf(o.space)
	fitted, err := d.fit(booked, o.terms.Changes)
	if err != nil {
		o.proof.Results = append(o.proof.Results, rules.Result{
			Rule: rules.Airframe, Status: rules.Failed, Detail: "cannot be written into its mission: " + err.Error(),
		})
		return o, false
	}
	o.space = space{fitted.Waypoints, fitted.Volumes}
	return o, !slices.Equal(fitted.Waypoints, booked.Waypoints) || len(fitted.Volumes) > len(booked.Volumes)
}

// fit widens a booking for the line's mission, or for the source file's.
func (d *decision) fit(booked flightfile.Booking, changes []flight.Change) (flightfile.Booking, error) {
	if d.holdsMission {
		return booked.FitLine()
	}
	booked.FiledDeparture, booked.File = d.filing.Filed[0].Time, d.source.Content
	if json.Unmarshal(d.source.Settings, &booked.Options) != nil {
		return booked, nil //nolint:nilerr // its export is refused, whatever is booked
	}
	filed := booked
	filed.Waypoints, filed.Volumes, booked.Changes = d.filing.Filed, d.filing.FiledVolumes, changes
	fitted, err := flightfile.Fit(booked)
	if err != nil {
		if _, filedErr := flightfile.Fit(filed); filedErr != nil {
			return booked, nil //nolint:nilerr // the change is not the cause
		}
	}
	return fitted, err
}

// lessCertain is the decision on a filed line whose times, after its start, are as much less certain as a way's had to be.
func (d *decision) lessCertain(way, fitted []flight.Waypoint) (_ *decision, err error) {
	wider, last := *d, len(way)-1
	addedS := fitted[last].TimeUncertaintyS - way[last].TimeUncertaintyS
	wider.open.waypoints = slices.Clone(d.open.waypoints)
	for i := 1; i < len(wider.open.waypoints); i++ {
		wider.open.waypoints[i].TimeUncertaintyS += addedS
	}
	wider.filed, err = wider.open.flight(d.filing.TimeUncertaintyS)
	return &wider, err
}
