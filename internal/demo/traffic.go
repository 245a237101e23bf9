package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/fleetline/fleetline/client"
	"github.com/fleetline/fleetline/internal/airspace/flight"
)

// Deliveries hop between pads on a ring around the race, so that they meet each other but not the racers.
const (
	deliveries  = 36
	pads        = 12
	ringRadiusM = 560
)

var ringCentre = offset{110, 110}

// bookTraffic fills the sky around the race. The same start gives the same flights, which are then replays.
func (s *service) bookTraffic(ctx context.Context, start time.Time) error {
	random := rand.New(rand.NewPCG(17, 2041))
	operators := []string{heron, kestrel, orbital}
	for n := range deliveries {
		operator := operators[n%len(operators)]
		vehicle := flight.Vehicle{
			ID: fmt.Sprintf("%s-%d", strings.ToUpper(operator), 10+n), Class: vehicleClass,
			BatteryPct: new(float64(55 + random.IntN(45))), BatteryPctPerMin: new(2.5),
		}
		dispatcher := s.dispatcher(operator).Once(fmt.Sprintf("demo/%s/%s", start.Format(time.DateOnly), vehicle.ID))
		// Where the sky is too busy for a delivery, it is refused like any other flight.
		if _, err := book(ctx, dispatcher, vehicle, delivery(random, n, start), true); err != nil && client.ProblemOf(err).Code != codeNoSafeRoute {
			return fmt.Errorf("book %s: %w", vehicle.ID, err)
		}
	}
	return nil
}

// delivery climbs from a pad, flies a dog-leg to another one or two along the ring, and lands.
func delivery(random *rand.Rand, n int, start time.Time) []flight.Waypoint {
	const climbMPS = 4
	within := func(low, high float64) float64 { return low + random.Float64()*(high-low) }
	onRing := func(headingDeg, outM float64) offset { return ringCentre.plus(along(headingDeg, ringRadiusM+outM)) }

	// Each pad has a bay for each wave of departures.
	wave := float64(n / pads)
	fromDeg := float64(n%pads)*360/pads + 8*wave
	toDeg := fromDeg + within(35, 65)*float64(1-2*random.IntN(2))
	stops := []offset{onRing(fromDeg, 70*wave), onRing((fromDeg+toDeg)/2, within(0, 220)), onRing(toDeg, within(-20, 200))}
	heightM, speedMPS := float64(40+10*random.IntN(5)), within(10, 16)

	afterS := -50 + 25*wave + within(0, 20)
	waypoints := []flight.Waypoint{stops[0].waypoint(groundAltM, start, afterS)}
	afterS += heightM / climbMPS
	for i, stop := range stops {
		afterS += stop.distanceM(stops[max(i-1, 0)]) / speedMPS
		waypoints = append(waypoints, stop.waypoint(groundAltM+heightM, start, afterS))
	}
	return append(waypoints, stops[2].waypoint(groundAltM, start, afterS+heightM/climbMPS))
}
