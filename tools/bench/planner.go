package main

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fleetline/fleetline/client"
)

// The busy town is 4 km square, on the equator, and its places are metres east (real) and north (imaginary).
const (
	busyTownLon, metresPerDegree = 20, 111_000
	busyTownGroundM              = 400
)

type townZone struct {
	centre  complex128
	radiusM float64
}

var townZones = []townZone{{500 + 500i, 250}, {-900 + 200i, 150}, {300 - 1100i, 200}}

func latLonOf(place complex128) (lat, lon float64) {
	return imag(place) / metresPerDegree, busyTownLon + real(place)/metresPerDegree
}

// planner has 400 flexible deliveries in 20 minutes take turns with ordinary commits elsewhere.
func (b *bench) planner(ctx context.Context, s *server) error {
	const deliveries = 400
	progress("Finding ways through a busy town")
	operator, err := s.project(ctx, "operator")
	if err != nil {
		return err
	}
	var zones []map[string]any
	for n, zone := range townZones {
		lat, lon := latLonOf(zone.centre)
		circle := map[string]any{"center": map[string]any{"lat": lat, "lon": lon}, "radius_m": zone.radiusM}
		zones = append(zones, map[string]any{"identifier": fmt.Sprint(n), "restriction": "PROHIBITED", "layers": []any{map[string]any{"circle": circle}}})
	}
	if _, err := client.Post[client.ZonesAdded](ctx, s.admin, "/v1/zones", map[string]any{"zones": zones}); err != nil {
		return err
	}

	random := rand.New(rand.NewPCG(1, 3))
	var booked, lateS float64
	times, err := inTurn(deliveries, func(n int) error {
		route, err := client.Post[client.Route](ctx, operator, "/v1/routes/plan", delivery(n, random))
		if client.ProblemOf(err).Code == client.CodeNoSafeRoute {
			return nil
		}
		if err == nil {
			booked++
			lateS += max(route.Trajectory[len(route.Trajectory)-1].Time.Sub(route.Filed[len(route.Filed)-1].Time).Seconds(), 0)
		}
		return err
	}, func(n int) error {
		_, err := book(ctx, operator, n, 0)
		return err
	})
	if err != nil {
		return err
	}
	b.add("planner_booked", booked/deliveries)
	b.add("planner_late_s", lateS/booked)
	b.addTimes("commit_flexible", times[0])
	b.addTimes("commit_ordinary", times[1])
	b.add("planner_cost", percentileMS(times[0], 95)/percentileMS(times[1], 95))
	return nil
}

// delivery goes up at 2.5 m/s, across at 12 and down at 1.5, between two places that are clear of the zones.
func delivery(n int, random *rand.Rand) map[string]any {
	var ends []complex128
	for len(ends) < 2 {
		place := complex(4000*random.Float64()-2000, 4000*random.Float64()-2000)
		if !slices.ContainsFunc(townZones, func(z townZone) bool { return cmplx.Abs(place-z.centre) < z.radiusM+100 }) {
			ends = append(ends, place)
		}
	}
	heightM, atS := []float64{40, 50, 60, 80, 100}[random.IntN(5)], 1200*random.Float64()
	waypoint := func(place complex128, aboveM, afterS float64) map[string]any {
		lat, lon := latLonOf(place)
		atS += afterS
		return map[string]any{"lat": lat, "lon": lon, "alt_m": busyTownGroundM + aboveM, "time": skyOpens.Add(time.Duration(math.Round(atS*1000)) * time.Millisecond)}
	}
	return map[string]any{
		"vehicle": map[string]any{"id": fmt.Sprint("delivery-", n), "class": "medium-cargo", "battery_pct": 80},
		"region":  "af-south-1", "altitude_reference": "W84", "commit": true, "ground_alt_m": busyTownGroundM, "time_uncertainty_s": 15,
		"flexibility": client.Flexibility{DepartWithinS: 300, Detour: true, Heights: true},
		"waypoints": []map[string]any{
			waypoint(ends[0], 0, 0), waypoint(ends[0], heightM, heightM/2.5),
			waypoint(ends[1], heightM, cmplx.Abs(ends[1]-ends[0])/12), waypoint(ends[1], 0, heightM/1.5),
		},
	}
}
