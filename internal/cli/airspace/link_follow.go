package airspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
	"github.com/fleetline/fleetline/internal/airspace/mavlink"
	"github.com/fleetline/fleetline/internal/cli/output"
)

const (
	// activateWithin is how long after a take-off an activation is still true of it.
	activateWithin = 10 * time.Second
	// landedAfter keeps a bounce from counting as a landing.
	landedAfter = 2 * time.Second
	rereadEvery = 5 * time.Second
	silentAfter = 10 * time.Second
	maxReport   = 1000
	// A vehicle is at a waypoint within these distances, and this much beyond its time uncertainty.
	stopRadiusM, stopHeightM, stopSlackS = 50, 15, 60
)

// follower tells the server what a vehicle does, and the operator what the server says of it.
type follower struct {
	api   client.Client
	log   io.Writer
	route client.Route

	readAt time.Time
	// hasFlown is set at take-off, and mayActivate until the activation has an answer.
	hasFlown, mayActivate bool
	unsent                []mavlink.Fix
	// said has the last line on each subject, so that none is repeated.
	said map[string]string
}

// step acts on what has been heard since the last one. It fails only if trying again cannot help.
func (f *follower) step(ctx context.Context, heard mavlink.Heard, now time.Time) error {
	if heard.InAir && !f.hasFlown {
		f.hasFlown, f.mayActivate = true, true
		heard.Fixes = slices.DeleteFunc(heard.Fixes, func(fix mavlink.Fix) bool { return fix.Time.Before(heard.Since) })
		f.say("It has taken off.")
	}
	if f.hasFlown {
		f.unsent = append(f.unsent, heard.Fixes...)
	}
	f.describeVehicle(heard, now)

	err := f.activate(ctx, now.Sub(heard.Since))
	if err == nil {
		err = f.report(ctx)
	}
	switch {
	case err != nil:
	case f.route.State == client.RouteStateActive && f.hasLanded(heard, now):
		err = f.update(f.api.CompleteRoute(ctx, f.route.RouteID, client.EndRequest{}))
	case now.Sub(f.readAt) >= rereadEvery:
		f.readAt, err = now, f.update(f.api.GetRoute(ctx, f.route.RouteID))
	}
	if f.route.State == client.RouteStateCompleted && heard.InAir {
		return errors.New("someone else has completed the route while the vehicle is in the air, so nothing is reserved for it")
	}
	return f.survive(err)
}

func (f *follower) activate(ctx context.Context, sinceTakeOff time.Duration) error {
	if !f.mayActivate || f.route.State == client.RouteStateActive || sinceTakeOff > activateWithin {
		return nil
	}
	err := f.update(f.api.ActivateRoute(ctx, f.route.RouteID))
	if problem := client.ProblemOf(err); problem.Status == http.StatusConflict {
		// An activation whose reply was lost is refused the second time.
		if err = f.update(f.api.GetRoute(ctx, f.route.RouteID)); err == nil && f.route.State != client.RouteStateActive {
			f.say("NOT CLEARED. Land. The server says: %s", problem.Detail)
		}
	}
	f.mayActivate = err != nil
	return err
}

// report sends the positions, the latest first, even of a flight that was refused: others must keep clear of it all the same.
func (f *follower) report(ctx context.Context) error {
	for len(f.unsent) > 0 {
		older := max(len(f.unsent)-maxReport, 0)
		report := client.PositionReport{AltitudeReference: "AMSL", InAir: true}
		for _, fix := range f.unsent[older:] {
			report.Positions = append(report.Positions, client.Position{Lat: fix.Lat, Lon: fix.Lon, AltM: fix.AltAMSLM, Time: fix.Time})
		}
		live, err := f.api.ReportPositions(ctx, f.route.RouteID, report)
		if err == nil || client.ProblemOf(err).Status == http.StatusUnprocessableEntity {
			f.unsent = f.unsent[:older]
		}
		if err != nil {
			return err
		}
		if live.Version != f.route.Version {
			f.readAt = time.Time{}
		}
	}
	return nil
}

func (f *follower) hasLanded(heard mavlink.Heard, now time.Time) bool {
	if !f.hasFlown || heard.InAir || now.Sub(heard.Since) < landedAfter {
		return false
	}
	return now.After(f.route.DueAt) || !stopsAt(f.route, heard.Last, heard.Since)
}

// stopsAt reports whether a vehicle has landed where and when its booking calls on its way, as a delivery does.
func stopsAt(route client.Route, fix mavlink.Fix, landed time.Time) bool {
	here, altM := geometry.GroundAt(fix.Lat, fix.Lon), fix.AltAMSLM+geoid.OffsetM(fix.Lat, fix.Lon)
	isAway := func(w client.Waypoint) bool { return here.DistanceMM(pointOf(w).Ground) > stopRadiusM*1000 }
	for i, w := range route.Trajectory {
		isDue := landed.Sub(w.Time).Abs().Seconds() <= max(route.TimeUncertaintyS, w.TimeUncertaintyS)+stopSlackS
		if isDue && !isAway(w) && math.Abs(w.AltM-altM) <= stopHeightM+w.VerticalAllowanceM &&
			slices.ContainsFunc(route.Trajectory[:i], isAway) && slices.ContainsFunc(route.Trajectory[i:], isAway) {
			return true
		}
	}
	return false
}

// survive reports a failed call, and gives up only if the key or the route is wrong.
func (f *follower) survive(err error) error {
	switch status := client.ProblemOf(err).Status; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound:
		return err
	case status != 0:
		f.sayOnce("server", "The server refused a call, and the link goes on: "+client.ProblemOf(err).Detail)
	case err != nil:
		f.sayOnce("server", "The server cannot be reached. Positions are kept until it can.")
	}
	return nil
}

func (f *follower) update(route client.Route, err error) error {
	if err == nil {
		if f.said["server"] != "" {
			f.sayOnce("server", "The server answers again.")
		}
		f.show(route)
	}
	return err
}

func (f *follower) show(route client.Route) {
	f.route = route
	sentences := []string{"The route is " + stateOf(route) + "."}
	for _, failure := range route.BarredBy {
		sentences = append(sentences, "It is BARRED: it "+failure.Detail+".")
	}
	isBooked := route.State == client.RouteStateCommitted || route.State == client.RouteStateActive
	if !f.hasFlown && route.State != client.RouteStateCompleted && (!isBooked || len(route.BarredBy) > 0) {
		sentences = append(sentences, "DO NOT TAKE OFF.")
	}
	f.sayOnce("route", strings.Join(sentences, " "))
}

func (f *follower) describeVehicle(heard mavlink.Heard, now time.Time) {
	switch {
	case !heard.Known:
	case now.Sub(heard.Last.Time) > silentAfter:
		f.sayOnce("vehicle", fmt.Sprintf("System %d is sending no position.", heard.System))
	default:
		f.sayOnce("vehicle", fmt.Sprintf("Following system %d.", heard.System))
	}
}

func (f *follower) sayOnce(subject, line string) {
	if f.said == nil {
		f.said = map[string]string{}
	}
	if f.said[subject] != line {
		f.said[subject] = line
		f.say("%s", line)
	}
}

func (f *follower) say(format string, args ...any) {
	line := output.Printable(strings.TrimSpace(fmt.Sprintf(format, args...)))
	fmt.Fprintf(f.log, "%s  %s\n", time.Now().UTC().Format(clockLayout), line)
}
