package airspace

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/scope"
)

// World is the sky at one moment: the live routes that the caller may see, the zones and the
// corridors. Operators see their own project's routes; auditors and admins see every project's.
type World struct {
	AsOf      time.Time  `json:"as_of"`
	Position  *int64     `json:"position,omitzero" doc:"The ledger position that it was rebuilt at."`
	Routes    []Route    `json:"routes"`
	Zones     []Zone     `json:"zones"`
	Corridors []Corridor `json:"corridors"`
	// Cursor is set while any of the three lists has more.
	Cursor string `json:"cursor,omitempty"`
}

// World rebuilds the sky from stored versions. asOf is empty for now, or else a time, a ledger
// position, or a receipt's id for the moment just after its commit.
func (s *Service) World(ctx context.Context, caller scope.Caller, asOf string, page Page) (world World, err error) {
	if err := caller.Require(scope.Read); err != nil {
		return world, err
	}
	moment, err := s.moment(ctx, caller, asOf)
	if err != nil {
		return world, err
	}
	pages, err := splitPage(page)
	if err != nil {
		return world, err
	}
	world = World{AsOf: moment.Time, Position: moment.Position}
	if asOf == "" {
		world.AsOf = s.Now()
	}
	err = s.Store.View(ctx, func(from Reader) error {
		var records []RouteRecord
		var more bool
		if asOf == "" {
			live := RouteFilter{Project: visibleProject(caller), States: []State{Committed, Active}, Now: world.AsOf}
			records, more, err = from.Routes(ctx, caller.Tenant, live, pages[0])
		} else {
			records, more, err = from.RoutesAt(ctx, caller.Tenant, visibleProject(caller), moment, pages[0])
		}
		if err != nil {
			return err
		}
		var replies []Route
		if asOf != "" {
			for _, record := range records {
				replies = append(replies, record.at(world.AsOf).reply())
			}
		} else if replies, err = s.repliesAt(ctx, from, caller.Tenant, records, world.AsOf); err != nil {
			return err
		}
		routes := listOf(replies, more)
		zones, err := zonesAt(ctx, from, caller, moment, pages[1])
		if err != nil {
			return err
		}
		corridors, err := corridorsAt(ctx, from, caller.Tenant, moment, pages[2])
		world.Routes, world.Zones, world.Corridors = routes.Routes, zones.Zones, corridors.Corridors
		if routes.Cursor+zones.Cursor+corridors.Cursor != "" {
			world.Cursor = strings.Join([]string{routes.Cursor, zones.Cursor, corridors.Cursor}, cursorSeparator)
		}
		return err
	})
	return world, err
}

const cursorSeparator = "~"

// splitPage gives each of the world's lists its page. One that has ended gets an empty page.
func splitPage(page Page) (pages [3]Page, err error) {
	if page.Cursor == "" {
		return [3]Page{page, page, page}, nil
	}
	cursors := strings.Split(page.Cursor, cursorSeparator)
	if len(cursors) != len(pages) {
		return pages, fault.Field("cursor", "is not one that this list gave")
	}
	for i, cursor := range cursors {
		if cursor != "" {
			pages[i] = Page{Cursor: cursor, Limit: page.Limit}
		}
	}
	return pages, nil
}

func (s *Service) moment(ctx context.Context, caller scope.Caller, asOf string) (Moment, error) {
	if asOf == "" {
		return Moment{}, nil
	}
	// An unescaped "+" in a query string arrives as a space.
	if at, err := time.Parse(time.RFC3339, strings.Replace(asOf, " ", "+", 1)); err == nil && !at.IsZero() {
		return Moment{Time: at.UTC()}, nil
	}
	if position, err := strconv.ParseInt(asOf, 10, 64); err == nil {
		at, err := s.Store.PositionTime(ctx, caller.Tenant, position)
		if err != nil {
			return Moment{}, err
		}
		if at == nil {
			return Moment{}, fault.Missing("ledger position %d", position)
		}
		return Moment{Time: *at, Position: &position}, nil
	}
	if uuid.Validate(asOf) != nil {
		return Moment{}, fault.Field("as_of", "must be an RFC 3339 time with an offset, a ledger position or a receipt id")
	}
	record, issued, err := s.visibleReceipt(ctx, caller, asOf)
	if err != nil {
		return Moment{}, err
	}
	// Until the commit is sealed there is no position, and the order of the clocks has to do.
	status, err := s.Ledger.ReceiptStatus(ctx, record.Tenant, record.EventID, record.ID)
	return Moment{Time: issued.IssuedAt, Position: status.Position, RouteID: issued.RouteID}, err
}
