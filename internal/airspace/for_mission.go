package airspace

import (
	"context"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/flightfile"
	"github.com/fleetline/fleetline/internal/airspace/geofile"
	"github.com/fleetline/fleetline/internal/kernel/fault"
)

// Booking gives a way to fly the filing as an export takes it, without the terrain or the file.
func (f Filing) Booking(line []flight.Waypoint, volumes []flight.Volume, divertedAt time.Time) flightfile.Booking {
	booking := flightfile.Booking{
		Waypoints: line, Volumes: volumes, TimeUncertaintyS: f.TimeUncertaintyS, Vehicle: f.Vehicle, Weather: f.Weather, DivertedAt: divertedAt,
	}
	if f.Ground != nil {
		booking.GroundAltM, booking.GroundAssumed = new(min(max(line[0].AltM, f.Ground.LowM), f.Ground.HighM)), f.Ground.Assumed
	}
	return booking
}

func (d *decision) bookingOf(s space) flightfile.Booking {
	booking := d.filing.Booking(s.waypoints, s.volumes, d.base.DivertedAt)
	booking.Options.Ground = d.surroundings.Terrain.HeightM
	return booking
}

// isBareLine is false for volumes alone, and for a mission, which is booked as it flies already.
func (f Filing) isBareLine() bool {
	return len(f.Filed) > 0 && (f.SourceName == "" || !geofile.Format(f.SourceFormat).IsMission())
}

// wantsMission reports whether a line should be booked for its mission. Unless the filing says, one from a file is.
func (f Filing) wantsMission() bool {
	return valueOr(f.ForMission, f.SourceFormat != "")
}

// mustHoldMission reports whether a new line is refused if it cannot be booked for its mission.
func (d *decision) mustHoldMission() bool {
	return valueOr(d.filing.ForMission, false) && d.filing.isBareLine() && !d.extends()
}

func noMission(err error) error {
	return fault.Field("for_mission", "cannot be met, since %v", err)
}

// addClimbAndLanding files a line that is for a mission from the ground to the ground.
func (d *decision) addClimbAndLanding(ctx context.Context, from SkyReader) error {
	if !d.mustHoldMission() {
		return nil
	}
	whole, err := d.bookingOf(d.open).FromGroundToGround()
	if err != nil {
		return noMission(err)
	}
	d.filing.Filed, d.filing.FiledVolumes = whole.Waypoints, whole.Volumes
	return d.refile(ctx, from, space{whole.Waypoints, whole.Volumes})
}

// widenForMission gives a line the times that its mission needs, if it has one.
func (d *decision) widenForMission(ctx context.Context, from SkyReader) error {
	if !d.filing.wantsMission() || !d.filing.isBareLine() {
		return nil
	}
	fitted, err := d.bookingOf(d.fixed.then(d.open)).FitLine()
	switch {
	case err == nil:
		joint := len(d.fixed.waypoints)
		d.holdsMission, d.fixed.waypoints = true, slices.Clip(fitted.Waypoints[:joint])
		return d.refile(ctx, from, space{fitted.Waypoints[joint:], d.open.volumes})
	case d.mustHoldMission():
		return noMission(err)
	default:
		return nil
	}
}

// refile makes another line stand for the filed one.
func (d *decision) refile(ctx context.Context, from SkyReader, open space) (err error) {
	d.open = open
	if d.proposal, err = d.placed(); err != nil {
		return err
	}
	return d.readAroundFiled(ctx, from)
}
