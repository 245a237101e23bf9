package flightfile

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fleetline/fleetline/internal/airspace/flight"
	"github.com/fleetline/fleetline/internal/airspace/geometry/geoid"
)

// trial is a random mission, and a vehicle to fly it.
type trial struct {
	wpl     string
	options Options
	vehicle simVehicle
}

func trials() uint64 {
	if testing.Short() {
		return 30
	}
	return 300
}

func newTrial(seed uint64, isWing bool) trial {
	random := rand.New(rand.NewPCG(seed, 14))
	v := simVehicle{random: random, isWing: isWing, isPX4: random.IntN(2) == 0}
	options := Options{Depart: departure, Vehicle: flight.Profile{Airframe: flight.Multirotor, Autopilot: flight.ArduPilot}}
	if v.isPX4 {
		options.Vehicle.Autopilot = flight.PX4
	}
	var rows []string
	var at complex128
	add := func(command int, first, third, heightM float64) {
		rows = append(rows, fmt.Sprintf("3 %d %.0f 0 %.0f 0 %.7f %.7f %.0f", command, first, third, 47+imag(at)/simMetresPerLat, 8+real(at)/simMetresPerLon, heightM))
	}
	wander := func(leastM, mostM float64) { at += cmplx.Rect(v.between(leastM, mostM), v.between(0, 2*math.Pi)) }

	if isWing {
		options.Vehicle.Airframe = flight.FixedWing
		v.ownMPS, v.speedError, v.bankLimit = math.Round(v.between(14, 20)), v.between(0.95, 1.05), v.between(36, 45)*math.Pi/180
		options.WindKn, options.WindFromDeg = float64(random.IntN(2)*10), v.between(0, 360)
		v.wind = cmplx.Rect(options.WindKn*0.5144+v.between(-0.9, 0.9), (270-options.WindFromDeg)*math.Pi/180)
		wander(300, 600)
		add(22, 15, 0, 60)
		for range 2 + random.IntN(5) {
			wander(120, 1200)
			switch heightM := v.between(50, 110); random.IntN(8) {
			case 0:
				add(18, 2, v.between(100, 200), heightM)
			case 1:
				add(19, 40, v.between(100, 200), heightM)
			default:
				add(16, 0, 0, heightM)
			}
		}
		wander(1500, 2000)
		add(21, 0, 0, 0)
	} else {
		v.ownMPS, v.speedError = math.Round(v.between(3, 12)), v.between(0.98, 1.02)
		wander(0, 40)
		add(22, 0, 0, v.between(10, 60))
		ending := random.IntN(5)
		for range 2 + random.IntN(7) {
			wander(8, []float64{40, 500}[random.IntN(2)])
			switch heightM, kind := []float64{40, 40, v.between(12, 100)}[random.IntN(3)], random.IntN(12); {
			case kind == 0:
				rows = append(rows, fmt.Sprintf("2 178 1 %.0f -1 0 0 0 0", v.between(2, 12)))
				add(16, 0, 0, heightM)
			case kind == 1:
				add(16, v.between(1, 30), 0, heightM)
			case ending == 4 || v.isPX4 || kind > 7:
				add(16, 0, 0, heightM)
			case kind == 2:
				add(16, 0, 0, 0)
			case kind == 3:
				add(18, 1, v.between(10, 60), heightM)
			case kind == 4:
				add(94, 15, 0, heightM)
			default:
				add(82, 0, 0, heightM)
			}
		}
		switch ending {
		case 0:
			wander(0, 200)
			add(21, 0, 0, 0)
		case 1:
			rows = append(rows, "2 177 2 1 0 0 0 0 0", "2 20 0 0 0 0 0 0 0")
		case 2:
			rows = append(rows, "2 20 0 0 0 0 0 0 0")
		case 4:
			rows = append(rows, "2 177 2 -1 0 0 0 0 0")
			fallthrough
		default:
			v.calledHomeS = math.Round(v.between(900, 1200))
		}
	}
	options.SpeedMPS, options.DurationS = v.ownMPS, v.calledHomeS
	return trial{wplOf(rows...), options, v}
}

// strayPoint flies a mission, and describes the first moment at which it is outside a booking whose
// line is above sea level. It is empty if there is none.
func (tr trial) strayPoint(wpl string, line []flight.Waypoint, volumes []flight.Volume) string {
	vehicle := tr.vehicle
	vehicle.fly(wpl)
	// What the separation minima are there to absorb.
	acrossM, heightM := 5.0, 5.0
	if vehicle.isWing {
		heightM = 10
	}
	since := func(w flight.Waypoint) float64 { return w.Time.Sub(departure).Seconds() }
	isOnLeg := func(p simPoint, seconds float64, from, to flight.Waypoint) bool {
		if seconds < min(since(from)-from.TimeUncertaintyS, since(to)-to.TimeUncertaintyS) || seconds > since(to)+max(to.TimeUncertaintyS, from.TimeUncertaintyS) {
			return false
		}
		start := simPoint{simPlace(from.Lat, from.Lon), from.AltM - 450}
		leg := simPoint{simPlace(to.Lat, to.Lon), to.AltM - 450}.minus(start)
		for i, samples := 0.0, math.Ceil(leg.length()/2)+20; i <= samples; i++ {
			share := i / samples
			off := p.minus(start.plus(leg.times(share)))
			lateS := seconds - since(from) - share*(since(to)-since(from))
			if math.Abs(lateS) <= from.TimeUncertaintyS+share*(to.TimeUncertaintyS-from.TimeUncertaintyS) &&
				math.Abs(off.up) <= to.VerticalAllowanceM+heightM && cmplx.Abs(off.at) <= to.HorizontalAllowanceM+acrossM {
				return true
			}
		}
		return false
	}
	isInVolume := func(p simPoint, seconds float64, v flight.Volume) bool {
		w84M, shape := p.up+450+geoid.OffsetM(47, 8), v.Volume
		if seconds < v.TimeStart.Value.Sub(departure).Seconds()-5 || seconds > v.TimeEnd.Value.Sub(departure).Seconds()+5 ||
			w84M < *shape.AltitudeLower.Value-heightM || w84M > *shape.AltitudeUpper.Value+heightM {
			return false
		}
		return outlineHolds(shape, p.at, acrossM)
	}

	const stepsPerLook = 20
	for step := 0; step < len(vehicle.track); step += stepsPerLook {
		p, seconds := vehicle.track[step], float64(step)*simStepS
		isInside := slices.ContainsFunc(volumes, func(v flight.Volume) bool { return isInVolume(p, seconds, v) })
		for i := 1; i < len(line) && !isInside; i++ {
			isInside = isOnLeg(p, seconds, line[i-1], line[i])
		}
		if !isInside {
			return fmt.Sprintf("after %.0f s it is outside its booking, at %.0f and %.0f m up", seconds, p.at, p.up)
		}
	}
	return ""
}

func outlineHolds(shape flight.Volume3D, at complex128, spareM float64) bool {
	if c := shape.OutlineCircle; c != nil {
		return cmplx.Abs(at-simPlace(*c.Center.Lat, *c.Center.Lng)) <= c.Radius.Value+spareM
	}
	winding, corners := 0.0, shape.OutlinePolygon.Vertices
	for i, a := range corners {
		b := corners[(i+1)%len(corners)]
		winding += cmplx.Phase((simPlace(*b.Lat, *b.Lng) - at) / (simPlace(*a.Lat, *a.Lng) - at))
	}
	return math.Abs(winding) > math.Pi
}

func TestSimulatedFlightsStayInsideTheirBookings(t *testing.T) {
	for seed := range trials() {
		tr := newTrial(seed, seed%3 == 0)
		reading := mustRead(t, tr.wpl, tr.options)
		if _, err := flight.PrismsOf(reading.Volumes); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		if stray := tr.strayPoint(tr.wpl, reading.Waypoints, reading.Volumes); stray != "" {
			t.Errorf("seed %d, %v: %s\n%s", seed, tr.options.Vehicle, stray, tr.wpl)
		}
	}
}

// A booking of everything would pass the test above, and so would a judge that sees nothing.
func TestSimulatedFlightsLeaveBookingsThatAreNotTheirs(t *testing.T) {
	for name, spoil := range map[string]func(*trial, *Reading){
		"a vehicle that is half as fast": func(tr *trial, _ *Reading) { tr.vehicle.speedError = 0.5 },
		"a line that is 20 m too low": func(_ *trial, r *Reading) {
			for i := range r.Waypoints {
				r.Waypoints[i].AltM -= 20
			}
		},
	} {
		caught := 0
		for seed := range uint64(30) {
			tr := newTrial(seed, seed%3 == 0)
			reading := mustRead(t, tr.wpl, tr.options)
			if spoil(&tr, &reading); tr.strayPoint(tr.wpl, reading.Waypoints, reading.Volumes) != "" {
				caught++
			}
		}
		if caught < 20 {
			t.Errorf("%s was caught in only %d flights of 30", name, caught)
		}
	}
}
