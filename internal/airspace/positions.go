package airspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetline/fleetline/internal/airspace/conformance"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

const (
	maxPositionsInReport = 5000
	// maxClockLead is how far ahead a vehicle's clock may be. A position from the future would hide the true ones.
	maxClockLead = 5 * time.Second
	// positionLife is how long positions are kept.
	positionLife = 7 * 24 * time.Hour
	// maxPositionsRead is over five hours of flight at ten a second.
	maxPositionsRead = 200_000
)

// PositionReport is a batch of one vehicle's positions, in any order.
type PositionReport struct {
	AltitudeReference string                 `json:"altitude_reference,omitempty" enum:"W84,AMSL" doc:"W84 unless given."`
	Positions         []conformance.Position `json:"positions"`
	InAir             bool                   `json:"in_air,omitzero" doc:"The vehicle is flying even if its route is not active, which makes the route active and nonconforming."`
}

// PositionList is a page of a route's positions, oldest first.
type PositionList struct {
	Positions []conformance.Fix `json:"positions"`
	Cursor    string            `json:"cursor,omitempty"`
}

// ReportPositions stores where a flight has been, and acts on it if it has left its booking or come
// back. Of two positions with the same time the first stays, so a report is safe to repeat.
func (s *Service) ReportPositions(ctx context.Context, caller scope.Caller, routeID string, report PositionReport) (LiveFlight, error) {
	if err := cmp.Or(caller.Require(scope.Fly), report.check(s.Now())); err != nil {
		return LiveFlight{}, err
	}
	record, err := s.reportingRoute(ctx, caller, routeID, report.InAir)
	if err != nil {
		return LiveFlight{}, err
	}
	minimaAt, err := minimaOf(ctx, s.Store, caller.Tenant, record.Project)
	if err != nil {
		return LiveFlight{}, err
	}
	heights := Shape{AltitudeReference: report.AltitudeReference}.inheritingFrom(record)
	fixes := make([]conformance.Fix, len(report.Positions))
	for i, p := range report.Positions {
		fix := conformance.Fix{Lat: p.Lat, Lon: p.Lon, AltM: flight.Round(p.AltM+heights.offsetM(p.Waypoint()), 3), Time: flight.Time(p.Time.UnixMilli())}
		fix.OnBooking = !record.Uncleared && conformance.Covers(record.Flight, minimaAt(fix.Point()), fix.Point())
		fixes[i] = fix
	}
	heard, err := s.Store.AddPositions(ctx, caller.Tenant, record, fixes)
	if err != nil {
		return LiveFlight{}, err
	}
	// Nearly every report is of a flight that is where it should be, and needs no transaction.
	if record.State == Active && (record.Stray != nil || !heard.Last.OnBooking) {
		if record, err = s.follow(ctx, caller, routeID); err != nil {
			return LiveFlight{}, err
		}
	}
	return liveFlight(record.reply().hearing(heard, s.Now())), nil
}

// minimaOf gives the policy that a project's vehicle must keep to at each place.
func minimaOf(ctx context.Context, from Reader, tenant, project string) (func(geometry.Point) policy.Policy, error) {
	inForce, err := from.Policy(ctx, tenant)
	if err != nil {
		return nil, err
	}
	sites, err := from.Sites(ctx, tenant)
	return func(at geometry.Point) policy.Policy { return rules.PolicyAt(at, project, inForce.Policy, sites) }, err
}

func (r PositionReport) check(now time.Time) error {
	switch {
	case !slices.Contains([]string{"", "W84", "AMSL"}, r.AltitudeReference):
		return fault.Field("altitude_reference", `must be "W84" or "AMSL"`)
	case len(r.Positions) == 0 || len(r.Positions) > maxPositionsInReport:
		return fault.Field("positions", "must have from 1 to %d entries", maxPositionsInReport)
	}
	for i, p := range r.Positions {
		field := fmt.Sprintf("positions[%d]", i)
		if lead := p.Time.Sub(now); lead > maxClockLead {
			return fault.Field(field+".time", "is %.0f s in the future; set the sender's clock", lead.Seconds())
		}
		if now.Sub(p.Time) > positionLife {
			return fault.Field(field+".time", "is over %.0f days ago, and no position is kept that long", positionLife.Hours()/24)
		}
		if err := p.Waypoint().Check(field); err != nil {
			return err
		}
	}
	return nil
}

// Positions lists where one of the project's routes has been.
func (s *Service) Positions(ctx context.Context, caller scope.Caller, routeID string, page Page) (list PositionList, err error) {
	if err := caller.Require(scope.Read); err != nil {
		return list, err
	}
	record, err := s.Store.Route(ctx, caller.Tenant, routeID)
	if record == nil || !sees(caller, record.Project) {
		return list, cmp.Or[error](err, fault.Missing("route %q", routeID))
	}
	after := s.Now().Add(-positionLife)
	if page.Cursor != "" {
		cursor, err := time.Parse(time.RFC3339, page.Cursor)
		if err != nil {
			return list, fault.Field("cursor", "must be one that this list gave, or an RFC 3339 time")
		}
		after = slices.MaxFunc([]time.Time{after, cursor}, time.Time.Compare)
	}
	list.Positions, err = s.Store.Positions(ctx, caller.Tenant, routeID, after, page.Limit)
	list.Cursor = nextCursor(list.Positions, len(list.Positions) == page.Limit, func(fix conformance.Fix) string { return fix.Time.Format(time.RFC3339Nano) })
	return list, err
}
