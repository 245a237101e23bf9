package airspace

import (
	"context"
	"encoding/json"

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

// checkWritable fails a safe maneuver or way that the route's mission file could not be given, since the
// vehicle would have no way to fly it. A file that does not even hold the filed line is not asked.
func (d *decision) checkWritable(o option) option {
	if d.source == nil || !o.proof.Safe() {
		return o
	}
	filed := flightfile.Booking{
		Waypoints: d.filing.Filed, TimeUncertaintyS: d.filing.TimeUncertaintyS, FiledDeparture: d.filing.Filed[0].Time, File: d.source.Content,
	}
	if json.Unmarshal(d.source.Settings, &filed.Options) != nil {
		return o
	}
	filed.Options.Ground = d.surroundings.Terrain.HeightM
	booked := filed
	booked.Waypoints, booked.Changes = o.space.waypoints, o.terms.Changes
	if err := flightfile.CheckWritable(booked); err != nil && flightfile.CheckWritable(filed) == nil {
		o.proof.Results = append(o.proof.Results, rules.Result{
			Rule: rules.Airframe, Status: rules.Failed, Detail: "cannot be written into its mission: " + err.Error(),
		})
	}
	return o
}
