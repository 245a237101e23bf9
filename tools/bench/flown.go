package main

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"time"

	"github.com/fleetline/fleetline/client"
)

const (
	forecastKn = 20
	// The wind that blows is within forecastErrorKn of the forecast.
	forecastErrorKn = 2
	windyDays       = 4
	flightsADay     = 200
	daySeconds      = 86_400
)

// vehicleClass is filed at its cruise speed. Only the simulator knows its top airspeed.
type vehicleClass struct {
	name                      string
	cruiseMPS, topAirspeedMPS float64
}

var fleet = []vehicleClass{{"courier", 12, 16.5}, {"lifter", 14, 18}, {"express", 18, 27}}

// job is a flight from pad to pad, as its operator files it.
type job struct {
	class vehicleClass
	line  []spot
}

// day is a quarter of an hour's flights over 9 km², and their weather.
type day struct {
	jobs      []job
	forecast  client.Weather
	blowingKn float64
}

func newDay(random *rand.Rand, flights int, startS, forecastKn float64) day {
	d := day{
		forecast:  client.Weather{WindKn: forecastKn, WindFromDeg: math.Floor(360 * random.Float64())},
		blowingKn: max(forecastKn+forecastErrorKn*(2*random.Float64()-1), 0),
	}
	pad := func() complex128 { return complex(3000*random.Float64()-1500, 3000*random.Float64()-1500) }
	for len(d.jobs) < flights {
		from, to, class := pad(), pad(), fleet[random.IntN(len(fleet))]
		heightM, leavesS := 45+35*random.Float64(), startS+900*random.Float64()
		if lengthM := cmplx.Abs(to - from); lengthM > 1000 {
			upS, acrossS := heightM/3, lengthM/class.cruiseMPS
			d.jobs = append(d.jobs, job{class, []spot{
				{from, 0, leavesS}, {from, heightM, leavesS + upS}, {to, heightM, leavesS + upS + acrossS}, {to, 0, leavesS + 2*upS + acrossS},
			}})
		}
	}
	return d
}

// fly gives the track of a line on the day. Vehicles of one class differ a little.
func (d day) fly(class vehicleClass, line []spot, random *rand.Rand) []spot {
	towards := cmplx.Rect(d.blowingKn*metresPerKnot, (270-d.forecast.WindFromDeg)*math.Pi/180)
	return simulate(line, class.topAirspeedMPS*(0.98+0.04*random.Float64()), towards, random)
}

// flown books the same windy days without and with what last week's tracks teach, and flies them.
func (b *bench) flown(ctx context.Context, s *server) error {
	progress("Flying bookings in a simulator")
	operator, err := s.project(ctx, "operator")
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(b.seed, 4))
	for n, windKn := range []float64{0, 10, 15, 20, 20, 20} {
		if err := newDay(random, 50, -daySeconds*float64(n+3), windKn).fileTracks(ctx, operator, random); err != nil {
			return err
		}
	}
	var without, with outcome
	for n := range windyDays {
		d := newDay(random, flightsADay, daySeconds*float64(n), forecastKn)
		if err := without.add(ctx, operator, d, false, random); err != nil {
			return err
		}
		if err := with.add(ctx, operator, d, true, random); err != nil {
			return err
		}
	}
	b.add("flown_flights", windyDays*flightsADay)
	b.add("flown_losses_without_memory", without.losses)
	b.add("flown_losses_with_memory", with.losses)
	b.add("flown_losses_removed", 1-with.losses/without.losses)
	b.add("flown_booked", with.booked/(windyDays*flightsADay))
	b.add("flown_lands_later_s", with.lateS/with.booked-without.lateS/without.booked)
	return nil
}

func (d day) fileTracks(ctx context.Context, operator client.Client, random *rand.Rand) error {
	for _, j := range d.jobs {
		_, err := client.Post[client.TrackFiled](ctx, operator, "/v1/tracks", map[string]any{
			"vehicle": map[string]any{"id": "earlier", "class": j.class.name}, "weather": d.forecast, "altitude_reference": "W84",
			"planned": waypointsOf(j.line, 0), "positions": waypointsOf(d.fly(j.class, j.line, random), 0),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// outcome adds up how some days went. lateS runs from the filed landings to the real ones.
type outcome struct{ booked, losses, lateS float64 }

func (o *outcome) add(ctx context.Context, operator client.Client, d day, useMemory bool, random *rand.Rand) error {
	// The two trials of a day are hours apart, so that they do not meet.
	var shift time.Duration
	if useMemory {
		shift = 6 * time.Hour
	}
	var tracks [][]spot
	for n, j := range d.jobs {
		route, err := client.Post[client.Route](ctx, operator, "/v1/routes/plan", map[string]any{
			"vehicle": map[string]any{"id": fmt.Sprint("v-", n), "class": j.class.name}, "region": "af-south-1",
			"altitude_reference": "W84", "ground_alt_m": busyTownGroundM, "waypoints": waypointsOf(j.line, shift), "weather": d.forecast,
			"flexibility": client.Flexibility{DepartWithinS: 180}, "use_memory": useMemory, "commit": true,
		})
		if client.ProblemOf(err).Code == client.CodeNoSafeRoute {
			continue
		} else if err != nil {
			return err
		}
		var booked []spot
		for _, w := range route.Trajectory {
			place := complex(w.Lon-busyTownLon, w.Lat) * metresPerDegree
			booked = append(booked, spot{place, w.AltM - busyTownGroundM, (w.Time.Sub(skyOpens) - shift).Seconds()})
		}
		track := d.fly(j.class, booked, random)
		tracks = append(tracks, track)
		o.booked, o.lateS = o.booked+1, o.lateS+track[len(track)-1].tS-j.line[len(j.line)-1].tS
	}
	o.losses += float64(losses(tracks))
	return nil
}

func waypointsOf(spots []spot, shift time.Duration) (waypoints []client.Waypoint) {
	for _, at := range spots {
		lat, lon := latLonOf(at.place)
		when := skyOpens.Add(shift + time.Duration(math.Round(at.tS*1000))*time.Millisecond)
		waypoints = append(waypoints, client.Waypoint{Lat: lat, Lon: lon, AltM: busyTownGroundM + at.heightM, Time: when})
	}
	return waypoints
}
