package demo

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/demo/broker"
	"github.com/fleetline/fleetline/internal/kernel/fault"
	"github.com/fleetline/fleetline/internal/kernel/once"
	"github.com/fleetline/fleetline/internal/kernel/scope"
	"github.com/fleetline/fleetline/internal/store/demodb"
)

// RaceRequest asks for a race.
type RaceRequest struct {
	UseMemory *bool `json:"use_memory,omitzero" doc:"True by default. Without memory, the cheapest safe maneuver is flown."`
}

// Race is two commits that were sent at the same moment for the same point.
type Race struct {
	Start     time.Time `json:"start" doc:"When the two flights depart."`
	UseMemory bool      `json:"use_memory"`
	Yielded   string    `json:"yielded" doc:"The vehicle that flies a maneuver."`
	ReceiptID string    `json:"receipt_id" doc:"That of the yielding commit. The world as of this receipt holds both routes."`
	Racers    []Racer   `json:"racers"`
	once.Flag
}

// Racer is one side of a race.
type Racer struct {
	Operator string            `json:"operator"`
	Filed    []flight.Waypoint `json:"filed"`
	Booking
}

// ResetReply lists the racers' routes that a reset cancelled.
type ResetReply struct {
	Cancelled []string `json:"cancelled"`
	once.Flag
}

// race cancels the last race's routes and runs it again.
func (s *service) race(ctx context.Context, caller scope.Caller, key string, input RaceRequest) (Race, error) {
	useMemory := input.UseMemory == nil || *input.UseMemory
	request, err := newWrite(caller, key, "demo.race", useMemory)
	if err != nil {
		return Race{}, err
	}
	return once.Do(ctx, s.store, request, func() (Race, error) {
		race, err := s.run(ctx, useMemory)
		if err != nil {
			return Race{}, refusalOf(err)
		}
		return race, s.store.SaveRace(ctx, request, s.event(caller, "demo.raced", race.ReceiptID), race)
	})
}

func (s *service) run(ctx context.Context, useMemory bool) (Race, error) {
	start, err := s.raceStart(ctx)
	if err != nil {
		return Race{}, err
	}
	if _, err := s.cancelRacers(ctx); err != nil {
		return Race{}, err
	}

	race := Race{Start: start, UseMemory: useMemory, Racers: make([]Racer, len(entrants))}
	failures := make([]error, len(entrants))
	var racing sync.WaitGroup
	ready := make(chan struct{})
	for i, entrant := range entrants {
		racer := &race.Racers[i]
		racer.Operator, racer.Filed = entrant.Operator, entrant.filed(start)
		operator := s.dispatcher(entrant.Operator)
		racing.Go(func() {
			<-ready
			racer.Booking, failures[i] = book(ctx, operator, entrant.Vehicle, racer.Filed, useMemory)
		})
	}
	close(ready)
	racing.Wait()
	if err := errors.Join(failures...); err != nil {
		return Race{}, err
	}

	for _, racer := range race.Racers {
		if route := racer.Route; route.Maneuver != nil {
			race.Yielded, race.ReceiptID = route.Vehicle.ID, route.ReceiptID
		}
	}
	return race, nil
}

// lastRace returns nil before the first race.
func (s *service) lastRace(ctx context.Context) (*Race, error) {
	return demodb.LastRace[Race](ctx, s.store)
}

// sceneLead is how far ahead the race is booked, so that its flights stay on view for about a week.
const sceneLead = 7 * 24 * time.Hour

// raceStart returns the race's start. It reuses the last one until that is nearly due,
// and then picks a new one and books the background traffic for it.
func (s *service) raceStart(ctx context.Context) (time.Time, error) {
	last, err := s.lastRace(ctx)
	if err != nil {
		return time.Time{}, err
	}
	if last != nil && last.isAhead(s.now()) {
		return last.Start, nil
	}
	const tenInBengaluru = 4*time.Hour + 30*time.Minute
	start := s.now().Add(sceneLead).Truncate(24 * time.Hour).Add(tenInBengaluru).UTC()
	return start, s.bookTraffic(ctx, start)
}

func (r Race) isAhead(now time.Time) bool {
	return r.Start.After(now.Add(5 * time.Minute))
}

// cancelRacers cancels the racers' committed routes. It lists them, rather than reading
// the last race, because a crash may have left a race unrecorded.
func (s *service) cancelRacers(ctx context.Context) (cancelled []string, err error) {
	for _, entrant := range entrants {
		operator := s.dispatcher(entrant.Operator)
		booked, err := operator.ListRoutes(ctx, client.ListRoutesOptions{State: "committed"})
		if err != nil {
			return nil, err
		}
		for _, route := range booked.Routes {
			if route.Vehicle.ID != entrant.Vehicle.ID {
				continue
			}
			if _, err := operator.CancelRoute(ctx, route.RouteID, client.EndRequest{}); err != nil {
				return nil, err
			}
			cancelled = append(cancelled, route.RouteID)
		}
	}
	return cancelled, nil
}

// reset cancels the racers' routes and recovers every broker. It deletes no history.
func (s *service) reset(ctx context.Context, caller scope.Caller, key string) (ResetReply, error) {
	request, err := newWrite(caller, key, "demo.reset", nil)
	if err != nil {
		return ResetReply{}, err
	}
	return once.Do(ctx, s.store, request, func() (reply ResetReply, err error) {
		if reply.Cancelled, err = s.cancelRacers(ctx); err != nil {
			return reply, refusalOf(err)
		}
		reset := s.event(caller, "demo.reset", scope.DemoTenant)
		return reply, s.store.SetBrokers(ctx, request, reset, broker.RegionNames, string(broker.Healthy), reply)
	})
}

// refusalOf turns the API's refusal of a racer into an error for the demo's own caller.
func refusalOf(err error) error {
	switch problem := client.ProblemOf(err); problem.Status {
	case http.StatusServiceUnavailable:
		return fault.New(fault.Unavailable, problem.Code, "%s", problem.Detail)
	case http.StatusConflict:
		return fault.New(fault.Conflict, "race_obstructed",
			"another race is under way, or another booking or zone is in the racers' way: %s", problem.Detail)
	default:
		return err
	}
}
