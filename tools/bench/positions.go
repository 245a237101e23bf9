package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/kernel/wait"
)

// Each vehicle reports once a second.
const (
	vehiclesInTheAir   = 200
	positionsInAReport = 5
)

// positions times commits in a quiet sky and among 1,000 positions a second, a few seconds of each in turn.
func (b *bench) positions(ctx context.Context, s *server) error {
	const rounds, roundTime = 5, 4 * time.Second
	progress("Following %d flights", vehiclesInTheAir)
	operator, err := s.project(ctx, "operator")
	if err != nil {
		return err
	}
	flying := make([]client.Route, vehiclesInTheAir)
	for n := range flying {
		if flying[n], err = hover(ctx, operator, n); err != nil {
			return err
		}
	}
	var quiet, busy []time.Duration
	var taken atomic.Int64
	var busyTime time.Duration
	commit := func(times *[]time.Duration) error {
		for started := time.Now(); time.Since(started) < roundTime; {
			took, err := timed(func() error {
				_, err := book(ctx, operator, len(quiet)+len(busy), len(*times)%townsPerRow)
				return err
			})
			if *times = append(*times, took); err != nil {
				return err
			}
		}
		return nil
	}
	for range rounds {
		if err := commit(&quiet); err != nil {
			return err
		}
		took, err := timed(func() error {
			var group errgroup.Group
			for n, route := range flying {
				group.Go(func() error {
					return reportPositions(ctx, operator, route, time.Duration(n)*time.Second/vehiclesInTheAir, roundTime, &taken)
				})
			}
			group.Go(func() error { return commit(&busy) })
			return group.Wait()
		})
		if busyTime += took; err != nil {
			return err
		}
	}
	b.add("positions_per_s", float64(taken.Load())/busyTime.Seconds())
	b.add("positions_cost", b.addTimes("commit_among_positions", busy)/b.addTimes("commit_in_quiet", quiet))
	return nil
}

// hover books and activates ten minutes over a place of the nth vehicle's own.
func hover(ctx context.Context, operator client.Client, n int) (client.Route, error) {
	request := flight(fmt.Sprint("airborne-", n), 0, 0, 0, 0, time.Time{})
	start := client.Waypoint{Lat: -1, Lon: float64(n) / 100, AltM: 500, Time: time.Now()}
	end := start
	end.Time = start.Time.Add(10 * time.Minute)
	request["waypoints"] = []client.Waypoint{start, end}
	route, err := client.Post[client.Route](ctx, operator, "/v1/routes/plan", request)
	if err != nil {
		return route, err
	}
	return operator.ActivateRoute(ctx, route.RouteID)
}

func reportPositions(ctx context.Context, operator client.Client, route client.Route, first, last time.Duration, taken *atomic.Int64) error {
	started, here := time.Now(), route.Trajectory[0]
	for due := first; due < last && wait.For(ctx, due-time.Since(started)); due += time.Second {
		var report client.PositionReport
		for n := range time.Duration(positionsInAReport) {
			report.Positions = append(report.Positions, client.Position{Lat: here.Lat, Lon: here.Lon, AltM: here.AltM, Time: time.Now().Add(-n * time.Second / positionsInAReport)})
		}
		if _, err := operator.ReportPositions(ctx, route.RouteID, report); err != nil {
			return err
		}
		taken.Add(positionsInAReport)
	}
	return nil
}
