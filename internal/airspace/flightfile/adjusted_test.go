package flightfile

import (
	"fmt"
	"math"
	"math/cmplx"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry"
	"github.com/fleetline/fleetline/internal/airspace/maneuver"
	"github.com/fleetline/fleetline/internal/airspace/planner"
	"github.com/fleetline/fleetline/internal/airspace/policy"
	"github.com/fleetline/fleetline/internal/airspace/rules"
)

// adjusted has the planner lead a mission past a zone in the middle of its longest leg. The zone is
// a whole column for a detour, and otherwise the half above or below the leg.
func adjusted(t *testing.T, tr trial, flexibility planner.Flexibility) (Booking, *planner.Way) {
	reading := mustRead(t, tr.wpl, tr.options)
	booking := bookingOf(tr.wpl, tr.options, reading)
	prisms, _ := flight.PrismsOf(reading.Volumes)
	c := rules.Case{Policy: policy.Default(), Flight: flight.New(booking.Waypoints, prisms, booking.TimeUncertaintyS)}
	c.Policy.CeilingM = 200
	groundM := booking.Waypoints[0].AltM
	c.Terms = rules.Terms{
		Vehicle: flight.Vehicle{Profile: reading.Vehicle}, Ground: &rules.Ground{LowM: groundM - 5, HighM: groundM},
		Weather: flight.Weather{WindKn: tr.options.WindKn, WindFromDeg: tr.options.WindFromDeg}, FiledTopSpeedMPS: c.Flight.Path.TopSpeedMPS(),
	}

	path, longest := c.Flight.Path, 0
	for i := range len(path) - 1 {
		if path[i:i+2].LengthMM() > path[longest:longest+2].LengthMM() {
			longest = i
		}
	}
	middle := path.At((path[longest].TimeMS + path[longest+1].TimeMS) / 2)
	zone := geometry.Prism{
		Area:    geometry.Area{Centre: middle.Ground, RadiusMM: int64(path[longest:longest+2].LengthMM() * tr.vehicle.between(0.02, 0.25))},
		LowerMM: -geometry.UnboundedMM, UpperMM: geometry.UnboundedMM,
	}
	if !flexibility.Detour {
		*[]*int64{&zone.LowerMM, &zone.UpperMM}[tr.vehicle.random.IntN(2)] = middle.HeightMM
	}
	c.Sky.Structures = []rules.Structure{{Kind: rules.Zone, Layers: []rules.Layer{{Prism: zone}}}}

	way, err := planner.Search{
		Filed: maneuver.Route{Waypoints: booking.Waypoints, Volumes: reading.Volumes, Vehicle: c.Terms.Vehicle}, Case: c,
		Look: func(flight.Flight, int64) (*rules.Sky, error) { return &c.Sky, nil },
	}.Soonest(t.Context(), flexibility)
	if err != nil {
		t.Fatal(err)
	}
	return booking, way
}

// deliveryTrial is a trial whose mission has a few long legs at one height.
func deliveryTrial(seed uint64, isWing bool) trial {
	tr := newTrial(seed, isWing)
	v, heightM := &tr.vehicle, tr.vehicle.between(40, 90)
	var rows []string
	var at complex128
	headingRad := v.between(0, 2*math.Pi)
	add := func(command int, distanceM, heightM float64) {
		headingRad += v.between(-1, 1)
		at += cmplx.Rect(distanceM, headingRad)
		rows = append(rows, fmt.Sprintf("3 %d 0 0 0 0 %.7f %.7f %.0f", command, 47+imag(at)/simMetresPerLat, 8+real(at)/simMetresPerLon, heightM))
	}
	if isWing {
		add(cmdTakeOff, 500, heightM)
		for range 3 {
			add(cmdWaypoint, v.between(1500, 3000), heightM)
		}
		add(cmdLand, 2000, 0)
	} else {
		add(cmdTakeOff, 0, []float64{heightM, 15}[v.random.IntN(2)])
		for range 1 + v.random.IntN(3) {
			add(cmdWaypoint, v.between(200, 900), heightM)
		}
		add([]int{cmdLand, cmdReturnToLaunch}[v.random.IntN(2)], float64(v.random.IntN(2))*300, 0)
	}
	tr.wpl, tr.options.DurationS, v.calledHomeS = wplOf(rows...), 0, 0
	return tr
}

func TestSimulatedFlightsOfAdjustedMissionsStayInsideTheirBookings(t *testing.T) {
	kinds := map[string]int{}
	for seed := range trials() {
		tr := deliveryTrial(seed, seed%5 == 0)
		booking, way := adjusted(t, tr, planner.Flexibility{Detour: seed%2 == 0, Heights: seed%2 == 1})
		if way == nil {
			continue
		}
		kind := map[bool]string{true: "higher", false: "lower"}[way.ClimbM > 0]
		if way.Detours > 0 {
			kind = map[bool]string{true: "round on wings", false: "round"}[tr.vehicle.isWing]
		}
		kinds[kind]++
		booking.Waypoints, booking.Volumes, booking.Changes = way.Waypoints, way.Volumes, way.Changes
		booking = fitted(booking)
		file, err := Export(booking, "")
		if err != nil {
			t.Errorf("seed %d, %+v: %v\n%s", seed, way.Adjustment, err, tr.wpl)
			continue
		}
		if stray := tr.strayPoint(string(file.Content), movedByGeoid(booking.Waypoints, -1), booking.Volumes); stray != "" {
			t.Errorf("seed %d, %+v: %s\n%s\n%s", seed, way.Adjustment, stray, tr.wpl, file.Content)
		}
	}
	if len(kinds) < 4 && !testing.Short() {
		t.Errorf("the trials cover only %v", kinds)
	}
}
